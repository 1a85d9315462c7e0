//! Makes a capacity provider match a document.

mod fields;
mod plan;
mod provider;

use plimsoll_model::{Diagnostic, Errors, Seconds, Time};
use serde_json::json;

pub use self::plan::{Action, Change, Goal, Plan};
pub use self::provider::{Actual, Wanted};
use crate::{Aws, Error, ErrorKind, Result};

const POLL: Seconds = Seconds(5);
/// How long a description may lag behind a change that is over.
const LAG: Seconds = Seconds::MINUTE;

/// One provider, on its way to a goal.
pub struct Applier<'a> {
    pub aws: &'a Aws,
    pub wanted: &'a Wanted,
    pub goal: Goal,
    /// For each wait.
    pub timeout: Seconds,
}

impl Applier<'_> {
    /// What would be done now. Neither waits nor writes.
    pub async fn preview(&self) -> Result<(Plan, Option<Actual>), Errors> {
        let actual = self.describe().await?.filter(Actual::exists);
        let mut plan = Plan::new(self.wanted, actual.as_ref(), self.goal)?;
        let change = actual.as_ref().and_then(Actual::change);
        plan.notes.extend(change.map(|it| Diagnostic::warning(format!("the provider is {it}, so this may not hold"))));
        Ok((plan, actual))
    }

    /// What is to be done, once any change that is under way has ended.
    pub async fn plan(&self) -> Result<(Plan, Option<Actual>), Errors> {
        let actual = self.at_rest(self.describe().await?).await?.filter(Actual::exists);
        Ok((Plan::new(self.wanted, actual.as_ref(), self.goal)?, actual))
    }

    /// Returns the provider as it is in the end.
    pub async fn carry_out(&self, plan: &Plan) -> Result<Option<Actual>, Errors> {
        for (operation, request) in &plan.calls {
            let reply = self.aws.call("ecs", operation, request.clone()).await?;
            let Some(changing) = reply.get("capacityProvider").map(Actual::new) else { continue };
            if let Some(failure) = self.at_rest(Some(changing)).await?.as_ref().and_then(Actual::failure) {
                let message = format!("the provider `{}` ended in {failure}", self.wanted.name);
                return Err(Diagnostic::refused(message).into());
            }
        }
        self.confirmed().await
    }

    /// Reads the provider back, so that success means that a second run would change nothing.
    async fn confirmed(&self) -> Result<Option<Actual>, Errors> {
        let deadline = self.aws.clock.now() + LAG;
        loop {
            let (left, actual) = self.plan().await?;
            if left.action == Action::None {
                return Ok(actual);
            }
            if !self.pause(deadline).await {
                let fields = Vec::from_iter(left.changes.iter().map(|change| format!(" `{}`", change.field))).join(",");
                let state = if left.action == Action::Delete { "is still there" } else { "still differs in" };
                let message = format!("AWS took the change, and the provider `{}` {state}{fields}", self.wanted.name);
                return Err(Diagnostic::refused(message).help("see whether something else changes it too").into());
            }
        }
    }

    async fn at_rest(&self, mut actual: Option<Actual>) -> Result<Option<Actual>, Errors> {
        let deadline = self.aws.clock.now() + self.timeout;
        while let Some(change) = actual.as_ref().and_then(Actual::change) {
            if !self.pause(deadline).await {
                let message = format!("the provider `{}` is still {change} after {}", self.wanted.name, self.timeout);
                let help = "AWS goes on with it; apply again to wait longer, or raise `--timeout`";
                return Err(Diagnostic::refused(message).help(help).into());
            }
            actual = self.describe().await?;
        }
        Ok(actual)
    }

    /// Returns false if there is no time left.
    async fn pause(&self, deadline: Time) -> bool {
        let now = self.aws.clock.now();
        if now < deadline {
            self.aws.clock.sleep_until((now + POLL).min(deadline)).await;
        }
        now < deadline
    }

    /// Looks in the whole account first, since the name may be taken by a provider of another kind or cluster.
    async fn describe(&self) -> Result<Option<Actual>> {
        let mut request = json!({"capacityProviders": [self.wanted.name], "include": ["TAGS"]});
        let found = self.first(request.clone()).await?;
        let Some(cluster) = self.wanted.cluster().filter(|_| found.is_none()) else { return Ok(found) };
        request["cluster"] = cluster.clone();
        match self.first(request).await {
            Err(error) if error.kind == ErrorKind::UnknownCluster => match self.goal {
                Goal::Absent => Ok(None),
                Goal::Present => Err(self.aws.no_cluster(crate::json::text(cluster))),
            },
            outcome => outcome,
        }
    }

    async fn first(&self, request: serde_json::Value) -> Result<Option<Actual>> {
        let reply = self.aws.call("ecs", "DescribeCapacityProviders", request).await?;
        if let Some(reason) = reply["failures"][0]["reason"].as_str().filter(|reason| *reason != "MISSING") {
            let message = format!("ECS could not describe the provider `{}`: {reason}", self.wanted.name);
            return Err(Error::new(ErrorKind::Unusable, message));
        }
        let described = reply["capacityProviders"].as_array().into_iter().flatten().map(Actual::new);
        Ok(described.max_by_key(Actual::exists))
    }
}
