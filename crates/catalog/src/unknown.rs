//! Why a name or a pattern finds no instance type.

use plimsoll_model::requirements::TypePattern;
use plimsoll_model::{Diagnostic, Level, Region, nearest};

use crate::instance_type::family_of;
use crate::{Catalog, data};

/// Families that EC2 has had and the catalog's source no longer describes, each with a present one of its kind.
const OLD_FAMILIES: [(&str, &str); 19] = [
    ("a1", "c6g"),
    ("cc1", "c5"),
    ("cc2", "c5"),
    ("cg1", "g4dn"),
    ("cr1", "r5"),
    ("dl1", "p4d"),
    ("f1", "f2"),
    ("g2", "g4dn"),
    ("g3", "g4dn"),
    ("g3s", "g4dn"),
    ("g4ad", "g4dn"),
    ("hi1", "i3"),
    ("hs1", "d3"),
    ("p2", "g4dn"),
    ("p3", "g5"),
    ("u-9tb1", "u7i-12tb"),
    ("u-12tb1", "u7i-12tb"),
    ("u-18tb1", "u7in-24tb"),
    ("u-24tb1", "u7in-24tb"),
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnknownType {
    #[error("{} `{name}`", if .name.contains('*') { "no instance type matches" } else { "there is no instance type" })]
    Nonexistent { name: String, nearest: Option<String> },
    #[error("{region} does not offer `{name}`")]
    NotInRegion { name: String, region: Region },
    #[error("`{name}` is of the old {family} family, for which the catalog has no sizes or prices")]
    OldFamily { name: String, family: &'static str, successor: &'static str },
}

impl UnknownType {
    /// `written` is a name or a pattern that matches nothing in `catalog`.
    pub(crate) fn diagnose(written: &str, catalog: &Catalog) -> Self {
        let name = written.to_owned();
        if let Some(&(family, successor)) = OLD_FAMILIES.iter().find(|(family, _)| *family == family_of(written)) {
            return Self::OldFamily { name, family, successor };
        }
        let pattern = TypePattern::from(written);
        let exists_here = catalog.types().iter().any(|known| pattern.matches(known.name.as_str()));
        if !exists_here && data::all_names().any(|known| pattern.matches(known)) {
            return Self::NotInRegion { name, region: catalog.region().clone() };
        }
        let names = || catalog.types().iter().map(|known| known.name.as_str());
        let whole_family = || nearest(family_of(written), names().map(family_of)).map(|family| format!("{family}.*"));
        let is_a_family = names().any(|known| family_of(known) == written);
        let means_a_family = is_a_family || written.ends_with(".*");
        let nearest = if means_a_family { whole_family() } else { nearest(written, names()).map(str::to_owned) };
        Self::Nonexistent { name, nearest }
    }

    pub fn help(&self) -> String {
        match self {
            Self::Nonexistent { nearest: Some(nearest), .. } => format!("did you mean `{nearest}`?"),
            Self::Nonexistent { nearest: None, .. } => "`plimsoll instances` lists every type".to_owned(),
            Self::NotInRegion { region, .. } => {
                format!("choose another `--region`, or a type that `plimsoll instances --region {region}` lists")
            }
            Self::OldFamily { successor, .. } => {
                format!("use a newer type, such as one that `plimsoll instances --types '{successor}.*'` lists")
            }
        }
    }

    /// For a name in an argument or a scenario, which AWS never sees.
    pub fn unusable(self) -> Diagnostic {
        Diagnostic { level: Level::Unusable, ..self.into() }
    }
}

/// For a name in a stack. AWS might take an old family, so that one is unusable and not refused.
impl From<UnknownType> for Diagnostic {
    fn from(unknown: UnknownType) -> Self {
        let level = if matches!(unknown, UnknownType::OldFamily { .. }) { Level::Unusable } else { Level::Refused };
        Self::new(level, unknown.to_string()).help(unknown.help())
    }
}
