//! The versions of launch templates.

use std::collections::BTreeSet;

use plimsoll_cloud::ec2::{Template, TemplateId, TemplateVersion};
use plimsoll_model::TemplateName;
use plimsoll_model::group::LaunchTemplate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filters::{Fields, Filters};
use super::{images, page, paging, tags, templates, tokens};
use crate::Account;
use crate::api::fit::{fit, overlay};
use crate::api::{Refusal, Reply, Request, Topic, request};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ec2",
    operations: &[
        ("CreateLaunchTemplateVersion", |account, request| {
            tokens::once(account, request, "CreateLaunchTemplateVersion", create)
        }),
        ("DeleteLaunchTemplateVersions", delete),
        ("DescribeLaunchTemplateVersions", describe),
    ],
    observe: None,
};

/// By template id and version number.
const VERSIONS: Shelf<Accepted> = Shelf::named("ec2.template_versions");

#[derive(Serialize, Deserialize)]
struct Accepted {
    description: Option<String>,
    /// In seconds since 1970.
    created: i64,
    data: Value,
}

fn key(version: TemplateVersion) -> String {
    format!("{}/{}", templates::spelled(version.template), version.number)
}

/// What the model needs of a request's `LaunchTemplateData`.
pub(super) fn read(name: TemplateName, data: &Value) -> Result<LaunchTemplate, Refusal> {
    let given = data.as_object().into_iter().flatten().filter(|(_, value)| *value != "");
    let template: LaunchTemplate = request::read(&given.map(|(key, value)| (key, value.clone())).collect())?;
    tags::specified(&data["TagSpecifications"], "instance")?;
    let image = template.image_id.as_deref().and_then(images::resolve);
    let template = LaunchTemplate {
        launch_template_name: name,
        image_architecture: image.map(|image| image.architecture),
        // Every instance has a copy of this value, and the shelf has the whole request.
        unmodelled: Default::default(),
        ..template
    };
    plimsoll_input::read_boot(template, data["UserData"].as_str())
        .map_err(|error| Refusal::new("InvalidUserData.Malformed", error.message))
}

pub(super) fn keep(account: &mut Account, version: TemplateVersion, request: &Request, data: Value) {
    let description = request.text("VersionDescription").map(str::to_owned);
    let accepted = Accepted { description, created: account.today(), data };
    account.records.put(&VERSIONS, &key(version), &accepted);
}

pub(super) fn forget_all(account: &mut Account, template: TemplateId) {
    for number in 1..=account.cloud.template(template).map_or(0, Template::latest_version) {
        account.records.remove(&VERSIONS, &key(TemplateVersion { template, number }));
    }
}

/// A version's `LaunchTemplateData`.
pub(super) fn data(account: &Account, version: TemplateVersion) -> Value {
    accepted(account, version).data
}

fn accepted(account: &Account, version: TemplateVersion) -> Accepted {
    account.records.get(&VERSIONS, &key(version)).unwrap_or_else(|| {
        let model = account.cloud.template_data(version);
        let mut data = fit("ec2", "ResponseLaunchTemplateData", &model.unmodelled);
        overlay(&mut data, fit("ec2", "ResponseLaunchTemplateData", &**model));
        let created = account.cloud.template(version.template).map(|template| template.created);
        Accepted { description: None, created: account.date(created.unwrap_or_default()), data }
    })
}

pub(super) fn number(template: &Template, version: &str) -> Result<u32, Refusal> {
    template.version(version).ok_or_else(|| {
        let message = format!("Could not find the version {version} of the launch template {}.", template.name);
        Refusal::new("InvalidLaunchTemplateId.VersionNotFound", message)
    })
}

fn create(account: &mut Account, request: &Request) -> Reply {
    let (id, template) = templates::find_own(account, request)?;
    let source = request.text("SourceVersion").map(|version| number(template, version)).transpose()?;
    let source = source.map(|number| TemplateVersion { template: id, number });
    let mut whole = source.map_or_else(|| json!({}), |source| data(account, source));
    for (member, value) in request.0["LaunchTemplateData"].as_object().into_iter().flatten() {
        whole[member] = value.clone();
    }
    let mut model = read(template.name.clone(), &whole)?;
    // A stack's template has no user data to read again, and may know more of its image than the id tells.
    if let Some(source) = source.map(|source| account.cloud.template_data(source)) {
        if whole["UserData"].is_null() {
            model.agent = source.agent.clone();
        }
        if model.image_id == source.image_id {
            model.image_architecture = source.image_architecture;
        }
    }
    let version = TemplateVersion { template: id, number: account.cloud.create_launch_template_version(model)? };
    keep(account, version, request, whole);
    Ok(json!({"LaunchTemplateVersion": described(account, version, request)}))
}

