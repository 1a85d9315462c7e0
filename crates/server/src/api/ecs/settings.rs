//! Account settings. The caller is the account's root, whose settings are the defaults of every other principal.

use plimsoll_model::ecs::AccountSetting;
use serde_json::{Value, json};

use crate::Account;
use crate::api::paging::Paging;
use crate::api::refusal::refuse_if_any;
use crate::api::{Refusal, Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ecs",
    operations: &[
        ("DeleteAccountSetting", delete),
        ("ListAccountSettings", list),
        ("PutAccountSetting", put),
        ("PutAccountSettingDefault", put),
    ],
    observe: None,
};

/// By `NAME/PRINCIPAL`.
const VALUES: Shelf<String> = Shelf::named("ecs.account_settings");
const PAGING: Paging = super::paging(10);
const ENABLED: &str = "enabled";

/// What a setting is for the caller.
pub(super) fn in_effect(account: &Account, setting: &AccountSetting) -> String {
    own_value(account, setting, &account.root_arn()).unwrap_or_else(|| setting.values[0].to_owned())
}

fn own_value(account: &Account, setting: &AccountSetting, principal: &str) -> Option<String> {
    let is_from_stack = || {
        (setting.name == AccountSetting::TRUNKING.name && principal == account.root_arn())
            && (account.cloud.has_trunking() && trunking_values(account).next().is_none())
    };
    account.records.get(&VALUES, &key(setting, principal)).or_else(|| is_from_stack().then(|| ENABLED.to_owned()))
}

fn trunking_values(account: &Account) -> impl Iterator<Item = String> {
    account.records.under(&VALUES, &key(&AccountSetting::TRUNKING, "")).map(|(_, value)| value)
}

fn key(setting: &AccountSetting, principal: &str) -> String {
    format!("{}/{principal}", setting.name)
}

fn principal(account: &Account, request: &Request) -> String {
    request.text("principalArn").map_or_else(|| account.root_arn(), str::to_owned)
}

fn named(request: &Request) -> Result<&'static AccountSetting, Refusal> {
    let setting = AccountSetting::ALL.iter().find(|setting| setting.name == request.name("name"));
    setting.ok_or_else(|| Refusal::Invalid("The name of the setting is missing.".into()))
}

fn describe(setting: &AccountSetting, value: &str, principal: &str) -> Value {
    let kind = if setting.name == "guardDutyActivate" { "aws_managed" } else { "user" };
    json!({"name": setting.name, "value": value, "principalArn": principal, "type": kind})
}

fn put(account: &mut Account, request: &Request) -> Reply {
    let (setting, value, principal) = (named(request)?, request.name("value"), principal(account, request));
    refuse_if_any(setting.validate(value))?;
    store(account, setting, &principal, Some(value));
    Ok(json!({"setting": describe(setting, value, &principal)}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (setting, principal) = (named(request)?, principal(account, request));
    let value = own_value(account, setting, &principal).unwrap_or_else(|| in_effect(account, setting));
    store(account, setting, &principal, None);
    Ok(json!({"setting": describe(setting, &value, &principal)}))
}

fn store(account: &mut Account, setting: &AccountSetting, principal: &str, value: Option<&str>) {
    // What a stack has set has no record until now.
    let root = account.root_arn();
    if let Some(inherited) = own_value(account, setting, &root) {
        account.records.put(&VALUES, &key(setting, &root), &inherited);
    }
    match value {
        Some(value) => account.records.put(&VALUES, &key(setting, principal), &value.to_owned()),
        None => drop(account.records.remove(&VALUES, &key(setting, principal))),
    }
    if setting.name == AccountSetting::TRUNKING.name {
        // Instances have no roles here, so any principal may be theirs.
        let is_enabled = trunking_values(account).any(|value| value == ENABLED);
        account.cloud.put_trunking_setting(is_enabled);
    }
}

fn list(account: &mut Account, request: &Request) -> Reply {
    let principal = principal(account, request);
    let passes = |member, value: &str| request.text(member).is_none_or(|wanted| wanted == value);
    let item = |setting: &AccountSetting| {
        let inherited = || request.flag("effectiveSettings").then(|| in_effect(account, setting));
        let value = own_value(account, setting, &principal).or_else(inherited)?;
        (passes("name", setting.name) && passes("value", &value)).then(|| describe(setting, &value, &principal))
    };
    let page = PAGING.page(request, |after: Option<usize>| {
        let rest = AccountSetting::ALL.iter().enumerate().filter(move |&(index, _)| Some(index) > after);
        rest.filter_map(|(index, setting)| Some((index, item(setting)?)))
    })?;
    Ok(super::paged(json!({"settings": page.items}), page.next_token))
}
