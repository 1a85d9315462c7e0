//! A whole page, with the styles, the script and the data that make it one file.

use std::io;

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior, Value, context};
use serde::Serialize;

use super::data::Data;
use super::element::Element;
use crate::terminal::Page;

macro_rules! templates {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("templates/", $name)))),*] };
}

macro_rules! joined {
    ($($name:literal),*) => { concat!($(include_str!(concat!("assets/", $name)), "\n"),*) };
}

const TEMPLATES: &[(&str, &str)] = templates!(
    "page.html",
    "elements.html",
    "table.html",
    "edits.html",
    "findings.html",
    "fleet.html",
    "frontier.html",
    "timeline.html"
);
const STYLES: &str = joined!("page.css", "timeline.css");
/// One module, so that its files share their names and need no imports.
const SCRIPT: &str =
    joined!("data.js", "text.js", "axis.js", "canvas.js", "chart.js", "lanes.js", "details.js", "timeline.js");

/// A report, ready to be written.
#[derive(Serialize)]
pub struct Document {
    pub(super) command: &'static str,
    /// The files or the cluster.
    pub(super) subject: String,
    pub(super) facts: Vec<String>,
    pub(super) headline: String,
    pub(super) lead: String,
    pub(super) answer: Vec<Element>,
    pub(super) sections: Vec<Section>,
    /// For a page with a timeline.
    #[serde(skip)]
    pub(super) data: Option<Data>,
}

#[derive(Serialize)]
pub(super) struct Section {
    title: String,
    pub elements: Vec<Element>,
}

impl Section {
    pub fn new(title: &str, elements: Vec<Element>) -> Self {
        Self { title: title.to_owned(), elements }
    }

    /// The page's first heading is the title.
    pub fn of(page: Page) -> Self {
        let mut elements = Element::all_of(page).into_iter().peekable();
        match elements.next_if(|first| matches!(first, Element::Heading(_))) {
            Some(Element::Heading(title)) => Self { title, elements: elements.collect() },
            _ => Self::new("", elements.collect()),
        }
    }
}

impl Document {
    pub fn write(mut self, mut out: impl io::Write) -> io::Result<()> {
        self.sections.retain(|section| !section.elements.is_empty());
        self.facts.push(format!("version {}", env!("CARGO_PKG_VERSION")));
        let data = self.data.take().map(|data| embedded(&data)).transpose()?;
        let [styles, script] = [STYLES, SCRIPT].map(|asset| Value::from_safe_string(asset.to_owned()));
        let mut environment = Environment::new();
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        for (name, source) in TEMPLATES {
            environment.add_template(name, source).map_err(io::Error::other)?;
        }
        let page = environment.get_template("page.html").map_err(io::Error::other)?;
        let text = page.render(context! { styles, script, data, ..Value::from(Serde(&self)) });
        out.write_all(text.map_err(io::Error::other)?.as_bytes())
    }
}

/// Within a script element only `<` can begin markup, and in JSON it can only be part of a string.
fn embedded(data: &Data) -> serde_json::Result<Value> {
    Ok(Value::from_safe_string(serde_json::to_string(data)?.replace('<', "\\u003c")))
}
