//! Launch templates.

use plimsoll_cloud::Id;
use plimsoll_cloud::ec2::{Template, TemplateId, TemplateVersion};
use plimsoll_model::TemplateName;
use serde_json::{Value, json};

use super::filters::{Fields, Filters, TAG_KEY};
use super::{id, index_of, is_well_formed, operator, page, paging, tags, tokens, versions};
use crate::Account;
use crate::api::fit::overlay;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ec2",
    operations: &[
        ("CreateLaunchTemplate", |account, request| tokens::once(account, request, "CreateLaunchTemplate", create)),
        ("DeleteLaunchTemplate", delete),
        ("DescribeLaunchTemplates", describe),
        ("ModifyLaunchTemplate", |account, request| tokens::once(account, request, "ModifyLaunchTemplate", modify)),
    ],
    observe: None,
};

pub fn name_of(account: &Account, id: &str) -> Option<TemplateName> {
    with_id(account, id).ok().map(|(_, template)| template.name.clone())
}

/// What the model calls the template with this id, which may have been deleted.
pub fn key_of(account: &Account, id: &str) -> Option<TemplateName> {
    let id = TemplateId::from_index(index_of("lt", id)?);
    Some(account.cloud.template(id)?.key(id))
}

pub fn id_of(account: &Account, name: &str) -> Option<String> {
    account.cloud.template_id(name).map(spelled)
}

/// The members by which a reply names a template.
pub fn identity(account: &Account, id: TemplateId) -> Value {
    json!({"LaunchTemplateId": spelled(id), "LaunchTemplateName": account.cloud.template(id).map(|it| &it.name)})
}

pub(super) fn spelled(template: TemplateId) -> String {
    id("lt", template.index())
}

pub(super) fn with_id<'a>(account: &'a Account, id: &str) -> Result<(TemplateId, &'a Template), Refusal> {
    if !is_well_formed("lt", id) {
        let message = format!("The launch template ID '{id}' is malformed. It has the form lt-xxxxxxxxxxxxxxxxx.");
        return Err(Refusal::new("InvalidLaunchTemplateId.Malformed", message));
    }
    existing(account, index_of("lt", id).map(TemplateId::from_index)).ok_or_else(|| {
        let message = format!("The specified launch template, with template ID {id}, does not exist.");
        Refusal::new("InvalidLaunchTemplateId.NotFound", message)
    })
}

fn with_name<'a>(account: &'a Account, name: &str) -> Result<(TemplateId, &'a Template), Refusal> {
    existing(account, account.cloud.template_id(name)).ok_or_else(|| {
        let message = format!("The specified launch template, with template name {name}, does not exist.");
        Refusal::new("InvalidLaunchTemplateName.NotFoundException", message)
    })
}

fn existing(account: &Account, id: Option<TemplateId>) -> Option<(TemplateId, &Template)> {
    id.zip(account.cloud.template(id?).filter(|template| !template.is_deleted))
}

/// The template that a request names or gives the id of.
pub(super) fn find<'a>(account: &'a Account, request: &Request) -> Result<(TemplateId, &'a Template), Refusal> {
    const CHOICE: &str = "either a launch template ID or a launch template name";
    match (request.text("LaunchTemplateId"), request.text("LaunchTemplateName")) {
        (Some(id), None) => with_id(account, id),
        (None, Some(name)) => with_name(account, name),
        (None, None) => Err(Refusal::new("MissingParameter", format!("The request must contain {CHOICE}."))),
        _ => Err(Refusal::new("InvalidParameterCombination", format!("Give {CHOICE}, but not both."))),
    }
}

/// Like [`find`], for a call that may not touch a template of ECS's.
pub(super) fn find_own<'a>(account: &'a Account, request: &Request) -> Result<(TemplateId, &'a Template), Refusal> {
    let (id, template) = find(account, request)?;
    if template.is_managed() {
        let message = format!("The launch template {} is managed by ECS. Change its capacity provider.", template.name);
        return Err(Refusal::new("OperationNotPermitted", message));
    }
    Ok((id, template))
}

fn check_name(account: &Account, name: &str) -> Result<(), Refusal> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "().-/_".contains(letter);
    if !(3..=128).contains(&name.len()) || !name.chars().all(is_allowed) {
        let message = "A launch template name has 3 to 128 letters, digits and characters from ( ) . - / _";
        return Err(Refusal::new("InvalidLaunchTemplateName.MalformedException", message));
    }
    let taken =
        || Refusal::new("InvalidLaunchTemplateName.AlreadyExistsException", "Launch template name already in use.");
    account.cloud.template_id(name).map_or(Ok(()), |_| Err(taken()))
}

fn create(account: &mut Account, request: &Request) -> Reply {
    let name = request.name("LaunchTemplateName");
    check_name(account, name)?;
    let mut types = request.items("TagSpecifications").iter().map(|specification| &specification["ResourceType"]);
    if let Some(other) = types.find(|kind| *kind != "launch-template") {
        let other = other.as_str().unwrap_or_default();
        return Err(Refusal::Invalid(format!("'{other}' is not a valid taggable resource type for this operation.")));
    }
    let tags = tags::specified(&request.0["TagSpecifications"], "launch-template")?;
    let data = &request.0["LaunchTemplateData"];
    let template = account.cloud.create_launch_template(versions::read(name.into(), data)?)?;
    versions::keep(account, TemplateVersion { template, number: 1 }, request, data.clone());
    tags::set(account, &spelled(template), &tags);
    Ok(json!({"LaunchTemplate": described(account, template)}))
}

fn modify(account: &mut Account, request: &Request) -> Reply {
    let (id, template) = find_own(account, request)?;
    if let Some(version) = request.text("DefaultVersion") {
        versions::number(template, version)?;
        let name = template.name.clone();
        account.cloud.modify_launch_template(&name, version)?;
    }
    Ok(json!({"LaunchTemplate": described(account, id)}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (id, _) = find_own(account, request)?;
    let reply = json!({"LaunchTemplate": described(account, id)});
    account.cloud.delete_launch_template(id);
    versions::forget_all(account, id);
    tags::set(account, &spelled(id), &tags::Tags::new());
    tokens::forget(account, &spelled(id));
    Ok(reply)
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    const FIELDS: &Fields = &[("create-time", "CreateTime"), ("launch-template-name", "LaunchTemplateName"), TAG_KEY];
    let account = &*account;
    let by_id = request.texts("LaunchTemplateIds").map(|id| with_id(account, id));
    let by_name = request.texts("LaunchTemplateNames").map(|name| with_name(account, name));
    let mut ids = by_id.chain(by_name).map(|found| Ok(found?.0)).collect::<Result<Vec<_>, Refusal>>()?;
    if ids.is_empty() {
        ids.extend(account.cloud.launch_templates().map(|(id, _)| id));
    }
    ids.sort();
    ids.dedup();
    page(request, "LaunchTemplates", &paging(1..=200), &Filters::of(request, FIELDS)?, |after| {
        ids.into_iter().filter(move |id| Some(id.0) > after).filter_map(|id| Some((id.0, described(account, id)?)))
    })
}

fn described(account: &Account, id: TemplateId) -> Option<Value> {
    let template = account.cloud.template(id)?;
    let mut described = json!({
        "CreateTime": account.date(template.created), "CreatedBy": account.root_arn(),
        "DefaultVersionNumber": template.default_version, "LatestVersionNumber": template.latest_version(),
        "Operator": operator(template.is_managed()), "Tags": tags::described(account, &spelled(id)),
    });
    overlay(&mut described, identity(account, id));
    Some(described)
}
