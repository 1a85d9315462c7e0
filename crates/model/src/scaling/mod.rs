//! Scaling policies, alarms and schedules, for groups and for services.

mod alarm;
mod cron;
mod group_policy;
mod load;
mod metric;
mod scalable;
mod schedule;
mod service_policy;
mod step;

pub use alarm::{Alarm, ComparisonOperator, MissingData};
pub use cron::{Cron, Dialect};
pub use group_policy::{GroupPolicy, PolicyType, TargetTracking};
pub use load::Load;
pub use metric::{
    CustomizedMetric, Dimension, Metric, MetricName, MetricQuery, MetricStat, PredefinedMetric, Statistic,
};
pub use scalable::{PolicyRef, Scalable, ScalableTarget, SuspendedState};
pub use schedule::{CapacityBounds, ScheduledAction, ServiceScheduledAction, Timetable, unix_time};
pub use service_policy::{ServicePolicy, StepScaling};
pub use step::{AdjustmentType, StepAdjustment};

use crate::Violation;

/// A violation if a field that `purpose` needs was left out.
fn required<T>(path: &str, value: &Option<T>, purpose: &str) -> Option<Violation> {
    let field = path.replace('_', " ");
    value.is_none().then(|| Violation::new(path, format!("{purpose} needs its {field}"), format!("set the {field}")))
}

fn within(parent: &str, violations: Vec<Violation>) -> impl Iterator<Item = Violation> {
    violations.into_iter().map(move |violation| violation.within(parent))
}
