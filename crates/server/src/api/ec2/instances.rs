//! The instances that groups and Managed Instances providers have launched.

use std::collections::BTreeSet;
use std::ops::Bound;

use plimsoll_cloud::ec2::{self, Ending, Instance, InstanceId, InstanceState};
use plimsoll_cloud::{Event, Id, autoscaling, ecs};
use plimsoll_model::{ACCOUNT_ID, Purchase, Seconds, Time};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filters::{Fields, Filters, TAG_KEY};
use super::tags::{self, Tags};
use super::{images, index_of, is_well_formed, network, operator, paging, templates, versions};
use crate::Account;
use crate::api::autoscaling::settings::subnet_in;
use crate::api::{Refusal, Reply, Request, Topic};
use crate::records::Shelf;

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ec2",
    operations: &[("DescribeInstances", describe_instances), ("TerminateInstances", terminate_instances)],
    observe: Some(observe),
};

/// How long a terminated instance can still be described.
const AFTERLIFE: Seconds = Seconds::HOUR;

/// The instances that can be described, by id.
const LAUNCHES: Shelf<Launch> = Shelf::named("ec2.instances");
/// The terminated ones among them, in the order of their ends.
const ENDED: Shelf<InstanceId> = Shelf::named("ec2.terminated_instances");

/// What was settled at an instance's launch, whatever has become of its group and template since.
#[derive(Serialize, Deserialize)]
struct Launch {
    subnet: Option<String>,
    vpc: Option<String>,
    image: Option<String>,
    key_name: Option<String>,
    profile_arn: Option<String>,
    security_groups: Vec<String>,
}

const FIELDS: &Fields = &[
    ("architecture", "Architecture"),
    ("availability-zone", "Placement.AvailabilityZone"),
    ("availability-zone-id", "Placement.AvailabilityZoneId"),
    ("iam-instance-profile.arn", "IamInstanceProfile.Arn"),
    ("image-id", "ImageId"),
    ("instance-id", "InstanceId"),
    ("instance-lifecycle", "InstanceLifecycle"),
    ("instance-state-code", "State.Code"),
    ("instance-state-name", "State.Name"),
    ("instance-type", "InstanceType"),
    ("instance.group-id", "SecurityGroups.GroupId"),
    ("key-name", "KeyName"),
    ("launch-time", "LaunchTime"),
    ("operator.managed", "Operator.Managed"),
    ("operator.principal", "Operator.Principal"),
    ("platform-details", "PlatformDetails"),
    ("state-reason-code", "StateReason.Code"),
    ("subnet-id", "SubnetId"),
    ("tenancy", "Placement.Tenancy"),
    ("virtualization-type", "VirtualizationType"),
    ("vpc-id", "VpcId"),
    TAG_KEY,
];

fn observe(account: &mut Account, time: Time, event: &Event) {
    match event {
        Event::AutoScaling(autoscaling::Event::InstanceLaunched { instance, .. }) => note_launch(account, *instance),
        Event::Ecs(ecs::Event::ManagedInstanceLaunched(launched)) => note_launch(account, launched.instance),
        Event::Ec2(ec2::Event::InstanceTerminated { instance, .. }) => {
            account.records.put(&ENDED, &format!("{:020}/{instance}", time.0), instance);
            forget_vanished(account);
        }
        _ => {}
    }
}

fn note_launch(account: &mut Account, id: InstanceId) {
    let key = id.to_string();
    // An instance that leaves a warm pool is launched into its group, but is not new to EC2.
    let Some(instance) = account.cloud.instance(id).filter(|_| account.records.get(&LAUNCHES, &key).is_none()) else {
        return;
    };
    let data = versions::data(account, instance.template_version);
    let (launch, tags) = (launch_of(account, id, instance, &data), first_tags(account, id, instance, &data));
    account.records.put(&LAUNCHES, &key, &launch);
    tags::set(account, &key, &tags);
}

