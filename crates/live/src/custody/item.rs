//! A group's item in DynamoDB, and the conditional writes that change it.

use std::collections::HashMap;

use aws_sdk_dynamodb::operation::update_item::builders::UpdateItemFluentBuilder;
use aws_sdk_dynamodb::types::{AttributeValue, ReturnValue};
use plimsoll_model::GroupName;

use super::ledger::Ledger;
use crate::{Aws, Error, ErrorKind, Result};

const FORMAT_VERSION: u64 = 1;
const KEY: &str = "group";

type Attributes = HashMap<String, AttributeValue>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Item {
    /// Empty while nobody has the lease.
    pub holder: String,
    /// Rises with every write of a holder.
    pub beat: u64,
    /// Rises whenever all the copies then running are to stay away from the group.
    pub halts: u64,
    pub halt_reason: String,
    /// `None` when there is nothing to undo.
    pub ledger: Option<Ledger>,
}

impl Item {
    fn read(attributes: &Attributes) -> Result<Self, String> {
        let number = |name: &str| attributes.get(name)?.as_n().ok()?.parse::<u64>().ok();
        let text = |name: &str| attributes.get(name).and_then(|value| value.as_s().ok()).cloned().unwrap_or_default();
        match number("format_version") {
            Some(FORMAT_VERSION) => Ok(Self {
                holder: text("holder"),
                beat: number("beat").ok_or("has no `beat`")?,
                halts: number("halts").unwrap_or(0),
                halt_reason: text("halt_reason"),
                ledger: serde_json::from_str(&text("ledger"))
                    .map_err(|error| format!("has a damaged ledger ({error})"))?,
            }),
            Some(other) => Err(format!("has format version {other}, and this plimsoll knows only {FORMAT_VERSION}")),
            None => Err("has no format version".to_owned()),
        }
    }
}

#[derive(Clone)]
pub struct Table {
    pub aws: Aws,
    pub name: String,
    pub group: GroupName,
}

impl Table {
    pub async fn read(&self) -> Result<Option<Item>> {
        let call = self.aws.dynamodb.get_item().table_name(&self.name).key(KEY, text(self.group.as_str()));
        let reply = call.consistent_read(true).send().await.map_err(|error| self.explain(error.into()))?;
        reply.item().map(|attributes| self.decode(attributes)).transpose()
    }

    /// Becomes the holder, unless the item has changed since it showed `seen`.
    pub async fn claim(&self, me: &str, seen: u64, ledger: Option<&Ledger>) -> Result<Option<Item>> {
        let condition = "attribute_not_exists(#key) OR (format_version = :version AND beat = :seen)";
        let call =
            self.put(me, seen + 1, ledger)?.condition_expression(condition).expression_attribute_names("#key", KEY);
        self.send(call.expression_attribute_values(":seen", number(seen))).await
    }

    /// Writes as the holder, leaving the lease to `next`. The same write may arrive twice, but not after a later one.
    pub async fn store(&self, me: &str, next: &str, beat: u64, ledger: Option<&Ledger>) -> Result<Option<Item>> {
        let condition = "format_version = :version AND holder = :me AND beat <= :beat";
        let call = self.put(next, beat, ledger)?.condition_expression(condition);
        self.send(call.expression_attribute_values(":me", text(me))).await
    }

    /// Needs no lease, and leaves the ledger alone.
    pub async fn halt(&self, reason: &str) -> Result<Option<Item>> {
        let call = self.update().update_expression("SET halt_reason = :reason ADD halts :one");
        let call =
            call.expression_attribute_values(":reason", text(reason)).expression_attribute_values(":one", number(1));
        self.send(call.condition_expression("format_version = :version")).await
    }

    /// A write whose condition cannot hold.
    pub async fn probe(&self) -> Result<()> {
        let call = self.update().update_expression("SET format_version = :version");
        self.send(call.condition_expression("attribute_exists(beat) AND attribute_not_exists(beat)")).await.map(drop)
    }

    fn put(&self, holder: &str, beat: u64, ledger: Option<&Ledger>) -> Result<UpdateItemFluentBuilder> {
        let ledger =
            serde_json::to_string(&ledger).map_err(|error| Error::new(ErrorKind::Unusable, error.to_string()))?;
        Ok(self
            .update()
            .update_expression("SET format_version = :version, holder = :holder, beat = :beat, ledger = :ledger")
            .expression_attribute_values(":holder", text(holder))
            .expression_attribute_values(":beat", number(beat))
            .expression_attribute_values(":ledger", text(&ledger)))
    }

    fn update(&self) -> UpdateItemFluentBuilder {
        let call = self.aws.dynamodb.update_item().table_name(&self.name).key(KEY, text(self.group.as_str()));
        call.expression_attribute_values(":version", number(FORMAT_VERSION)).return_values(ReturnValue::AllNew)
    }

