//! Stand-ins for the images that AWS publishes for ECS, named as the real ones are. Their ids and versions are made up.

use plimsoll_model::Architecture::{self, Arm64, X86_64};
use serde_json::{Value, json};

use super::filters::{Fields, Filters, TAG_KEY};
use super::{check_all, is_asked, is_well_formed, numbered, page, paging, tags};
use crate::Account;
use crate::api::{Refusal, Reply, Request, Topic};

pub(in crate::api) const TOPIC: Topic = Topic {
    service: "ec2",
    operations: &[("DescribeImages", |account, request| listed(account, request))],
    observe: None,
};

pub const PUBLISHED: jiff::Timestamp = jiff::Timestamp::constant(1_767_225_600, 0);

pub struct Image {
    /// Makes its id, which stored templates hold: never to be changed.
    number: u32,
    pub system: System,
    /// What tells its parameters' path from those of the system's other images.
    variant: &'static str,
    /// What does so in its name.
    label: &'static str,
    pub architecture: Architecture,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum System {
    AmazonLinux2023,
    AmazonLinux2,
    Bottlerocket,
}

static IMAGES: [Image; 23] = {
    use System::{AmazonLinux2, AmazonLinux2023, Bottlerocket};
    const fn image(number: u32, system: System, variant: &'static str, label: &'static str, on: Architecture) -> Image {
        Image { number, system, variant, label, architecture: on }
    }
    [
        image(1, AmazonLinux2023, "", "", X86_64),
        image(2, AmazonLinux2023, "/arm64", "", Arm64),
        image(3, AmazonLinux2023, "/gpu", "-gpu", X86_64),
        image(4, AmazonLinux2023, "/neuron", "-neuron", X86_64),
        image(5, AmazonLinux2, "", "", X86_64),
        image(6, AmazonLinux2, "/arm64", "", Arm64),
        image(7, AmazonLinux2, "/gpu", "-gpu", X86_64),
        image(8, AmazonLinux2, "/inf", "-inf", X86_64),
        image(9, AmazonLinux2, "/kernel-5.10", "-kernel-5.10", X86_64),
        image(10, AmazonLinux2, "/kernel-5.10/arm64", "-kernel-5.10", Arm64),
        image(11, AmazonLinux2, "/kernel-5.10/gpu", "-kernel-5.10-gpu", X86_64),
        image(12, Bottlerocket, "1", "1", X86_64),
        image(13, Bottlerocket, "1", "1", Arm64),
        image(14, Bottlerocket, "1-nvidia", "1-nvidia", X86_64),
        image(15, Bottlerocket, "1-nvidia", "1-nvidia", Arm64),
        image(16, Bottlerocket, "2", "2", X86_64),
        image(17, Bottlerocket, "2", "2", Arm64),
        image(18, Bottlerocket, "2-nvidia", "2-nvidia", X86_64),
        image(19, Bottlerocket, "2-nvidia", "2-nvidia", Arm64),
        image(20, Bottlerocket, "3", "3", X86_64),
        image(21, Bottlerocket, "3", "3", Arm64),
        image(22, Bottlerocket, "3-nvidia", "3-nvidia", X86_64),
        image(23, Bottlerocket, "3-nvidia", "3-nvidia", Arm64),
    ]
};

impl Image {
    pub fn id(&self) -> String {
        format!("ami-0ec5{:013x}", self.number)
    }

    pub fn name(&self) -> String {
        let Self { label, architecture, .. } = self;
        match self.system {
            System::AmazonLinux2023 => {
                let ending = if *label == "-gpu" { "-ebs" } else { "" };
                format!("al2023-ami-ecs{label}-hvm-2023.0.20260101-kernel-6.1-{architecture}{ending}")
            }
            System::AmazonLinux2 => format!("amzn2-ami-ecs{label}-hvm-2.0.20260101-{architecture}-ebs"),
            System::Bottlerocket => {
                let processor = if *architecture == Arm64 { "aarch64" } else { "x86_64" };
                format!("bottlerocket-aws-ecs-{label}-{processor}-v1.0.0-00000000")
            }
        }
    }

