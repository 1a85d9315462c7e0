//! The services, and the shapes of their operations.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::Protocol;

pub struct Service {
    /// As in a signature's scope and in an IAM action.
    pub name: &'static str,
    /// What its operations begin with in `X-Amz-Target` and in CBOR's paths.
    pub(crate) target: Option<&'static str>,
    /// The `Version` of its Query requests.
    pub(crate) version: Option<&'static str>,
    pub(crate) protocols: &'static [Protocol],
    source: &'static str,
    /// Parsed on first use, since most clients call few of the services.
    model: OnceLock<Model>,
}

macro_rules! services {
    ($($name:literal, $file:literal, $target:expr, $version:expr, [$($protocol:ident),+];)*) => {
        [$(Service {
            name: $name,
            target: $target,
            version: $version,
            protocols: &[$(Protocol::$protocol),+],
            source: include_str!(concat!("../shapes/", $file, ".json")),
            model: OnceLock::new(),
        }),*]
    };
}

static SERVICES: [Service; 8] = services! {
    "ecs", "ecs", Some("AmazonEC2ContainerServiceV20141113"), None, [Json11];
    "autoscaling", "autoscaling", None, Some("2011-01-01"), [Query];
    "application-autoscaling", "application-autoscaling", Some("AnyScaleFrontendService"), None, [Json11];
    "ec2", "ec2", None, Some("2016-11-15"), [Ec2Query];
    "monitoring", "cloudwatch", Some("GraniteServiceVersion20100801"), Some("2010-08-01"), [Cbor, Json10, Query];
    "scheduler", "scheduler", None, None, [Rest];
    "ssm", "ssm", Some("AmazonSSM"), None, [Json11];
    "sts", "sts", None, Some("2011-06-15"), [Query];
};

#[derive(Deserialize)]
pub(crate) struct Model {
    pub namespace: &'static str,
    operations: BTreeMap<&'static str, Signature>,
    pub errors: BTreeMap<&'static str, DeclaredError>,
    shapes: FxHashMap<&'static str, Shape>,
}

#[derive(Deserialize)]
struct Signature {
    input: Option<&'static str>,
    output: Option<&'static str>,
    route: Option<(&'static str, &'static str)>,
}

#[derive(Deserialize)]
pub(crate) struct DeclaredError {
    pub shape: &'static str,
    pub status: u16,
}

/// A shape refers to others by the names that [`Service::shape`] takes.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    Boolean,
    Integer,
    Double,
    String,
    Timestamp,
    /// Any JSON.
    Document,
    Enum(Vec<&'static str>),
    List {
        item: &'static str,
        /// What XML and the Query protocol call each item.
        tag: &'static str,
    },
    Map(&'static str),
    Structure(Vec<Member>),
}

#[derive(Debug, Deserialize)]
pub struct Member {
    pub name: &'static str,
    pub shape: &'static str,
    #[serde(default)]
    pub(crate) required: bool,
    tag: Option<&'static str>,
    key: Option<&'static str>,
}

impl Member {
    /// Its name in XML.
    pub(crate) fn tag(&self) -> &'static str {
        self.tag.unwrap_or(self.name)
    }

    /// Its name in a Query request.
    pub(crate) fn key(&self) -> &'static str {
        self.key.unwrap_or(self.name)
    }
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub service: &'static Service,
    pub name: &'static str,
    pub input: &'static Shape,
    pub output: &'static Shape,
    /// In a REST API, its method and the pattern of its path.
    pub(crate) route: Option<(&'static str, &'static str)>,
}

impl Operation {
    /// Whether it changes nothing, as AWS's naming tells.
    pub fn is_read(&self) -> bool {
        ["Describe", "Get", "List"].iter().any(|verb| self.name.starts_with(verb))
    }
}

static NOTHING: Shape = Shape::Structure(Vec::new());

impl Service {
    pub fn all() -> &'static [Self] {
        &SERVICES
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        SERVICES.iter().find(|service| service.name == name)
    }

    pub fn operation(&'static self, name: &str) -> Option<Operation> {
        let (name, signature) = self.model().operations.get_key_value(name)?;
        let shape = |name: Option<&str>| name.map_or(&NOTHING, |name| self.shape(name));
        let (input, output) = (shape(signature.input), shape(signature.output));
        Some(Operation { service: self, name, input, output, route: signature.route })
    }

    /// In the order of their names.
    pub fn operations(&'static self) -> impl Iterator<Item = Operation> {
        self.model().operations.keys().filter_map(|name| self.operation(name))
    }

    /// Panics unless `name` comes from the service's own model.
    pub fn shape(&self, name: &str) -> &Shape {
        &self.model().shapes[name]
    }

    pub(crate) fn model(&self) -> &Model {
        self.model.get_or_init(|| serde_json::from_str(self.source).expect("a test reads every generated model"))
    }
}
