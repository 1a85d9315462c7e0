//! The cloud assembly that `cdk synth` writes to cdk.out.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use plimsoll_model::{Diagnostic, Region};

use super::Sources;
use crate::document::{self, Node};

const MANIFEST: &str = "manifest.json";

/// The stacks of an assembly that go to one account and region.
pub struct Environment {
    region: Option<Region>,
    manifest: PathBuf,
    pub templates: Vec<PathBuf>,
}

impl Environment {
    pub fn add_to(self, sources: &mut Sources) {
        sources.region = sources.region.take().or(self.region);
        sources.files.push(self.manifest);
        self.templates.iter().for_each(|path| sources.add(path, None));
    }
}

/// `None` if the folder is no assembly. Its stages are assemblies of their own, in folders within it.
pub fn environments(folder: &Path) -> Option<Vec<Environment>> {
    let manifest = folder.join(MANIFEST);
    let root = manifest.is_file().then(|| document::load(&manifest).ok())??;
    let mut templates = BTreeMap::<_, Vec<_>>::new();
    for artifact in root.get("version").and(root.get("artifacts"))?.entries() {
        let text = |path| artifact.node.field(path).and_then(Node::as_str);
        if let Some(file) = text("properties.template_file") {
            templates.entry(text("environment").unwrap_or_default()).or_default().push(folder.join(file));
        }
    }
    let environments = templates.into_iter().map(|(name, templates)| {
        let region = name.rsplit('/').next().filter(|region| region.ends_with(|last: char| last.is_ascii_digit()));
        Environment { region: region.map(Region::from), manifest: manifest.clone(), templates }
    });
    Some(environments.collect())
}

/// The one environment that is to be read as a stack.
pub fn only(folder: &Path, mut environments: Vec<Environment>) -> Result<Environment, Diagnostic> {
    let count = environments.len();
    environments.pop().filter(|_| count == 1).ok_or_else(|| {
        Diagnostic::unusable(format!("{} has stacks for {count} environments, and one is needed", folder.display()))
            .help("give the templates of one environment, or the `assembly-…` folder of one stage")
    })
}
