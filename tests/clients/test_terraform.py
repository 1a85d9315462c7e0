"""Terraform and its AWS provider, with moto behind `--forward`. Each command takes most of a minute."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest
from harness import CLIENTS, ROOT, Server, emulating, eventually, need, run, serving


class Terraform:
    def __init__(self, folder: Path, server: Server) -> None:
        self.server = server
        self.file = folder / "main.tf"
        self.program = need(CLIENTS / "iac/bin/terraform")
        [provider] = (CLIENTS / "iac/plugins").glob("*/hashicorp/aws/*/*")
        # So there is no `init`, no registry is asked, and no command hashes the provider's gigabyte.
        settings = folder / "settings.tfrc"
        settings.write_text(f'provider_installation {{\n dev_overrides {{\n "hashicorp/aws" = "{provider}"\n }}\n}}\n')
        self.environment = server.environment | {
            "GOGC": "400",  # The provider starts sooner with fewer collections.
            "HOME": str(folder),
            "TF_CLI_CONFIG_FILE": str(settings),
            "TF_VAR_endpoint": server.url,
        }

    def run(self, *arguments: str) -> None:
        print(run([self.program, *arguments, "-no-color", "-input=false"], self.environment, self.file.parent))

    def apply(self, text: str) -> None:
        self.file.write_text(text)
        self.run("apply", "-auto-approve")

    def update(self, **changes: tuple[object, object]) -> None:
        text = self.file.read_text()
        for name, (old, new) in changes.items():
            text, count = re.subn(rf"\b{name} += {old}$", f"{name} = {new}", text, flags=re.MULTILINE)
            assert count == 1, name
        self.apply(text)

    def assert_nothing_to_do(self) -> None:
        self.run("plan", "-detailed-exitcode")

    def destroy_with_instances_running(self) -> None:
        ec2, ecs = self.server.client("ec2"), self.server.client("ecs")
        alive = [{"Name": "instance-state-name", "Values": ["pending", "running"]}]
        assert ec2.describe_instances(Filters=alive)["Reservations"]
        self.run("destroy", "-auto-approve")
        assert ec2.describe_instances(Filters=alive)["Reservations"] == []
        assert ecs.list_clusters()["clusterArns"] == []
        providers = ecs.describe_capacity_providers()["capacityProviders"]
        assert {it["name"] for it in providers if it["status"] != "INACTIVE"} == {"FARGATE", "FARGATE_SPOT"}


@pytest.fixture
def terraform(tmp_path: Path) -> Iterator[Terraform]:
    with (
        emulating(tmp_path, MOTO_IAM_LOAD_MANAGED_POLICIES="true") as moto,
        serving("--speed", "60", "--forward", moto, "--state", tmp_path / "state") as server,
    ):
        yield Terraform(tmp_path, server)


def wait_for_tasks(ecs: Any, cluster: str, count: int) -> None:
    eventually(lambda: ecs.describe_services(cluster=cluster, services=["web"])["services"][0]["runningCount"] == count)


def test_a_stack_on_a_group_is_applied_updated_and_destroyed(terraform: Terraform) -> None:
    ecs, autoscaling = terraform.server.client("ecs"), terraform.server.client("autoscaling")
    terraform.apply(need(ROOT.parent / "shared/inputs/terraform/main.tf").read_text())
    wait_for_tasks(ecs, "shop", 6)
    terraform.assert_nothing_to_do()

    terraform.update(max_size=(10, 12), target_capacity=(100, 90), desired_count=(6, 9))
    wait_for_tasks(ecs, "shop", 9)
    [group] = autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"]
    [provider] = ecs.describe_capacity_providers(capacityProviders=["shop-hosts"])["capacityProviders"]
    assert group["MaxSize"] == 12
    assert provider["autoScalingGroupProvider"]["managedScaling"]["targetCapacity"] == 90

    terraform.destroy_with_instances_running()
    assert autoscaling.describe_auto_scaling_groups()["AutoScalingGroups"] == []


def test_a_stack_on_managed_instances_is_applied_updated_and_destroyed(terraform: Terraform) -> None:
    ecs, cloudwatch = terraform.server.client("ecs"), terraform.server.client("cloudwatch")
    terraform.apply((ROOT / "examples/terraform/main.tf").read_text())
    wait_for_tasks(ecs, "shop", 3)
    terraform.assert_nothing_to_do()

    terraform.update(scale_in_after=(120, 600), threshold=(80.5, 90), desired_count=(3, 5))
    wait_for_tasks(ecs, "shop", 5)
    [alarm] = cloudwatch.describe_alarms(AlarmNames=["shop-busy"])["MetricAlarms"]
    [provider] = ecs.describe_capacity_providers(capacityProviders=["shop-managed"])["capacityProviders"]
    assert alarm["Threshold"] == 90
    assert provider["managedInstancesProvider"]["infrastructureOptimization"] == {"scaleInAfter": 600}

    terraform.destroy_with_instances_running()
    assert cloudwatch.describe_alarms()["MetricAlarms"] == []


def test_many_other_settings_are_read_back_as_written_and_a_new_template_is_rolled_out(terraform: Terraform) -> None:
    autoscaling = terraform.server.client("autoscaling")
    terraform.apply(Path(__file__).with_name("settings.tf").read_text())
    terraform.assert_nothing_to_do()

    terraform.update(volume_size=(50, 60), memoryReservation=(256, 512))
    refreshes = partial(autoscaling.describe_instance_refreshes, AutoScalingGroupName="warm")
    eventually(lambda: [it["Status"] for it in refreshes()["InstanceRefreshes"]] == ["Successful"])
    terraform.destroy_with_instances_running()
