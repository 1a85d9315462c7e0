//! What the project has to reach, and whether it does.

pub struct Target {
    subject: String,
    goal: String,
    measured: String,
    pub is_met: bool,
}

impl Target {
    pub fn at_most(subject: impl ToString, measure: &str, measured: f64, limit: f64) -> Self {
        Self::new(subject, format!("{measure}: at most {limit}"), format!("{measured:.3}"), measured <= limit)
    }

    pub fn under(subject: impl ToString, measure: &str, measured: f64, limit: f64) -> Self {
        Self::new(subject, format!("{measure}: under {limit}"), format!("{measured:.3}"), measured < limit)
    }

    pub fn new(subject: impl ToString, goal: String, measured: String, is_met: bool) -> Self {
        Self { subject: subject.to_string(), goal, measured, is_met }
    }
}

pub fn print(targets: &[Target]) {
    println!("### Targets\n\n| On | Target | Measured | Result |\n| --- | --- | ---: | --- |");
    for Target { subject, goal, measured, is_met } in targets {
        println!("| {subject} | {goal} | {measured} | {} |", if *is_met { "met" } else { "**missed**" });
    }
}
