//! Replies in XML.

use quick_xml::events::Event;
use serde_json::Value;

use crate::{Service, Shape};

/// The text of the first element of this name in a document, as it is written.
pub fn first_text(xml: &str, name: &str) -> Option<String> {
    let mut reader = quick_xml::Reader::from_str(xml);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) if tag.local_name().as_ref() == name => {
                return Some(reader.read_text(tag.name()).ok()?.trim().to_owned());
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

#[derive(Default)]
pub struct Writer(String);

impl Writer {
    pub fn document(root: &str, namespace: &str, content: impl FnOnce(&mut Self)) -> Vec<u8> {
        let attribute = if namespace.is_empty() { String::new() } else { format!(" xmlns=\"{namespace}\"") };
        let mut writer = Self(format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<{root}{attribute}>"));
        content(&mut writer);
        writer.0.extend(["</", root, ">"]);
        writer.0.into_bytes()
    }

    pub fn element(&mut self, tag: &str, content: impl FnOnce(&mut Self)) {
        self.0.extend(["<", tag, ">"]);
        content(self);
        self.0.extend(["</", tag, ">"]);
    }

    pub fn leaf(&mut self, tag: &str, text: &str) {
        self.element(tag, |writer| writer.text(text));
    }

    /// The content of the element that holds `value`.
    pub fn value(&mut self, service: &Service, shape: &Shape, value: &Value) {
        match (shape, value) {
            (Shape::Structure(members), Value::Object(entries)) => {
                for member in members {
                    if let Some(value) = entries.get(member.name).filter(|value| !value.is_null()) {
                        self.element(member.tag(), |writer| writer.value(service, service.shape(member.shape), value));
                    }
                }
            }
            (Shape::List { item, tag }, Value::Array(items)) => {
                items.iter().for_each(|it| self.element(tag, |writer| writer.value(service, service.shape(item), it)));
            }
            (Shape::Map(item), Value::Object(entries)) => {
                for (key, value) in entries {
                    self.element("entry", |writer| {
                        writer.leaf("key", key);
                        writer.element("value", |writer| writer.value(service, service.shape(item), value));
                    });
                }
            }
            (Shape::Timestamp, _) => {
                let time = value.as_f64().and_then(|it| jiff::Timestamp::from_millisecond((it * 1e3) as i64).ok());
                self.0.extend(time.map(|time| format!("{time:.3}")));
            }
            (_, Value::String(text)) => self.text(text),
            _ => self.text(&value.to_string()),
        }
    }

    fn text(&mut self, text: &str) {
        // XML has no way at all to write these.
        let is_barred =
            |letter| matches!(letter, '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}');
        let escaped = quick_xml::escape::escape(text);
        self.0
            .extend(escaped.chars().map(|letter| if is_barred(letter) { char::REPLACEMENT_CHARACTER } else { letter }));
    }
}