    /// `None` if the condition did not hold.
    async fn send(&self, call: UpdateItemFluentBuilder) -> Result<Option<Item>> {
        match call.send().await.map_err(Error::from) {
            Ok(reply) => self.decode(&reply.attributes.unwrap_or_default()).map(Some),
            Err(error) if error.is("ConditionalCheckFailedException") => Ok(None),
            Err(error) => Err(self.explain(error)),
        }
    }

    fn decode(&self, attributes: &Attributes) -> Result<Item> {
        Item::read(attributes).map_err(|problem| {
            let message = format!("the item for `{}` in the table `{}` {problem}", self.group, self.name);
            Error::new(ErrorKind::Rejected, message).help("it is left as it is; use the plimsoll that wrote it")
        })
    }

    fn explain(&self, error: Error) -> Error {
        if error.kind != ErrorKind::Rejected {
            return error;
        }
        let message = format!("the table `{}` cannot be used: {error}", self.name);
        Error { message, ..error }
            .help(format!("it must exist in this region, with the string `{KEY}` as its only key"))
    }
}

fn text(text: &str) -> AttributeValue {
    AttributeValue::S(text.to_owned())
}

fn number(number: u64) -> AttributeValue {
    AttributeValue::N(number.to_string())
}

#[cfg(test)]
mod tests {
    use plimsoll_model::Time;
    use plimsoll_model::group::Process;
    use serde_json::{Value, json};

    use super::super::ledger::{Pending, Phase};
    use super::*;

    /// Tables in the field hold this. Never edit it: a change of format gets a new version.
    const LEDGER_1: &str = r#"{
        "phase": "holding", "cluster": "demo",
        "resting": {"LaunchTemplate": {"LaunchTemplateId": "lt-1", "Version": "$Latest"}},
        "suspended": ["AlarmNotification", "AZRebalance"],
        "timer": {"schedule_group": "default", "deadline": 1767571380},
        "steered_to": ["c5.large"],
        "pending": {"kind": "launch", "token": "plimsoll-1", "at": 1767571200,
                    "order": {"instance_type": "c5.large", "zone": "us-east-1a", "count": 2, "steer": true}},
        "bought": [{"instance": "i-2", "instance_type": "m5.large", "zone": "us-east-1b", "at": 1767571190}],
        "draining": {"i-1": "0a1b"}
    }"#;

    /// The same for the forms that the first lacks.
    const RAISE_1: &str = r#"{
        "phase": "returning", "cluster": "demo",
        "resting": {"MixedInstancesPolicy": {"LaunchTemplate": {"Overrides": [{"InstanceType": "m5.large"}]}}},
        "suspended": [], "timer": null, "steered_to": [], "bought": [], "draining": {},
        "pending": {"kind": "raise", "to": 7, "at": 1767571200,
                    "order": {"instance_type": "m5.large", "zone": "us-east-1a", "count": 2, "steer": false}}
    }"#;
    const TAKING_1: &str = r#"{
        "phase": "taking", "cluster": "demo", "resting": {"LaunchConfigurationName": "old"},
        "suspended": ["AZRebalance"], "timer": null, "steered_to": [], "pending": null, "bought": [], "draining": {}
    }"#;

    fn stored(version: u64, ledger: &str) -> Attributes {
        let all =
            [("format_version", number(version)), ("holder", text("a")), ("beat", number(9)), ("ledger", text(ledger))];
        all.map(|(name, value)| (name.to_owned(), value)).into()
    }

    #[test]
    fn version_1_is_read_and_written_as_it_was_released() {
        let item = Item::read(&stored(1, LEDGER_1)).unwrap();
        assert_eq!((item.holder.as_str(), item.beat, item.halts), ("a", 9, 0));
        let ledger = item.ledger.unwrap();
        assert_eq!(ledger.phase, Phase::Holding);
        assert_eq!(ledger.suspended, [Process::AlarmNotification, Process::AzRebalance].into());
        assert!(matches!(ledger.pending, Some(Pending::Launch { at: Time(1_767_571_200), .. })));
        for text in [LEDGER_1, RAISE_1, TAKING_1, "null"] {
            let ledger = Item::read(&stored(1, text)).unwrap().ledger;
            assert_eq!(json!(ledger), serde_json::from_str::<Value>(text).unwrap());
        }
    }

    #[test]
    fn a_newer_version_or_a_damaged_ledger_is_never_taken_for_an_empty_one() {
        assert!(Item::read(&stored(2, LEDGER_1)).unwrap_err().contains("format version 2"));
        assert!(Item::read(&stored(1, &LEDGER_1[..80])).unwrap_err().contains("damaged"));
        assert!(Item::read(&stored(1, "")).unwrap_err().contains("damaged"));
    }
}
