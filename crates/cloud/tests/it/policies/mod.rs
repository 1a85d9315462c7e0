//! Scaling policies, alarms and schedules. Ids in quotes or comments name AWS's published examples.

mod alarms;
mod schedules;
mod services;
mod steps;
mod tracking;

use std::sync::{Arc, LazyLock};

use plimsoll_catalog::Catalog;
use plimsoll_cloud::policies::{Event as PolicyEvent, Hold, Reason};
use plimsoll_cloud::{Cloud, Event, Settings, autoscaling};
use plimsoll_model::group::{Group, LaunchTemplate};
use plimsoll_model::scaling::{Alarm, ComparisonOperator, GroupPolicy, Load, PolicyRef, Scalable};
use plimsoll_model::{Seconds, Time};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

static CATALOG: LazyLock<Arc<Catalog>> = LazyLock::new(|| Arc::new(Catalog::for_region(&"us-east-1".into()).unwrap()));

/// A cloud with one thing to scale.
struct Rig {
    cloud: Cloud,
    target: Scalable,
}

fn read<T: DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

fn merged(mut base: Value, more: Value) -> Value {
    base.as_object_mut().unwrap().extend(read::<serde_json::Map<_, _>>(more));
    base
}

impl Rig {
    /// `desired` instances with 2 vCPUs each, which have been in service for a good while when the hour starts.
    fn group(min: u32, desired: u32, max: u32) -> Self {
        let fields = json!({"min_size": min, "desired_capacity": desired, "max_size": max});
        Self::group_with(
            merged(fields, json!({"launch_template": {"launch_template_name": "hosts"}})),
            Settings::default(),
        )
    }

    fn group_with(fields: Value, settings: Settings) -> Self {
        let mut cloud = Cloud::new(CATALOG.clone(), settings);
        let mut template = LaunchTemplate {
            launch_template_name: "hosts".into(),
            instance_type: Some("m5.large".into()),
            ..Default::default()
        };
        template.agent.cluster = Some("default".into());
        cloud.create_cluster(read(json!({"cluster_name": "default"}))).unwrap();
        cloud.create_launch_template(template).unwrap();
        let group: Group =
            read(merged(json!({"auto_scaling_group_name": "hosts", "availability_zones": ["us-east-1a"]}), fields));
        cloud.create_auto_scaling_group(group).unwrap();
        cloud.advance_to(Time(3600));
        Self { cloud, target: Scalable::Group("hosts".into()) }
    }

    fn policy(&mut self, name: &str, fields: Value) {
        let policy: GroupPolicy =
            read(merged(json!({"auto_scaling_group_name": "hosts", "policy_name": name}), fields));
        self.cloud.put_scaling_policy(policy).unwrap();
    }

    /// An alarm that invokes `policy` as soon as the metric `Depth` compares with 50.
    fn alarm_for(&self, policy: &str, operator: ComparisonOperator) -> Alarm {
        Alarm {
            alarm_name: policy.to_owned(),
            alarm_actions: vec![
                PolicyRef { target: self.target.clone(), name: policy.to_owned() }.arn(&"us-east-1".into()),
            ],
            metric_name: Some("Depth".to_owned()),
            evaluation_periods: 1,
            threshold: Some(50.0),
            comparison_operator: Some(operator),
            ..Default::default()
        }
    }

    fn alarm(&mut self, policy: &str, operator: ComparisonOperator) {
        self.cloud.put_metric_alarm(self.alarm_for(policy, operator)).unwrap();
    }

    fn load(&mut self, load: Value) {
        self.cloud.set_load(&self.target, read::<Load>(load)).unwrap();
    }

    fn depth(&mut self, value: f64) {
        self.load(json!({"metrics": {"Depth": value}}));
    }

    /// The desired capacity after so many more minutes.
    fn after(&mut self, minutes: u64) -> u32 {
        self.cloud.advance_to(self.cloud.now() + Seconds::minutes(minutes));
        match &self.target {
            Scalable::Group(_) => self.hosts().desired,
            Scalable::Service { cluster, name } => {
                self.cloud.service(self.cloud.service_id(cluster, name).unwrap()).unwrap().desired
            }
        }
    }

    fn hosts_id(&self) -> autoscaling::GroupId {
        self.cloud.group_id("hosts").unwrap()
    }

    fn hosts(&self) -> &autoscaling::Group {
        self.cloud.group(self.hosts_id()).unwrap()
    }

    /// The policies' events since the last call.
    fn events(&mut self) -> Vec<PolicyEvent> {
        let mut events = Vec::new();
        self.cloud.drain_events(&mut events);
        events
            .into_iter()
            .filter_map(|(_, event)| if let Event::Policies(event) = event { Some(event) } else { None })
            .collect()
    }

    fn holds(&mut self) -> Vec<Hold> {
        let hold = |event| match event {
            PolicyEvent::PolicyHeld(ref decision) if let Reason::Policy { hold, .. } = &decision.reason => hold.clone(),
            _ => None,
        };
        self.events().into_iter().filter_map(hold).collect()
    }

    /// The threshold and datapoints of the high alarm, and then of the low one.
    fn tracking_alarms(&self) -> Vec<(f64, u32)> {
        let watches = self.cloud.scaler(&self.target).unwrap().watches.values();
        watches.map(|watch| (watch.condition.threshold, watch.condition.datapoints)).collect()
    }
}

fn tracking(predefined: &str, target: f64) -> Value {
    json!({"target_value": target, "predefined_metric_specification": {"predefined_metric_type": predefined}})
}

fn tracking_depth(target: f64) -> Value {
    json!({"target_value": target, "customized_metric_specification": {"metric_name": "Depth"}})
}

fn steps(steps: &[(Option<i32>, Option<i32>, i32)]) -> Value {
    let step = |(lower, upper, amount): &_| json!({"metric_interval_lower_bound": lower, "metric_interval_upper_bound": upper, "scaling_adjustment": amount});
    steps.iter().map(step).collect()
}

fn simple(kind: &str, amount: i32) -> Value {
    json!({"adjustment_type": kind, "scaling_adjustment": amount})
}
