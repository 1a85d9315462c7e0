# Many settings that the other stacks leave out, to show that each is read back as it was written.
# Every call goes to AWS_ENDPOINT_URL.

provider "aws" {
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  max_retries                 = 2
}

data "aws_caller_identity" "current" {}

data "aws_ssm_parameter" "image" {
  name = "/aws/service/ecs/optimized-ami/amazon-linux-2023/recommended/image_id"
}

data "aws_ami" "ecs" {
  owners = ["amazon"]
  filter {
    name   = "image-id"
    values = [data.aws_ssm_parameter.image.insecure_value]
  }
}

data "aws_ec2_instance_type" "host" {
  instance_type = "m5.large"
}

data "aws_ec2_instance_type" "unusual" {
  for_each      = toset(["g5.12xlarge", "inf1.xlarge", "trn1.2xlarge", "t2.micro"])
  instance_type = each.key
}

data "aws_ec2_spot_price" "host" {
  instance_type     = "m5.large"
  availability_zone = "us-east-1a"
}

locals {
  iam  = "arn:aws:iam::${data.aws_caller_identity.current.account_id}"
  tags = { team = "shop" }
}

resource "aws_launch_template" "hosts" {
  name                   = "hosts"
  description            = "<hosts> & more"
  image_id               = data.aws_ami.ecs.id
  instance_type          = data.aws_ec2_instance_type.host.instance_type
  ebs_optimized          = true
  update_default_version = true
  user_data              = base64encode("#!/bin/bash\necho ECS_CLUSTER=shop >> /etc/ecs/ecs.config\n")
  tags                   = local.tags

  iam_instance_profile { name = "hosts" }
  monitoring { enabled = true }
  metadata_options { http_tokens = "required" }
  block_device_mappings {
    device_name = "/dev/xvda"
    ebs {
      volume_size = 50
      volume_type = "gp3"
      encrypted   = true
    }
  }
  network_interfaces {
    associate_public_ip_address = false
    security_groups             = ["sg-0123456789abcdef0"]
  }
  tag_specifications {
    resource_type = "instance"
    tags          = local.tags
  }
}

resource "aws_autoscaling_group" "warm" {
  name                      = "warm"
  min_size                  = 1
  max_size                  = 6
  availability_zones        = ["us-east-1a", "us-east-1b"]
  default_instance_warmup   = 30
  health_check_grace_period = 60
  max_instance_lifetime     = 604800
  termination_policies      = ["OldestLaunchTemplate", "Default"]
  suspended_processes       = ["AZRebalance"]
  enabled_metrics           = ["GroupDesiredCapacity", "GroupInServiceInstances"]

  launch_template {
    id      = aws_launch_template.hosts.id
    version = aws_launch_template.hosts.latest_version
  }
  warm_pool {
    min_size = 1
    instance_reuse_policy { reuse_on_scale_in = true }
  }
  instance_maintenance_policy {
    min_healthy_percentage = 90
    max_healthy_percentage = 120
  }
  instance_refresh {
    strategy = "Rolling"
    preferences { min_healthy_percentage = 50 }
  }
  initial_lifecycle_hook {
    name                 = "first"
    lifecycle_transition = "autoscaling:EC2_INSTANCE_LAUNCHING"
    default_result       = "CONTINUE"
    heartbeat_timeout    = 30
  }
}

resource "aws_autoscaling_lifecycle_hook" "last" {
  name                   = "last"
  autoscaling_group_name = aws_autoscaling_group.warm.name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  heartbeat_timeout      = 60
}

resource "aws_autoscaling_schedule" "morning" {
  scheduled_action_name  = "morning"
  autoscaling_group_name = aws_autoscaling_group.warm.name
  recurrence             = "0 8 1 1 *"
  time_zone              = "Europe/Paris"
  min_size               = -1
  max_size               = -1
  desired_capacity       = 2
}

resource "aws_autoscaling_policy" "cpu" {
  name                   = "cpu"
  autoscaling_group_name = aws_autoscaling_group.warm.name
  policy_type            = "TargetTrackingScaling"

  target_tracking_configuration {
    target_value = 60
    predefined_metric_specification { predefined_metric_type = "ASGAverageCPUUtilization" }
  }
}

resource "aws_autoscaling_policy" "simple" {
  name                   = "simple"
  autoscaling_group_name = aws_autoscaling_group.warm.name
  adjustment_type        = "ChangeInCapacity"
  scaling_adjustment     = 1
  cooldown               = 120
}

