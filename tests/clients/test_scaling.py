"""The whole loop, as the AWS CLI and boto3 see it. The figures are those of AWS's guide to cluster auto scaling."""

import json
from itertools import groupby
from typing import Any

import pytest
from botocore import xform_name
from harness import CLIENTS, Server, need, run
from stacks import METRIC, STRATEGY, Call, instances, on_a_group, on_managed_instances, through_boto3


def through_the_cli(server: Server) -> Call:
    aws = need(CLIENTS / "cli/bin/aws")

    def call(service: str, operation: str, /, **request: Any) -> Any:
        arguments = [service, xform_name(operation, "-"), "--cli-input-json", json.dumps(request)]
        return json.loads(run([aws, *arguments], server.environment) or "{}")

    return call


@pytest.fixture(params=[through_boto3, through_the_cli], ids=["boto3", "cli"])
def call(request: pytest.FixtureRequest, server: Server) -> Any:
    return request.param(server)


def run_task(call: Call) -> str:
    [task] = call("ecs", "RunTask", cluster="shop", taskDefinition="web", capacityProviderStrategy=STRATEGY)["tasks"]
    assert task["lastStatus"] == "PROVISIONING"
    return str(task["taskArn"])


def host_of_running(call: Call, arn: str) -> str:
    [task] = call("ecs", "DescribeTasks", cluster="shop", tasks=[arn])["tasks"]
    assert (task["lastStatus"], task["capacityProviderName"]) == ("RUNNING", "hosts")
    hosts = call("ecs", "DescribeContainerInstances", cluster="shop", containerInstances=[task["containerInstanceArn"]])
    return str(hosts["containerInstances"][0]["ec2InstanceId"])


def assert_tags_leave_the_status_alone(call: Call, status: str | None) -> None:
    def describe() -> Any:
        reply = call("ecs", "DescribeCapacityProviders", capacityProviders=["hosts"], include=["TAGS"])
        return reply["capacityProviders"][0]

    before = describe()
    assert (before["status"], before.get("updateStatus")) == ("ACTIVE", status)
    tags = [{"key": "team", "value": "shop"}]
    call("ecs", "TagResource", resourceArn=before["capacityProviderArn"], tags=tags)
    assert describe() == before | {"tags": tags}


def test_one_task_starts_two_instances_of_a_group_and_the_spare_one_goes(server: Server, call: Call) -> None:
    start = server.now()
    on_a_group(call)
    server.advance(185)
    task = run_task(call)
    server.advance(600)
    assert len(instances(call, "running")) == 2
    host = host_of_running(call, task)

    server.advance(1200)
    assert [it["InstanceId"] for it in instances(call, "running")] == [host]
    span = {"StartTime": start.isoformat(), "EndTime": server.now().isoformat()}
    reply = call("cloudwatch", "GetMetricStatistics", **METRIC, **span, Period=60, Statistics=["Maximum"])
    points = reply["Datapoints"]
    values = [point["Maximum"] for point in sorted(points, key=lambda point: point["Timestamp"])]
    assert [value for value, _ in groupby(values)] == [100, 200, 50, 100]
    assert_tags_leave_the_status_alone(call, None)


def test_one_task_starts_one_managed_instance_which_goes_when_it_is_idle(server: Server, call: Call) -> None:
    on_managed_instances(call)
    task = run_task(call)
    server.advance(600)
    assert [it["InstanceId"] for it in instances(call, "running")] == [host_of_running(call, task)]

    call("ecs", "StopTask", cluster="shop", task=task)
    server.advance(600)
    assert instances(call, "pending", "running") == []
    assert_tags_leave_the_status_alone(call, "CREATE_COMPLETE")