    /// The path under which SSM has its parameters.
    fn path(&self) -> String {
        let Self { variant, architecture, .. } = self;
        match self.system {
            System::AmazonLinux2023 => format!("/aws/service/ecs/optimized-ami/amazon-linux-2023{variant}/recommended"),
            System::AmazonLinux2 => format!("/aws/service/ecs/optimized-ami/amazon-linux-2{variant}/recommended"),
            System::Bottlerocket => format!("/aws/service/bottlerocket/aws-ecs-{variant}/{architecture}/latest"),
        }
    }

    fn owner(&self) -> &'static str {
        if self.system == System::Bottlerocket { "092701018921" } else { "591542846629" }
    }
}

pub fn with_id(id: &str) -> Option<&'static Image> {
    IMAGES.iter().find(|image| image.id() == id)
}

pub fn at_path(path: &str) -> Option<&'static Image> {
    IMAGES.iter().find(|image| image.path() == path)
}

/// The image that a launch template means by an id, or by `resolve:ssm:` and a parameter.
pub(super) fn resolve(reference: &str) -> Option<&'static Image> {
    with_id(reference).or_else(|| at_path(reference.strip_prefix("resolve:ssm:")?.strip_suffix("/image_id")?))
}

pub(super) fn missing(id: &str) -> Refusal {
    match is_well_formed("ami", id) {
        true => Refusal::new("InvalidAMIID.NotFound", format!("The image id '[{id}]' does not exist")),
        false => Refusal::new("InvalidAMIID.Malformed", format!("Invalid id: \"{id}\" (expecting \"ami-...\")")),
    }
}

pub(super) fn listed(account: &Account, request: &Request) -> Reply {
    const FIELDS: &Fields = &[
        ("architecture", "Architecture"),
        ("block-device-mapping.device-name", "BlockDeviceMappings.DeviceName"),
        ("block-device-mapping.volume-size", "BlockDeviceMappings.Ebs.VolumeSize"),
        ("creation-date", "CreationDate"),
        ("ena-support", "EnaSupport"),
        ("hypervisor", "Hypervisor"),
        ("image-id", "ImageId"),
        ("image-type", "ImageType"),
        ("is-public", "Public"),
        ("name", "Name"),
        ("owner-alias", "ImageOwnerAlias"),
        ("owner-id", "OwnerId"),
        ("platform", "Platform"),
        ("root-device-name", "RootDeviceName"),
        ("root-device-type", "RootDeviceType"),
        ("state", "State"),
        ("virtualization-type", "VirtualizationType"),
        TAG_KEY,
    ];
    check_all(request, "ImageIds", |id| with_id(id).is_some(), missing)?;
    let is_wanted = |image: &Image| {
        is_asked(request, "ImageIds", &image.id())
            && is_asked(request, "ExecutableUsers", "all")
            && (is_asked(request, "Owners", "amazon") || is_asked(request, "Owners", image.owner()))
    };
    page(request, "Images", &paging(5..=1000), &Filters::of(request, FIELDS)?, |after| {
        let wanted = numbered(&IMAGES, after).filter(|(_, image)| is_wanted(image));
        wanted.map(|(place, image)| (place, described(account, image)))
    })
}

fn described(account: &Account, image: &Image) -> Value {
    let volume = |device: &str, gib: u32| json!({"DeviceName": device, "Ebs": {"VolumeSize": gib, "DeleteOnTermination": true, "Encrypted": false}});
    let volumes = match image.system {
        System::Bottlerocket => vec![volume("/dev/xvda", 2), volume("/dev/xvdb", 20)],
        System::AmazonLinux2023 | System::AmazonLinux2 => vec![volume("/dev/xvda", 30)],
    };
    json!({
        "ImageId": image.id(), "Name": image.name(), "ImageLocation": format!("amazon/{}", image.name()),
        "OwnerId": image.owner(), "ImageOwnerAlias": "amazon", "Public": true, "State": "available",
        "CreationDate": format!("{PUBLISHED:.3}"), "Architecture": image.architecture, "ImageType": "machine",
        "PlatformDetails": "Linux/UNIX", "UsageOperation": "RunInstances", "EnaSupport": true, "Hypervisor": "xen",
        "VirtualizationType": "hvm", "RootDeviceName": "/dev/xvda", "RootDeviceType": "ebs",
        "BlockDeviceMappings": volumes, "Tags": tags::described(account, &image.id()),
    })
}