fn launch_of(account: &Account, id: InstanceId, instance: &Instance, data: &Value) -> Launch {
    let provider = account.cloud.managed_instance(id).and_then(|managed| account.cloud.provider(managed.provider));
    let managed = provider.and_then(|it| it.spec.managed_instances_provider.as_ref());
    let managed = managed.map(|settings| &settings.instance_launch_template);
    let group = instance.group.and_then(|group| account.cloud.group(group));
    let subnets = (group.and_then(|group| subnet_in(account, group, &instance.zone)).into_iter())
        .chain(managed.into_iter().flat_map(|template| template.network_configuration.subnets.clone()))
        .chain(network::default_subnets(account, std::slice::from_ref(&instance.zone)));
    let mut subnets = subnets.filter_map(|id| Some((network::subnet(account, &id)?, id)));
    let (vpc, subnet) = subnets.find(|(subnet, _)| subnet.zone == instance.zone).map(|(it, id)| (it.vpc, id)).unzip();

    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
    let profile = &data["IamInstanceProfile"];
    let partition = account.cloud.catalog().region().partition();
    let named =
        text(&profile["Name"]).map(|name| format!("arn:{partition}:iam::{}:instance-profile/{name}", ACCOUNT_ID));
    let groups = [&data["SecurityGroupIds"], &data["NetworkInterfaces"][0]["Groups"]];
    let groups = groups.into_iter().filter_map(Value::as_array).flatten().filter_map(text);
    Launch {
        subnet,
        vpc,
        image: text(&data["ImageId"]).map(|given| images::resolve(&given).map_or(given, images::Image::id)),
        key_name: text(&data["KeyName"]),
        profile_arn: managed.map(|it| it.ec2_instance_profile_arn.clone()).or(text(&profile["Arn"])).or(named),
        security_groups: managed
            .map_or_else(|| groups.collect(), |it| it.network_configuration.security_groups.clone()),
    }
}

/// Where its template and its group have the same key, the group's value counts.
fn first_tags(account: &Account, id: InstanceId, instance: &Instance, data: &Value) -> Tags {
    let mut tags = tags::specified(&data["TagSpecifications"], "instance").unwrap_or_default();
    let version = instance.template_version;
    tags.insert("aws:ec2launchtemplate:id".to_owned(), templates::spelled(version.template));
    tags.insert("aws:ec2launchtemplate:version".to_owned(), version.number.to_string());
    if let Some(group) = instance.group.and_then(|group| account.cloud.group(group)) {
        let propagated = group.spec.tags.iter().filter(|tag| tag.propagate_at_launch);
        tags.extend(propagated.map(|tag| (tag.key.clone(), tag.value.clone())));
        tags.insert("aws:autoscaling:groupName".to_owned(), group.name().to_string());
    }
    tags.extend(account.cloud.managed_instance(id).into_iter().flat_map(|managed| managed.tags.0.clone()));
    tags
}

fn has_vanished(account: &Account, id: InstanceId) -> bool {
    account.cloud.instance(id).is_none_or(|it| it.terminated.is_some_and(|end| end + AFTERLIFE <= account.cloud.now()))
}

fn forget_vanished(account: &mut Account) {
    let vanished = account.records.under(&ENDED, "").take_while(|(_, id)| has_vanished(account, *id));
    for (key, id) in Vec::from_iter(vanished.map(|(key, id)| (key.to_owned(), id.to_string()))) {
        account.records.remove(&ENDED, &key);
        account.records.remove(&LAUNCHES, &id);
        tags::set(account, &id, &Tags::new());
    }
}

pub(super) fn find(account: &Account, id: &str) -> Result<InstanceId, Refusal> {
    if !is_well_formed("i", id) {
        return Err(Refusal::new("InvalidInstanceID.Malformed", format!("Invalid id: \"{id}\"")));
    }
    let found = index_of("i", id).map(InstanceId::from_index).filter(|&id| !has_vanished(account, id));
    found.ok_or_else(|| Refusal::new("InvalidInstanceID.NotFound", format!("The instance ID '{id}' does not exist")))
}

fn find_all(account: &Account, request: &Request) -> Result<BTreeSet<InstanceId>, Refusal> {
    request.texts("InstanceIds").map(|id| find(account, id)).collect()
}

