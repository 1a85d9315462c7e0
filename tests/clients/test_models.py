"""Replies against botocore's API models, and the lists of operations against each other."""

import json
import re
from functools import cache
from typing import Any

import boto3
import botocore.session
import pytest
from audit import audit
from botocore import xform_name
from harness import NO_RETRIES, ROOT, Server
from tour import Tour

# How the rows of docs/serve.md begin.
TITLES = {
    "Application Auto Scaling": "application-autoscaling",
    "Auto Scaling": "autoscaling",
    "CloudWatch": "cloudwatch",
    "EC2": "ec2",
    "ECS": "ecs",
    "EventBridge Scheduler": "scheduler",
    "SSM": "ssm",
    "STS": "sts",
}


class Auditor:
    """Makes calls with boto3, and keeps what was answered and what was amiss."""

    def __init__(self, server: Server, cloudwatch_protocol: str = "json") -> None:
        self.answered: set[tuple[str, str]] = set()
        self.departures: set[str] = set()
        core = botocore.session.Session()
        core.get_service_data("cloudwatch")["metadata"]["protocols"] = [cloudwatch_protocol]
        session = boto3.Session(botocore_session=core)
        self.client = cache(lambda service: session.client(service, endpoint_url=server.url, config=NO_RETRIES))
        session.events.register("after-call", self.inspect)

    def inspect(self, http_response: Any, model: Any, **_: Any) -> None:
        if http_response.status_code == 200:
            self.answered.add((model.service_model.service_name, model.name))
            self.departures.update(audit(model, model.service_model.resolved_protocol, http_response.content))

    def call(self, service: str, operation: str, /, **request: Any) -> Any:
        return getattr(self.client(service), xform_name(operation))(**request)


def listed() -> set[tuple[str, str]]:
    files = (ROOT / "crates/wire/operations").glob("*.txt")
    return {(file.stem, name) for file in files for name in file.read_text().split()}


def test_every_operation_is_answered_as_its_model_says(server: Server) -> None:
    auditor = Auditor(server)
    Tour(server, auditor.call).everything()
    assert auditor.departures == set()
    assert auditor.answered == listed()


@pytest.mark.parametrize("protocol", ["json", "query", "smithy-rpc-v2-cbor"])
def test_cloudwatch_answers_and_refuses_in_each_of_its_protocols(server: Server, protocol: str) -> None:
    auditor = Auditor(server, protocol)
    Tour(server, auditor.call).cloudwatch()
    assert auditor.departures == set()
    assert {it for it in listed() if it[0] == "cloudwatch"} <= auditor.answered
    client = auditor.client("cloudwatch")
    assert client.meta.service_model.resolved_protocol == protocol
    with pytest.raises(client.exceptions.ResourceNotFoundException):
        client.list_tags_for_resource(ResourceARN="arn:aws:cloudwatch:us-east-1:123456789012:alarm:absent")


def test_the_operations_with_shapes_and_those_in_the_manual_are_the_listed_ones() -> None:
    files = (ROOT / "crates/wire/shapes").glob("*.json")
    assert {(file.stem, name) for file in files for name in json.loads(file.read_text())["operations"]} == listed()

    section = (ROOT / "docs/serve.md").read_text().split("\n## Operations\n")[1].split("\n## ")[0]
    rows = re.findall(rf"^\| ({'|'.join(TITLES)})[^|]*\|(.*)$", section, flags=re.MULTILINE)
    assert {(TITLES[title], name) for title, row in rows for name in re.findall(r"`([A-Z]\w+)`", row)} == listed()


def test_the_audit_finds_what_botocore_would_pass_over(server: Server) -> None:
    operation = server.client("ecs").meta.service_model.operation_model("DescribeCapacityProviders")
    reply = {"capacityProviders": [{"name": 1, "status": "UPDATING", "Tags": []}]}
    assert audit(operation, "json", json.dumps(reply).encode()) == [
        "DescribeCapacityProviders.capacityProviders[].name is 1, which is no string",
        "DescribeCapacityProviders.capacityProviders[].status cannot be UPDATING",
        "DescribeCapacityProviders.capacityProviders[] has no member Tags",
    ]
