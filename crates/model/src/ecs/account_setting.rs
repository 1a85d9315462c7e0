//! ECS's account settings. Only `awsvpcTrunking` bears on capacity.

use crate::Violation;

pub struct AccountSetting {
    pub name: &'static str,
    /// The first is that of a new account.
    pub values: &'static [&'static str],
}

const OFF: &[&str] = &["disabled", "enabled"];
const ON: &[&str] = &["enabled", "disabled"];

impl AccountSetting {
    pub const TRUNKING: Self = Self { name: "awsvpcTrunking", values: OFF };
    /// A cluster's setting too.
    pub const CONTAINER_INSIGHTS: Self =
        Self { name: "containerInsights", values: &["disabled", "enabled", "enhanced"] };
    /// In the order of their names.
    pub const ALL: &[Self] = &[
        Self::TRUNKING,
        Self::CONTAINER_INSIGHTS,
        Self { name: "containerInstanceLongArnFormat", values: ON },
        Self { name: "defaultLogDriverMode", values: &["non-blocking", "blocking"] },
        Self { name: "fargateEventWindows", values: OFF },
        Self { name: "fargateFIPSMode", values: OFF },
        Self { name: "fargateTaskRetirementWaitPeriod", values: &["7", "0", "14"] },
        Self { name: "guardDutyActivate", values: &["off", "on"] },
        Self { name: "serviceLongArnFormat", values: ON },
        Self { name: "tagResourceAuthorization", values: &["on", "off", "enabled", "disabled"] },
        Self { name: "taskLongArnFormat", values: ON },
    ];

    pub fn validate(&self, value: &str) -> Option<Violation> {
        let message = format!("`{value}` is not a value of {}, which takes {}", self.name, self.values.join(", "));
        (!self.values.contains(&value)).then(|| Violation::new("value", message, "use one of those"))
    }
}
