"""`serve` adds no behaviour to `simulate`: calls, and a stack that stands for them, give one fleet."""

import json
from pathlib import Path
from typing import Any

import pytest
from harness import ENVIRONMENT, PLIMSOLL, ROOT, Server, run, serving
from stacks import STRATEGY, Call, Json, instances, on_a_group, on_managed_instances, through_boto3

DESIRED = {0: 5, 905: 22, 2105: 3}
END_S = 4200
MIXED = {
    "LaunchTemplate": {
        "LaunchTemplateSpecification": {"LaunchTemplateName": "hosts", "Version": "$Latest"},
        "Overrides": [{"InstanceType": name} for name in ("m5.large", "m6a.large", "m6i.large")],
    },
    "InstancesDistribution": {
        "OnDemandPercentageAboveBaseCapacity": 50,
        "SpotAllocationStrategy": "price-capacity-optimized",
    },
}


def on_a_mixed_group(call: Call) -> None:
    on_a_group(call, MixedInstancesPolicy=MIXED)


def simulate(folder: Path, requests: list[Json]) -> Any:
    """Takes the requests for a stack, as the files that the AWS CLI reads and prints."""
    for number, request in enumerate(requests):
        (folder / f"{number}.json").write_text(json.dumps(request))
    scenario = {
        "stack": [f"{number}.json" for number in range(len(requests))],
        "duration": f"{END_S}s",
        "workload": [{"service": "web", "desired": {f"{at}s": count for at, count in DESIRED.items() if at}}],
    }
    (folder / "scenario.json").write_text(json.dumps(scenario))
    arguments = ["simulate", "scenario.json", "--policy", "ecs", "--format", "json"]
    return json.loads(run([PLIMSOLL, *arguments], ENVIRONMENT, folder))["runs"][0]


@pytest.mark.parametrize("deploy", [on_a_group, on_a_mixed_group, on_managed_instances])
def test_the_same_calls_give_the_same_fleet(server: Server, tmp_path: Path, deploy: Call) -> None:
    call, requests, start = through_boto3(server), [], server.now()

    def record(service: str, operation: str, /, **request: Any) -> Any:
        if operation.startswith(("Create", "Register")):
            requests.append(request)
        reply = call(service, operation, **request)
        if operation == "DescribeSubnets":
            requests.append({"Subnets": reply["Subnets"]})
        return reply

    deploy(record)
    service = {"serviceName": "web", "taskDefinition": "web", "capacityProviderStrategy": STRATEGY}
    record("ecs", "CreateService", cluster="shop", desiredCount=DESIRED[0], **service)
    for before, at in zip(DESIRED, [*list(DESIRED)[1:], END_S], strict=True):
        server.advance(at - before)
        if at in DESIRED:
            call("ecs", "UpdateService", cluster="shop", service="web", desiredCount=DESIRED[at])

    hosts = call("ecs", "ListContainerInstances", cluster="shop")["containerInstanceArns"]
    hosts = call("ecs", "DescribeContainerInstances", cluster="shop", containerInstances=hosts)["containerInstances"]
    tasks = {host["ec2InstanceId"]: host["runningTasksCount"] for host in hosts}
    served = {
        it["InstanceId"]: (
            it["InstanceType"],
            it["Placement"]["AvailabilityZone"],
            it.get("InstanceLifecycle", "on-demand"),
            (it["LaunchTime"] - start).total_seconds(),
            tasks.get(it["InstanceId"], 0) if it["State"]["Name"] == "running" else None,
        )
        for it in instances(call)
    }
    simulated = {
        it["id"]: (
            it["type"],
            it["zone"],
            it["purchase"],
            it["launched_s"],
            None if it["terminated_s"] else it["tasks_at_end"],
        )
        for it in simulate(tmp_path, requests)["instances"]
    }
    assert served == simulated
    assert sum(tasks.values()) == 3
    assert len(served) > len(tasks), "some instances have come and gone"


def test_a_stack_that_it_starts_with_is_described_as_it_was_written() -> None:
    parameters = [
        "--parameter",
        "InstanceType=c6a.xlarge",
        "--parameter",
        "MinSize=2",
        "--parameter",
        "TargetCapacity=80",
    ]
    with serving("--speed", "0", ROOT / "examples/stacks/cluster.yaml", *parameters) as server:
        server.advance(600)
        call = through_boto3(server)
        [group] = call("autoscaling", "DescribeAutoScalingGroups")["AutoScalingGroups"]
        assert (group["MinSize"], group["MaxSize"], group["NewInstancesProtectedFromScaleIn"]) == (2, 10, True)
        assert group["AvailabilityZones"] == ["us-east-1a", "us-east-1b"]

        template = group["LaunchTemplate"]["LaunchTemplateId"]
        [version] = call("ec2", "DescribeLaunchTemplateVersions", LaunchTemplateId=template)["LaunchTemplateVersions"]
        assert version["LaunchTemplateData"]["InstanceType"] == "c6a.xlarge"
        assert [it["InstanceType"] for it in instances(call, "running")] == ["c6a.xlarge"] * 2

        [provider] = call("ecs", "DescribeCapacityProviders", capacityProviders=["hosts"])["capacityProviders"]
        settings = provider["autoScalingGroupProvider"]
        assert settings["autoScalingGroupArn"] == group["AutoScalingGroupARN"]
        assert (settings["managedScaling"]["targetCapacity"], settings["managedTerminationProtection"]) == (
            80,
            "ENABLED",
        )

        [cluster] = call("ecs", "DescribeClusters", clusters=call("ecs", "ListClusters")["clusterArns"])["clusters"]
        assert (cluster["capacityProviders"], cluster["registeredContainerInstancesCount"]) == (["hosts"], 2)
        assert cluster["defaultCapacityProviderStrategy"] == [{"capacityProvider": "hosts", "weight": 1, "base": 0}]