resource "aws_autoscaling_group" "spot" {
  name               = "spot"
  min_size           = 0
  max_size           = 10
  availability_zones = ["us-east-1a", "us-east-1b"]
  force_delete       = true

  mixed_instances_policy {
    instances_distribution {
      on_demand_percentage_above_base_capacity = 0
      spot_allocation_strategy                 = "capacity-optimized"
    }
    launch_template {
      launch_template_specification { launch_template_id = aws_launch_template.hosts.id }
      override {
        instance_requirements {
          instance_generations = ["current"]
          memory_mib { min = 4096 }
          vcpu_count {
            min = 2
            max = 4
          }
        }
      }
    }
  }
  tag {
    key                 = "AmazonECSManaged"
    value               = true
    propagate_at_launch = true
  }
}

resource "aws_ecs_account_setting_default" "trunking" {
  name  = "awsvpcTrunking"
  value = "enabled"
}

resource "aws_ecs_cluster" "main" {
  name = "shop"
  tags = local.tags

  configuration {
    execute_command_configuration { logging = "NONE" }
  }
}

resource "aws_ecs_capacity_provider" "spot" {
  name = "spot"
  tags = local.tags

  auto_scaling_group_provider {
    auto_scaling_group_arn = aws_autoscaling_group.spot.arn
    managed_scaling { status = "ENABLED" }
  }
}

resource "aws_ecs_cluster_capacity_providers" "main" {
  cluster_name       = aws_ecs_cluster.main.name
  capacity_providers = [aws_ecs_capacity_provider.spot.name, "FARGATE", "FARGATE_SPOT"]
}

resource "aws_ecs_task_definition" "web" {
  family        = "web"
  task_role_arn = "${local.iam}:role/web"
  tags          = local.tags

  container_definitions = jsonencode([{
    name              = "web"
    image             = "nginx:1.27"
    memoryReservation = 256
    portMappings      = [{ containerPort = 80 }]
    environment       = [{ name = "B", value = "2" }, { name = "A", value = "1" }]
    healthCheck       = { command = ["CMD", "true"] }
    mountPoints       = [{ sourceVolume = "data", containerPath = "/data" }]
  }])
  volume { name = "data" }
  runtime_platform { cpu_architecture = "X86_64" }
  placement_constraints {
    type       = "memberOf"
    expression = "attribute:ecs.availability-zone in [us-east-1a, us-east-1b]"
  }
}

resource "aws_ecs_service" "web" {
  name                               = "web"
  cluster                            = aws_ecs_cluster_capacity_providers.main.cluster_name
  task_definition                    = aws_ecs_task_definition.web.arn
  desired_count                      = 2
  deployment_minimum_healthy_percent = 50
  enable_ecs_managed_tags            = true
  propagate_tags                     = "SERVICE"
  wait_for_steady_state              = true
  tags                               = local.tags

  capacity_provider_strategy {
    capacity_provider = aws_ecs_capacity_provider.spot.name
    base              = 1
    weight            = 2
  }
  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }
  placement_constraints { type = "distinctInstance" }
}

resource "aws_ecs_service" "agent" {
  name                = "agent"
  cluster             = aws_ecs_cluster_capacity_providers.main.cluster_name
  task_definition     = aws_ecs_task_definition.web.arn
  launch_type         = "EC2"
  scheduling_strategy = "DAEMON"
}

resource "aws_appautoscaling_target" "web" {
  service_namespace  = "ecs"
  scalable_dimension = "ecs:service:DesiredCount"
  resource_id        = "service/shop/${aws_ecs_service.web.name}"
  min_capacity       = 2
  max_capacity       = 4
}

resource "aws_appautoscaling_policy" "cpu" {
  name               = "cpu"
  policy_type        = "TargetTrackingScaling"
  service_namespace  = "ecs"
  scalable_dimension = "ecs:service:DesiredCount"
  resource_id        = aws_appautoscaling_target.web.resource_id

  target_tracking_scaling_policy_configuration {
    target_value = 60
    predefined_metric_specification { predefined_metric_type = "ECSServiceAverageCPUUtilization" }
  }
}

resource "aws_appautoscaling_scheduled_action" "sale" {
  name               = "sale"
  service_namespace  = "ecs"
  scalable_dimension = "ecs:service:DesiredCount"
  resource_id        = aws_appautoscaling_target.web.resource_id
  schedule           = "cron(0 8 1 1 ? *)"

  scalable_target_action { max_capacity = 8 }
}
