"""Runs the controller against a very large cluster on `plimsoll serve`. Linux only; see docs/performance.md."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median
from typing import Any

from bench_serve import CLUSTER, SERVICE_SIZE, TASKS_AN_INSTANCE, Server, create_cluster, launch_group, serving, verdict

KEY = "controller"
ROLE = "arn:aws:iam::123456789012:role/timer"
QUIET_MINUTES = 8
BUSY_MINUTES = 5
IDLE_PERCENT = 1
SHARE = 4
MOST_MIB = 256
LEASE_S = 30
TIMER_S = 180

# Burst, and refill a second. Auto Scaling's are an assumption, as AWS publishes none.
TASK_READS = ("ECS task and instance reads", 100, 20)
SERVICE_READS = ("ECS service reads", 100, 20)
LIMITS = {
    "ecs:ListTasks": TASK_READS,
    "ecs:DescribeTasks": TASK_READS,
    "ecs:ListContainerInstances": TASK_READS,
    "ecs:DescribeContainerInstances": TASK_READS,
    "ecs:ListServices": SERVICE_READS,
    "ecs:DescribeServices": SERVICE_READS,
    "ecs:GetTaskProtection": ("ECS task protection", 200, 80),
    "ecs:UpdateContainerInstancesState": ("ECS task writes", 100, 40),
    "ecs:DescribeClusters": ("ECS cluster reads", 50, 20),
    "ecs:DescribeCapacityProviders": ("ECS provider reads", 50, 20),
    "ecs:DescribeTaskDefinition": ("ECS definition reads", 50, 20),
    "autoscaling": ("Auto Scaling", 8, 8),
}


@dataclass
class Call:
    t_s: int
    action: str

    def limit(self) -> tuple[str, int, int] | None:
        if self.action.startswith("ec2:"):
            return (f"EC2 `{self.action[4:]}`", 100, 20)
        return LIMITS.get(self.action) or LIMITS.get(self.action.split(":")[0])


@dataclass
class Run:
    mode: str
    calls: list[Call]
    log: list[dict[str, Any]]
    cpu_s: float
    peak_mib: float
    instances_gone: int
    tasks_lacking: int

    def cycles(self) -> list[list[Call]]:
        """A read begins with the cluster and then its providers."""
        calls = self.calls
        actions = [call.action for call in calls if not call.action.startswith(("dynamodb:", "scheduler:"))]
        places = [at for at, call in enumerate(calls) if not call.action.startswith(("dynamodb:", "scheduler:"))]
        start = ("ecs:DescribeClusters", "ecs:DescribeCapacityProviders")
        starts = [at for at, pair in zip(places, pairwise(actions), strict=False) if pair == start]
        return [calls[first:end] for first, end in pairwise([*starts, len(calls)])]

    def count(self, *kinds: str) -> int:
        return sum(line["kind"] in kinds for line in self.log)

    def longest_gap_s(self, action: str) -> int:
        """From the take-over on."""
        times = [call.t_s for call in self.calls_held() if call.action == action]
        return max(later - earlier for earlier, later in pairwise([*times, self.calls[-1].t_s]))

    def calls_held(self) -> list[Call]:
        last = max(at for at, call in enumerate(self.calls) if call.action == "autoscaling:SuspendProcesses")
        return self.calls[last:]


def get(server: Server, route: str) -> dict[str, Any]:
    server.connection.request("GET", f"/_plimsoll/{route}")
    reply: dict[str, Any] = json.load(server.connection.getresponse())
    return reply


def size(server: Server) -> tuple[int, int]:
    cluster = server.ecs("DescribeClusters", clusters=[CLUSTER])["clusters"][0]
    return cluster["registeredContainerInstancesCount"], cluster["runningTasksCount"]


def fill(server: Server, instances: int) -> None:
    """Services spread over all but the idle instances, each of which has room for about one more task."""

    def resize(least: int) -> None:
        bounds = {"MinSize": least, "MaxSize": instances, "NewInstancesProtectedFromScaleIn": "true"}
        server.query("autoscaling", "UpdateAutoScalingGroup", {"AutoScalingGroupName": "hosts", **bounds})

    create_cluster(server, task_cpu=2048 // (TASKS_AN_INSTANCE + 1))
    launch_group(server, 0)
    resize(0)
    settings = {"autoScalingGroupArn": "hosts", "managedScaling": {"status": "ENABLED"}}
    server.ecs("CreateCapacityProvider", name="hosts", autoScalingGroupProvider=settings)
    strategy = [{"capacityProvider": "hosts", "weight": 1}]
    providers = {"capacityProviders": ["hosts"], "defaultCapacityProviderStrategy": strategy}
    server.ecs("PutClusterCapacityProviders", cluster=CLUSTER, **providers)
    resize(instances - instances * IDLE_PERCENT // 100)
    server.advance(600)
    for number in range(instances * TASKS_AN_INSTANCE // SERVICE_SIZE):
        service = {"serviceName": f"s{number}", "taskDefinition": "app", "desiredCount": SERVICE_SIZE}
        server.ecs("CreateService", cluster=CLUSTER, **service)
    server.advance(3600)
    resize(instances)
    server.advance(180)
    resize(0)
    if size(server) != (instances, instances * TASKS_AN_INSTANCE):
        raise RuntimeError(f"the cluster did not reach its size: {size(server)}")


def schedule_deployments(server: Server) -> None:
    """One service a minute, once the quiet minutes are over."""
    now = datetime.fromisoformat(get(server, "clock")["time"].removesuffix("Z"))
    for number in range(BUSY_MINUTES):
        update = {"Cluster": CLUSTER, "Service": f"s{number}", "ForceNewDeployment": True}
        target = {"Arn": "arn:aws:scheduler:::aws-sdk:ecs:updateService", "RoleArn": ROLE, "Input": json.dumps(update)}
        at = f"at({now + timedelta(minutes=QUIET_MINUTES + number):%Y-%m-%dT%H:%M:%S})"
        schedule = {"ScheduleExpression": at, "FlexibleTimeWindow": {"Mode": "OFF"}, "Target": target}
        server.aws("scheduler", json.dumps(schedule), {"Content-Type": "application/json"}, f"/schedules/s{number}")


def create_table(moto: Server, name: str) -> None:
    table = {
        "TableName": name,
        "BillingMode": "PAY_PER_REQUEST",
        "KeySchema": [{"AttributeName": "group", "KeyType": "HASH"}],
        "AttributeDefinitions": [{"AttributeName": "group", "AttributeType": "S"}],
    }
    headers = {"X-Amz-Target": "DynamoDB_20120810.CreateTable", "Content-Type": "application/x-amz-json-1.0"}
    moto.aws("dynamodb", json.dumps(table), headers)


def calls_of_controller(server: Server) -> list[Call]:
    calls: list[Call] = []
    page = {"cursor": 0, "more": True}
    while page["more"]:
        page = reply = get(server, f"calls?after={page['cursor']}")
        if reply["missed"]:
            raise RuntimeError("the server's log has overflowed")
        own = [call for call in reply["calls"] if call["access_key"] == KEY]
        calls += [Call(call["t_s"], f"{call['service']}:{call['operation']}") for call in own]
    return calls


def control(plimsoll: str, moto: Server, mode: str, instances: int) -> Run:
    moto.connection.close()
    create_table(moto, mode)
    with serving([plimsoll, "serve", "--speed", "0", "--forward", moto.url()]) as server:
        fill(server, instances)
        schedule_deployments(server)
        server.connection.close()
        environment = {
            "AWS_ENDPOINT_URL": server.url(),
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": "test",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        }
        flags = ["--cluster", CLUSTER, "--mode", mode, "--table", mode, "--timer-role", ROLE]
        with tempfile.TemporaryDirectory() as clock, tempfile.TemporaryFile() as log:
            flags += ["--stop-after", f"{QUIET_MINUTES + BUSY_MINUTES}m", "--stopped-clock", clock]
            process = subprocess.Popen([plimsoll, "run", *flags], env=environment, stdout=log)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode:
                raise RuntimeError(f"`run --mode {mode}` ended with status {process.returncode}")
            log.seek(0)
            lines = [json.loads(line) for line in log]
        left, running = size(server)
        used = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
        lacking = max(0, instances * TASKS_AN_INSTANCE - running)
        return Run(mode, calls_of_controller(server), lines, *used, instances - left, lacking)


def share_used(times: list[int], burst: int, refill: int) -> float:
    """The most, over every span of time, of the calls made in it as a share of those that AWS allows in it."""
    seconds = sorted(Counter(times).items())
    most = 0.0
    for first, (start, _) in enumerate(seconds):
        made = 0
        for end, calls in seconds[first:]:
            made += calls
            most = max(most, made / (burst + refill * (end - start)))
    return most


def show_cycles(run: Run, pages: int) -> None:
    """The median of each kind, by its calls."""
    first, *rest = run.cycles()
    counted = [(Counter(call.action for call in cycle), cycle) for cycle in rest]
    short = [cycle for counts, cycle in counted if counts["ecs:ListTasks"] < pages]
    kinds = {
        "The first": [first],
        "The lightest": [min(short, key=len)],
        "Between listings": short,
        "With a listing": [cycle for counts, cycle in counted if counts["ecs:ListTasks"] >= pages],
    }
    cycles = [sorted(kind, key=len)[len(kind) // 2] for kind in kinds.values()]
    print(f"| Calls of a cycle of `{run.mode}` | {' | '.join(kinds)} |\n| --- |{' ---: |' * len(kinds)}")
    counts = [Counter(call.action for call in cycle) for cycle in cycles]
    common = sorted(action for action in set().union(*counts) if max(count[action] for count in counts) > 5)
    rows = {f"`{action}`": [count[action] for count in counts] for action in common}
    rows["All, with rarer ones"] = [len(cycle) for cycle in cycles]
    rows["Simulated seconds"] = [cycle[-1].t_s - cycle[0].t_s for cycle in cycles]
    for name, figures in rows.items():
        print(f"| {name} | {' | '.join(f'{figure:,}' for figure in figures)} |")


def within_limits(runs: list[Run]) -> bool:
    print("\n| Rate limit | Burst; refill a second | Most used | At most a quarter |\n| --- | --- | ---: | --- |")
    results = []
    for limit in sorted({limit for run in runs for call in run.calls if (limit := call.limit())}):
        name, burst, refill = limit
        share = max(share_used([it.t_s for it in run.calls if it.limit() == limit], burst, refill) for run in runs)
        results.append(share <= 1 / SHARE)
        print(f"| {name} | {burst}; {refill} | {share:.1%} | {verdict(results[-1])} |")
    return all(results)


def works(run: Run, idle: int) -> bool:
    removed, cycles = run.count("terminated"), run.cycles()
    lengths = [cycle[-1].t_s - cycle[0].t_s for cycle in cycles[1:]]
    lease, troubles = (
        run.longest_gap_s("dynamodb:UpdateItem"),
        run.count("failed", "giving_up", "retired", "lost_lease"),
    )
    checks = [
        ("Peak memory", f"{run.peak_mib:.0f} MiB", f"under {MOST_MIB}", run.peak_mib < MOST_MIB),
        ("Instances removed", removed, f"over the {idle} idle ones", idle < removed <= run.instances_gone),
        ("Tasks lacking at the end", run.tasks_lacking, "0", not run.tasks_lacking),
        ("Failures and early hand-backs", troubles, "0", not troubles),
        ("Longest time between renewals", f"{lease} s", f"under {LEASE_S}", lease < LEASE_S),
    ]
    if run.mode == "own":
        timer = run.longest_gap_s("scheduler:UpdateSchedule")
        checks.append(("Longest time between pushes of the timer", f"{timer} s", f"under {TIMER_S}", timer < TIMER_S))
    print(f"\n| `{run.mode}` | Measured | Target |\n| --- | ---: | --- |")
    print(f"| Cycles after the first: median; longest | {median(lengths):.0f} s; {max(lengths)} s | |")
    print(f"| CPU time for a cycle, on average | {run.cpu_s / len(cycles):.1f} s | |")
    for name, measured, target, is_met in checks:
        print(f"| {name} | {measured} | {target}: {verdict(is_met)} |")
    return all(is_met for *_, is_met in checks)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plimsoll")
    parser.add_argument("moto_server")
    parser.add_argument("--instances", type=int, default=5000, help="a multiple of 500")
    arguments = parser.parse_args()
    instances = arguments.instances
    print(f"### The controller on {instances:,} instances and {instances * TASKS_AN_INSTANCE:,} tasks\n", flush=True)
    with serving([arguments.moto_server, "--host", "127.0.0.1"]) as moto:
        runs = [control(arguments.plimsoll, moto, mode, instances) for mode in ("assist", "own")]
    show_cycles(runs[0], pages=instances * TASKS_AN_INSTANCE // 100)
    results = [within_limits(runs), *(works(run, instances * IDLE_PERCENT // 100) for run in runs)]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