fn delete(account: &mut Account, request: &Request) -> Reply {
    let (template, _) = templates::find_own(account, request)?;
    let parse = |text: &str| text.parse().map_err(|_| Refusal::Invalid(format!("'{text}' is not a version number")));
    let (mut deleted, mut kept) = (Vec::new(), Vec::new());
    for number in request.texts("Versions").map(parse).collect::<Result<BTreeSet<u32>, _>>()? {
        let version = TemplateVersion { template, number };
        let exists = account.cloud.template(template).is_some_and(|template| template.has_version(number));
        let mut item = templates::identity(account, template);
        item["VersionNumber"] = number.into();
        if let Err(error) = account.cloud.delete_launch_template_version(version) {
            let code = if exists { "unexpectedError" } else { "launchTemplateVersionDoesNotExist" };
            item["ResponseError"] = json!({"Code": code, "Message": error.violations.first().map(|it| &it.message)});
            kept.push(item);
        } else {
            account.records.remove(&VERSIONS, &key(version));
            deleted.push(item);
        }
    }
    Ok(
        json!({"SuccessfullyDeletedLaunchTemplateVersions": deleted, "UnsuccessfullyDeletedLaunchTemplateVersions": kept}),
    )
}

/// The versions that a request names: of one template, or else the latest or default one of every template.
fn asked(account: &Account, request: &Request) -> Result<BTreeSet<TemplateVersion>, Refusal> {
    let named = BTreeSet::from_iter(request.texts("Versions"));
    let is_for_all = request.text("LaunchTemplateId").or(request.text("LaunchTemplateName")).is_none()
        && !named.is_empty()
        && named.iter().all(|version| matches!(*version, "$Latest" | "$Default"));
    let templates = match is_for_all {
        true => account.cloud.launch_templates().collect(),
        false => vec![templates::find(account, request)?],
    };
    let bound = |member, open| {
        let wrong = |_| Refusal::Invalid(format!("{member} must be a version number"));
        request.text(member).map_or(Ok(open), str::parse).map_err(wrong)
    };
    let range = bound("MinVersion", 1)?..=bound("MaxVersion", u32::MAX)?;
    let mut versions = BTreeSet::new();
    for (id, template) in templates {
        let numbers: Vec<u32> = match named.is_empty() {
            true => (1..=template.latest_version()).filter(|&number| template.has_version(number)).collect(),
            false => named.iter().map(|version| number(template, version)).collect::<Result<_, _>>()?,
        };
        let numbers = numbers.into_iter().filter(|number| range.contains(number));
        versions.extend(numbers.map(|number| TemplateVersion { template: id, number }));
    }
    Ok(versions)
}

fn describe(account: &mut Account, request: &Request) -> Reply {
    const FIELDS: &Fields = &[
        ("create-time", "CreateTime"),
        ("ebs-optimized", "LaunchTemplateData.EbsOptimized"),
        ("http-endpoint", "LaunchTemplateData.MetadataOptions.HttpEndpoint"),
        ("http-tokens", "LaunchTemplateData.MetadataOptions.HttpTokens"),
        ("iam-instance-profile", "LaunchTemplateData.IamInstanceProfile.Arn"),
        ("image-id", "LaunchTemplateData.ImageId"),
        ("instance-type", "LaunchTemplateData.InstanceType"),
        ("is-default-version", "DefaultVersion"),
        ("kernel-id", "LaunchTemplateData.KernelId"),
        ("ram-disk-id", "LaunchTemplateData.RamDiskId"),
    ];
    let (account, versions) = (&*account, asked(account, request)?);
    let place = |version: &TemplateVersion| u64::from(version.template.0) << 32 | u64::from(version.number);
    page(request, "LaunchTemplateVersions", &paging(1..=200), &Filters::of(request, FIELDS)?, |before| {
        let newest_first = versions.into_iter().rev().filter(move |it| before.is_none_or(|before| place(it) < before));
        newest_first.map(|version| (place(&version), described(account, version, request)))
    })
}

fn described(account: &Account, version: TemplateVersion, request: &Request) -> Value {
    let Accepted { description, created, mut data } = accepted(account, version);
    if let Some(image) = data["ImageId"].as_str().and_then(images::resolve).filter(|_| request.flag("ResolveAlias")) {
        data["ImageId"] = image.id().into();
    }
    let is_default = account.cloud.template(version.template).is_some_and(|it| it.default_version == version.number);
    let mut described = json!({
        "VersionNumber": version.number, "VersionDescription": description, "DefaultVersion": is_default,
        "CreateTime": created, "CreatedBy": account.root_arn(), "LaunchTemplateData": data,
    });
    overlay(&mut described, templates::identity(account, version.template));
    described
}