fn describe_instances(account: &mut Account, request: &Request) -> Reply {
    let (filters, named) = (Filters::of(request, FIELDS)?, find_all(account, request)?);
    if !named.is_empty() && request.number("MaxResults").is_some() {
        let message = "The parameter instancesSet cannot be used with the parameter maxResults";
        return Err(Refusal::new("InvalidParameterCombination", message));
    }
    let mut paging = paging(5..=1000);
    if request.number("MaxResults").is_none() {
        (paging.sizes, paging.default_size) = (0..=usize::MAX, usize::MAX);
    }
    let filtered = filters.only("InstanceId").map(|ids| ids.iter().filter_map(|id| find(account, id).ok()).collect());
    let chosen = Some(named).filter(|named| !named.is_empty()).or(filtered);
    let page = paging.page(request, |after| {
        launches(account, chosen, after).filter(|(id, _)| !has_vanished(account, *id)).filter_map(|(id, launch)| {
            let instance = described(account, id, launch).filter(|instance| filters.pass(instance))?;
            let mut reservation =
                json!({"ReservationId": super::id("r", id.index()), "OwnerId": ACCOUNT_ID, "Groups": []});
            reservation["Instances"] = vec![instance].into();
            Some((id, reservation))
        })
    })?;
    forget_vanished(account);
    let mut reply = json!({"NextToken": page.next_token});
    reply["Reservations"] = page.items.into();
    Ok(reply)
}

/// Those of `chosen`, or else of all instances, that follow `after`.
fn launches(
    account: &Account,
    chosen: Option<BTreeSet<InstanceId>>,
    after: Option<InstanceId>,
) -> Box<dyn Iterator<Item = (InstanceId, Launch)> + '_> {
    if let Some(chosen) = chosen {
        let ids = chosen.into_iter().filter(move |id| Some(*id) > after);
        return Box::new(ids.filter_map(|id| Some((id, account.records.get(&LAUNCHES, &id.to_string())?))));
    }
    let after = after.map(|id| id.to_string()).unwrap_or_default();
    let launches = account.records.between(&LAUNCHES, Bound::Excluded(&after), Bound::Unbounded);
    Box::new(launches.filter_map(|(id, launch)| Some((id.parse().ok()?, launch))))
}

fn terminate_instances(account: &mut Account, request: &Request) -> Reply {
    let ids = find_all(account, request)?;
    let state_of = |account: &Account, id| account.cloud.instance(id).map(|instance| state(instance.state));
    let before = Vec::from_iter(ids.iter().map(|&id| (id, state_of(account, id))));
    account.cloud.terminate_instances(&Vec::from_iter(ids))?;
    let change =
        |(id, before)| json!({"InstanceId": id, "PreviousState": before, "CurrentState": state_of(account, id)});
    Ok(json!({"TerminatingInstances": Value::from_iter(before.into_iter().map(change))}))
}

fn state(state: InstanceState) -> Value {
    let code = match state {
        InstanceState::Pending => 0,
        InstanceState::Running => 16,
        InstanceState::Terminated => 48,
        InstanceState::Stopped => 80,
    };
    json!({"Code": code, "Name": state})
}

fn reason(ending: Ending) -> Value {
    let (code, words) = match ending {
        Ending::Requested | Ending::Terminated => ("Client.UserInitiatedShutdown", "User initiated shutdown"),
        Ending::Interrupted => ("Server.SpotInstanceTermination", "Spot instance termination"),
        Ending::Failed => ("Server.InternalError", "An internal error ended the instance"),
    };
    json!({"Code": code, "Message": format!("{code}: {words}")})
}

fn described(account: &Account, id: InstanceId, launch: Launch) -> Option<Value> {
    let instance = account.cloud.instance(id)?;
    let (subnet, vpc) = if instance.terminated.is_none() { (launch.subnet, launch.vpc) } else { (None, None) };
    let operator = operator(account.cloud.managed_instance(id).is_some());
    Some(json!({
        "InstanceId": id, "InstanceType": instance.instance_type, "ImageId": launch.image,
        "Architecture": account.cloud.catalog().get(instance.instance_type.as_str()).map(|kind| kind.architecture),
        "State": state(instance.state), "StateReason": instance.ending.map(reason),
        "LaunchTime": account.date(instance.launched), "AmiLaunchIndex": 0,
        "InstanceLifecycle": (instance.purchase == Purchase::Spot).then_some("spot"),
        "Placement": {
            "AvailabilityZone": instance.zone, "AvailabilityZoneId": network::zone_id(account, &instance.zone),
            "Tenancy": "default",
        },
        "SubnetId": subnet, "VpcId": vpc, "KeyName": launch.key_name,
        "SecurityGroups": Value::from_iter(launch.security_groups.iter().map(|group| json!({"GroupId": group}))),
        "IamInstanceProfile": launch.profile_arn.map(|arn| json!({"Arn": arn})),
        "Operator": operator, "PlatformDetails": "Linux/UNIX", "VirtualizationType": "hvm", "RootDeviceType": "ebs",
        "Tags": tags::described(account, &id.to_string()),
    }))
}
