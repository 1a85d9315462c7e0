//! A client's side of the JSON and Query protocols: writes requests, and reads replies.

use form_urlencoded::Serializer;
use http::Request;
use http::header::CONTENT_TYPE;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::Event;
use serde_json::{Map, Value};

use crate::{Fault, MAX_DEPTH, Operation, Protocol, Service, Shape, first_text, query};

impl Operation {
    /// An unsigned request, for an input as [`Operation::accept`] leaves it.
    pub fn request(&self, url: &str, input: &Value) -> http::Result<Request<String>> {
        let (request, service) = (Request::post(url), self.service);
        if let Some(target) = service.target {
            let version = if service.protocols.contains(&Protocol::Json10) { "1.0" } else { "1.1" };
            let request = request.header(CONTENT_TYPE, format!("application/x-amz-json-{version}"));
            return request.header("x-amz-target", format!("{target}.{}", self.name)).body(input.to_string());
        }
        let mut form = Serializer::new(String::new());
        form.append_pair("Action", self.name).append_pair("Version", service.version.unwrap_or_default());
        write(&mut form, service, self.input, "", input);
        request.header(CONTENT_TYPE, "application/x-www-form-urlencoded").body(form.finish())
    }

    /// The body of a successful reply. In XML, members that the model lacks are left out.
    pub fn read_reply(&self, body: &[u8]) -> Result<Value, String> {
        if self.service.target.is_some() {
            return serde_json::from_slice(if body.is_empty() { b"{}" } else { body }).map_err(|it| it.to_string());
        }
        let mut reader = Reader::from_str(str::from_utf8(body).map_err(|error| error.to_string())?);
        reader.config_mut().expand_empty_elements = true;
        let mut xml = Xml { reader, service: self.service };
        if xml.child()?.is_none_or(|root| root != format!("{}Response", self.name)) {
            return Err(format!("it is no {}Response", self.name));
        }
        if self.service.protocols == [Protocol::Ec2Query] {
            return xml.value(self.output, 0);
        }
        while let Some(name) = xml.child()? {
            if name.ends_with("Result") {
                return xml.value(self.output, 0);
            }
            xml.text(&name)?;
        }
        Ok(Map::new().into())
    }
}

impl Fault {
    /// The refusal in a reply's body, which is JSON or XML.
    pub fn read(body: &[u8]) -> Option<Self> {
        if let Ok(reply) = serde_json::from_slice::<Value>(body) {
            let code = reply["__type"].as_str()?.rsplit('#').next()?;
            let message = reply["message"].as_str().or(reply["Message"].as_str());
            return Some(Self::new(code.to_owned(), message.unwrap_or_default()));
        }
        let text = |name| Some(unescape(&first_text(str::from_utf8(body).ok()?, name)?).ok()?.into_owned());
        Some(Self::new(text("Code")?, text("Message").unwrap_or_default()))
    }
}

fn write(form: &mut Serializer<String>, service: &Service, shape: &Shape, name: &str, value: &Value) {
    let within = |part: &str| if name.is_empty() { part.to_owned() } else { format!("{name}.{part}") };
    let is_ec2 = service.protocols == [Protocol::Ec2Query];
    let text = match (shape, value) {
        (_, Value::Null) => return,
        (Shape::Structure(members), _) => {
            for member in members {
                write(form, service, service.shape(member.shape), &within(member.key()), &value[member.name]);
            }
            return;
        }
        (Shape::List { .. }, Value::Array(items)) if items.is_empty() && !is_ec2 => String::new(),
        (Shape::List { item, tag }, Value::Array(items)) => {
            for (number, value) in (1..).zip(items) {
                let part = if is_ec2 { format!("{number}") } else { format!("{tag}.{number}") };
                write(form, service, service.shape(item), &within(&part), value);
            }
            return;
        }
        (Shape::Timestamp, _) => {
            let time = jiff::Timestamp::from_second(value.as_f64().unwrap_or_default() as i64);
            time.unwrap_or_default().to_string()
        }
        (_, Value::String(text)) => text.clone(),
        _ => value.to_string(),
    };
    form.append_pair(name, &text);
}

struct Xml<'a> {
    reader: Reader<&'a [u8]>,
    service: &'static Service,
}

impl Xml<'_> {
    /// Enters the next element within the current one, or leaves the current one.
    fn child(&mut self) -> Result<Option<String>, String> {
        loop {
            match self.reader.read_event().map_err(|error| error.to_string())? {
                Event::Start(tag) => return Ok(Some(tag.name().as_ref().to_owned())),
                Event::End(_) => return Ok(None),
                Event::Eof => return Err("it is cut short, or is not XML".into()),
                _ => {}
            }
        }
    }

    /// Leaves the element just entered, and gives all that it holds.
    fn text(&mut self, name: &str) -> Result<String, String> {
        let text = self.reader.read_text(quick_xml::name::QName(name)).map_err(|error| error.to_string())?;
        Ok(unescape(&text).map_err(|error| error.to_string())?.into_owned())
    }

    /// Reads the rest of a structure or a list.
    fn value(&mut self, shape: &Shape, depth: usize) -> Result<Value, String> {
        let (mut members, mut items) = (Map::new(), Vec::new());
        while let Some(tag) = self.child()? {
            let (member, inner) = match shape {
                Shape::Structure(all) => all.iter().find(|it| it.tag() == tag).map(|it| (it.name, it.shape)).unzip(),
                Shape::List { item, .. } => (None, Some(*item)),
                _ => (None, None),
            };
            let value = match inner.map(|name| self.service.shape(name)) {
                Some(shape @ (Shape::Structure(_) | Shape::List { .. })) if depth < MAX_DEPTH => {
                    self.value(shape, depth + 1)?
                }
                Some(shape) => {
                    self.text(&tag).map(|text| query::scalar(shape, &text).unwrap_or_else(|| text.into()))?
                }
                None => {
                    self.text(&tag)?;
                    continue;
                }
            };
            match member {
                Some(name) => drop(members.insert(name.to_owned(), value)),
                None => items.push(value),
            }
        }
        Ok(if matches!(shape, Shape::List { .. }) { items.into() } else { members.into() })
    }
}
