//! Tells which format a file is in.

use std::path::Path;

use plimsoll_model::Diagnostic;

use crate::document::Node;
use crate::{api, cloudformation};

/// The formats in YAML or JSON, which their content tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Template,
    /// Values for the parameters of templates.
    Parameters,
    /// A plan or a state.
    Terraform,
    /// Requests and replies of AWS's API.
    Api,
    /// A provider, instance requirements or an instances distribution on its own.
    Standalone,
}

impl Format {
    pub fn of(document: &Node) -> Option<Self> {
        type Test = fn(&Node) -> bool;
        const TESTS: &[(Format, Test)] = &[
            (Format::Terraform, crate::terraform::plan::is_plan_or_state),
            (Format::Template, cloudformation::is_template),
            (Format::Parameters, cloudformation::is_parameter_file),
            (Format::Api, api::is_api),
            (Format::Standalone, api::is_standalone),
        ];
        TESTS.iter().find(|(_, is_in)| is_in(document)).map(|&(format, _)| format)
    }
}

pub fn not_a_stack(document: &Node) -> Diagnostic {
    Diagnostic::unusable("this is not a stack file: it has no `Resources`, and is in no other known format")
        .help("give a CloudFormation template, Terraform source, `terraform show -json` or the AWS CLI's JSON; a trace goes after `--trace`")
        .at(&document.position)
}

/// Whether a file is Terraform source or holds values for its variables.
pub fn is_terraform(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    is_terraform_source(path) || ends_with(path, &[".tfvars", ".tfvars.json"])
}

pub fn is_terraform_source(path: &Path) -> bool {
    ends_with(path, &[".tf", ".tofu", ".tf.json", ".tofu.json"])
}

/// Whether a path is a folder, or has the ending of a stack file.
pub fn may_be_stack(path: &Path) -> bool {
    path.is_dir() || may_be_document(path) || is_terraform(path) || ends_with(path, &[".tfstate"])
}

/// Whether a file that was not asked for by name is worth parsing.
pub fn may_be_document(path: &Path) -> bool {
    ends_with(path, &[".yaml", ".yml", ".json", ".template"]) && !is_terraform(path)
}

fn ends_with(path: &Path, endings: &[&str]) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    endings.iter().any(|ending| name.ends_with(ending))
}
