//! How policies and alarms name what they watch.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Statistic {
    #[default]
    Average,
    Minimum,
    Maximum,
    Sum,
    SampleCount,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dimension {
    pub name: String,
    pub value: String,
}

/// A metric, however its policy or alarm spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Metric<'a> {
    /// CloudWatch's name, which is also the key under which a [`Load`](super::Load) can give it.
    pub name: &'a str,
    pub dimensions: &'a [Dimension],
    pub statistic: Statistic,
}

impl<'a> Metric<'a> {
    pub fn dimension(&self, name: &str) -> Option<&'a str> {
        self.dimensions.iter().find(|dimension| dimension.name == name).map(|dimension| dimension.value.as_str())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredefinedMetric {
    pub predefined_metric_type: String,
    #[serde(default)]
    pub resource_label: Option<String>,
}

impl PredefinedMetric {
    pub fn metric(&self) -> Metric<'_> {
        let name = match self.predefined_metric_type.trim_end_matches("HighResolution") {
            "ASGAverageCPUUtilization" | "ECSServiceAverageCPUUtilization" => "CPUUtilization",
            "ECSServiceAverageMemoryUtilization" => "MemoryUtilization",
            "ALBRequestCountPerTarget" => "RequestCountPerTarget",
            "ASGAverageNetworkIn" => "NetworkIn",
            "ASGAverageNetworkOut" => "NetworkOut",
            other => other,
        };
        Metric { name, dimensions: &[], statistic: Statistic::Average }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CustomizedMetric {
    pub metric_name: Option<String>,
    pub namespace: Option<String>,
    pub dimensions: Vec<Dimension>,
    pub statistic: Option<Statistic>,
    pub unit: Option<String>,
    /// In seconds: 10, 30 or 60.
    pub period: Option<u32>,
    pub metrics: Vec<MetricQuery>,
}

impl CustomizedMetric {
    pub fn metric(&self) -> Option<Metric<'_>> {
        let Some(name) = &self.metric_name else { return MetricQuery::result(&self.metrics) };
        Some(Metric { name, dimensions: &self.dimensions, statistic: self.statistic.unwrap_or_default() })
    }
}

/// One term of a metric math formula. Formulas are not evaluated: a load gives the result, under its id.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MetricQuery {
    pub id: String,
    pub expression: Option<String>,
    pub label: Option<String>,
    pub metric_stat: Option<MetricStat>,
    pub period: Option<u32>,
    pub return_data: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MetricStat {
    pub metric: MetricName,
    pub period: Option<u32>,
    pub stat: Option<String>,
    pub unit: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MetricName {
    pub metric_name: String,
    pub namespace: Option<String>,
    pub dimensions: Vec<Dimension>,
}

impl MetricQuery {
    pub(super) fn result(queries: &[Self]) -> Option<Metric<'_>> {
        let query = queries.iter().find(|query| query.return_data != Some(false))?;
        let Some(MetricStat { metric, stat, .. }) = &query.metric_stat else {
            return Some(Metric { name: &query.id, dimensions: &[], statistic: Statistic::Average });
        };
        let statistic = match stat.as_deref() {
            Some("Minimum") => Statistic::Minimum,
            Some("Maximum") => Statistic::Maximum,
            Some("Sum") => Statistic::Sum,
            Some("SampleCount") => Statistic::SampleCount,
            _ => Statistic::Average,
        };
        Some(Metric { name: &metric.metric_name, dimensions: &metric.dimensions, statistic })
    }

    pub(super) fn period(queries: &[Self]) -> Option<u32> {
        queries.iter().filter_map(|query| query.period.or(query.metric_stat.as_ref()?.period)).max()
    }
}
