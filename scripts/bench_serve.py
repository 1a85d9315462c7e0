"""Times `plimsoll serve` beside moto, and beside itself at a tenth of the size. Linux only; see docs/serve.md."""

import argparse
import base64
import ctypes
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

VERSIONS = {"ec2": "2016-11-15", "autoscaling": "2011-01-01"}
CLUSTER = "bench"
IMAGE = "ami-12345678"
STARTS = 5
TASKS_AN_INSTANCE = 10
SERVICE_SIZE = 100


class Server:
    """A server on loopback, with a client that adds as little time as it can."""

    def __init__(self, pid: int, port: int) -> None:
        self.pid = pid
        self.connection = HTTPConnection("127.0.0.1", port, timeout=600)
        self.first_reply_s = 0.0

    def url(self) -> str:
        return f"http://127.0.0.1:{self.connection.port}"

    def post(self, path: str, body: str, headers: dict[str, str]) -> str:
        self.connection.request("POST", path, body.encode(), headers)
        reply = self.connection.getresponse()
        text = reply.read().decode()
        if reply.status != 200:
            raise RuntimeError(f"{reply.status} for {body[:200]}: {text}")
        return text

    def aws(self, service: str, body: str, headers: dict[str, str], path: str = "/") -> str:
        scope = f"test/20260105/us-east-1/{service}/aws4_request"
        signature = f"AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0"
        return self.post(path, body, {"Authorization": signature, **headers})

    def ecs(self, operation: str, **request: object) -> dict[str, Any]:
        target = f"AmazonEC2ContainerServiceV20141113.{operation}"
        headers = {"X-Amz-Target": target, "Content-Type": "application/x-amz-json-1.1"}
        reply: dict[str, Any] = json.loads(self.aws("ecs", json.dumps(request), headers))
        if reply.get("failures"):
            raise RuntimeError(f"{operation} failed: {reply['failures']}")
        return reply

    def query(self, service: str, action: str, request: dict[str, Any]) -> str:
        body = urlencode({"Action": action, "Version": VERSIONS[service], **request})
        return self.aws(service, body, {"Content-Type": "application/x-www-form-urlencoded"})

    def advance(self, seconds: int) -> None:
        self.post("/_plimsoll/clock", json.dumps({"advance_s": seconds}), {})

    def cpu_s(self) -> float:
        clock = ctypes.c_int()
        if ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock)) != 0:
            raise RuntimeError("the server has gone")
        return time.clock_gettime(clock.value)

    def resident_mib(self) -> float:
        return int(find(r"VmRSS:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())) / 1024


def find(pattern: str, text: str) -> str:
    return str(re.findall(pattern, text)[0])


@contextmanager
def serving(command: list[str]) -> Iterator[Server]:
    """Starts a server, and waits until it has answered an ECS call."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    start = time.perf_counter()
    process = subprocess.Popen([*command, "--port", str(port)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        server = Server(process.pid, port)
        while not server.first_reply_s:
            try:
                server.ecs("ListClusters")
                server.first_reply_s = time.perf_counter() - start
            except ConnectionRefusedError:
                if process.poll() is not None:
                    raise RuntimeError(f"{command} ended with status {process.returncode}") from None
                server.connection.close()
                time.sleep(0.001)
        yield server
    finally:
        process.kill()
        process.wait()


def create_cluster(server: Server, task_cpu: int) -> None:
    server.ecs("CreateCluster", clusterName=CLUSTER)
    container = {"name": "app", "image": "app", "cpu": task_cpu, "memory": 6}
    server.ecs("RegisterTaskDefinition", family="app", containerDefinitions=[container])


def launch_group(server: Server, instances: int) -> None:
    script = f"#!/bin/bash\necho ECS_CLUSTER={CLUSTER} >> /etc/ecs/ecs.config\n"
    data = {"ImageId": IMAGE, "InstanceType": "m5.large", "UserData": base64.b64encode(script.encode()).decode()}
    template = {f"LaunchTemplateData.{key}": value for key, value in data.items()}
    server.query("ec2", "CreateLaunchTemplate", {"LaunchTemplateName": "hosts", **template})
    group = {"AutoScalingGroupName": "hosts", "LaunchTemplate.LaunchTemplateName": "hosts"}
    zones = {f"AvailabilityZones.member.{number}": f"us-east-1{zone}" for number, zone in enumerate("abc", 1)}
    server.query("autoscaling", "CreateAutoScalingGroup", group | zones | {"MinSize": instances, "MaxSize": instances})
    server.advance(3600)


def register_instance(moto: Server) -> None:
    """moto's instances do not join a cluster by themselves."""
    reply = moto.query("ec2", "RunInstances", {"ImageId": IMAGE, "MinCount": 1, "MaxCount": 1})
    document = json.dumps({"instanceId": find("<instanceId>(.*?)<", reply)})
    moto.ecs("RegisterContainerInstance", cluster=CLUSTER, instanceIdentityDocument=document)


def run_tasks(server: Server, count: int) -> list[str]:
    reply = server.ecs("RunTask", cluster=CLUSTER, taskDefinition="app", launchType="EC2", count=count)
    return [task["taskArn"] for task in reply["tasks"]]


def measure(command: list[str], add_instance: Callable[[Server], None], calls: int) -> list[float]:
    """CPU ms for a DescribeClusters and for a RunTask, ms to a first reply, and idle MiB."""
    starts, memories, costs = [], [], []
    for _ in range(STARTS):
        with serving(command) as server:
            starts.append(server.first_reply_s * 1000)
            memories.append(server.resident_mib())
    with serving(command) as server:
        create_cluster(server, task_cpu=1)
        add_instance(server)
        for call in (lambda: server.ecs("DescribeClusters", clusters=[CLUSTER]), lambda: run_tasks(server, 1)):
            call()
            before = server.cpu_s()
            for _ in range(calls):
                call()
            costs.append((server.cpu_s() - before) * 1000 / calls)
    return [*costs, median(starts), median(memories)]


def beside_moto(plimsoll: str, moto: str, calls: int) -> bool:
    ours = measure([plimsoll, "serve"], lambda server: launch_group(server, 1), calls)
    theirs = measure([moto, "--host", "127.0.0.1"], register_instance, calls)
    targets = [
        ("CPU time for a `DescribeClusters`", "ms", 50),
        ("CPU time for a `RunTask`", "ms", 50),
        ("Time to a first reply", "ms", 20),
        ("Idle memory", "MiB", 4),
    ]
    print("| Measure | `serve` | moto | Ratio | Target |\n| --- | ---: | ---: | ---: | --- |")
    results = []
    for (name, unit, target), our, their in zip(targets, ours, theirs, strict=True):
        results.append(their / our >= target)
        figures = f"{our:.3f} {unit} | {their:.3f} {unit} | 1/{their / our:.1f}"
        print(f"| {name} | {figures} | 1/{target}: {verdict(results[-1])} |", flush=True)
    return all(results)


@dataclass
class Fleet:
    """A server full of tasks, and the tokens of pages in the middle of them."""

    server: Server
    tasks: list[str]
    service_tasks: list[str]
    task_token: str
    host_token: str
    instance_token: str


def fill(server: Server, instances: int) -> Fleet:
    """Half of the tasks belong to services. Each instance has room for one more."""
    create_cluster(server, task_cpu=2048 // (TASKS_AN_INSTANCE + 1))
    launch_group(server, instances)
    half = instances * TASKS_AN_INSTANCE // 2
    for number in range(half // SERVICE_SIZE):
        service = {"serviceName": f"s{number}", "taskDefinition": "app", "desiredCount": SERVICE_SIZE}
        server.ecs("CreateService", cluster=CLUSTER, launchType="EC2", **service)
    tasks = [task for _ in range(half // 10) for task in run_tasks(server, 10)]
    server.advance(3600)
    cluster = server.ecs("DescribeClusters", clusters=[CLUSTER])["clusters"][0]
    if (cluster["registeredContainerInstancesCount"], cluster["runningTasksCount"]) != (instances, 2 * half):
        raise RuntimeError(f"the cluster did not reach its size: {cluster}")

    def middle(operation: str, count: int) -> str:
        page: dict[str, str] = {}
        for _ in range(count // 2 // 10):
            page = {"nextToken": server.ecs(operation, cluster=CLUSTER, maxResults=10, **page)["nextToken"]}
        return page["nextToken"]

    page: dict[str, str] = {}
    for _ in range(instances // 2 // 10):
        reply = server.query("ec2", "DescribeInstances", {"MaxResults": 10, **page})
        page = {"NextToken": find("<nextToken>(.*?)<", reply)}
    names = [f"s{number}" for number in range(half // SERVICE_SIZE)]
    owned = [task for name in names for task in server.ecs("ListTasks", cluster=CLUSTER, serviceName=name)["taskArns"]]
    tokens = middle("ListTasks", 2 * half), middle("ListContainerInstances", instances), page["NextToken"]
    return Fleet(server, tasks, owned, *tokens)


PAGES_AND_WRITES: dict[str, Callable[[Fleet], object]] = {
    "`ListTasks`": lambda it: it.server.ecs("ListTasks", cluster=CLUSTER, nextToken=it.task_token),
    "`DescribeTasks`": lambda it: it.server.ecs("DescribeTasks", cluster=CLUSTER, tasks=it.tasks[:100]),
    "`ListContainerInstances`": lambda it: it.server.ecs(
        "ListContainerInstances", cluster=CLUSTER, maxResults=50, nextToken=it.host_token
    ),
    "`DescribeInstances`": lambda it: it.server.query(
        "ec2", "DescribeInstances", {"MaxResults": 50, "NextToken": it.instance_token}
    ),
    "`DescribeAutoScalingInstances`": lambda it: it.server.query("autoscaling", "DescribeAutoScalingInstances", {}),
    "`RunTask`, stored": lambda it: run_tasks(it.server, 1),
    "`StopTask`, stored": lambda it: it.server.ecs("StopTask", cluster=CLUSTER, task=it.tasks.pop()),
    "`StopTask` of a service's task, stored": lambda it: it.server.ecs(
        "StopTask", cluster=CLUSTER, task=it.service_tasks.pop()
    ),
}


def beside_a_tenth(plimsoll: str, instances: int) -> bool:
    """The two servers take turns, so that both meet the same disk and the same load."""
    # Beside the program, since the usual place for temporary files may be in memory.
    with tempfile.TemporaryDirectory(dir=Path(plimsoll).parent) as folder:
        command = [plimsoll, "serve", "--speed", "0", "--state"]
        with serving([*command, f"{folder}/large"]) as large, serving([*command, f"{folder}/small"]) as small:
            fleets = [fill(large, instances)]
            small.connection.close()
            fleets.insert(0, fill(small, instances // 10))
            large.connection.close()
            print(f"\n| Call | {instances // 10:,} instances | {instances:,} instances | Ratio | At most 2 |")
            print("| --- | ---: | ---: | ---: | --- |")
            results = []
            for name, call in PAGES_AND_WRITES.items():
                rounds = [[milliseconds(call, fleet) for fleet in fleets] for _ in range(instances // 25)]
                few, many = map(median, zip(*rounds, strict=True))
                results.append(many <= 2 * few)
                print(f"| {name} | {few:.2f} ms | {many:.2f} ms | {many / few:.2f} | {verdict(results[-1])} |")
            return all(results)


def milliseconds(call: Callable[[Fleet], object], fleet: Fleet) -> float:
    start = time.perf_counter()
    call(fleet)
    return (time.perf_counter() - start) * 1000


def verdict(is_met: bool) -> str:
    return "met" if is_met else "**missed**"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plimsoll")
    parser.add_argument("moto_server")
    parser.add_argument("--instances", type=int, default=5000, help="of the larger fleet, a multiple of 1,000")
    parser.add_argument("--calls", type=int, default=500, help="of each operation beside moto, 1,000 at most")
    arguments = parser.parse_args()
    print("### `serve`\n")
    is_lighter = beside_moto(arguments.plimsoll, arguments.moto_server, arguments.calls)
    scales = beside_a_tenth(arguments.plimsoll, arguments.instances)
    return 0 if is_lighter and scales else 1


if __name__ == "__main__":
    sys.exit(main())
