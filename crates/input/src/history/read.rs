//! Finds the tasks and metrics in a stream of JSON, whatever AWS has wrapped them in. One record is held at a time.

use std::cell::Cell;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use flate2::read::MultiGzDecoder;
use plimsoll_model::{Diagnostic, Position};
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

use super::{GapKind, History, record};
use crate::text::unreadable;

const RECORD_LIMIT_MIB: usize = 8;
/// The lists in the replies of ECS, CloudWatch and CloudWatch Logs.
const LISTS: [&str; 5] = ["tasks", "MetricDataResults", "events", "logEvents", "results"];
/// Where CloudWatch Logs has an event, usually as text.
const MESSAGES: [&str; 3] = ["message", "@message", "value"];

impl History {
    pub fn load(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let file = File::open(path).map_err(|error| unreadable(path, &error))?;
        let is_packed = path.extension().is_some_and(|extension| extension == "gz");
        let bytes: Box<dyn Read> = if is_packed { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        self.read(&path.to_string_lossy(), bytes)
    }

    pub fn read(&mut self, file: &str, bytes: impl Read) -> Result<(), Diagnostic> {
        let progress = Progress::default();
        let mut source = Source { bytes: BufReader::new(DecodeReaderBytes::new(bytes)), progress: &progress };
        let mut finder = Finder {
            history: self,
            progress: &progress,
            found: 0,
            messages: 0,
            unread: 0,
            has_more: false,
            refusal: None,
        };
        if let Err(error) = finder.read_all(&mut source) {
            let position = Position { file: file.into(), line: progress.lines.get().saturating_add(1), column: 1 };
            return Err(finder.refusal.unwrap_or_else(|| not_json(&error)).at(&position));
        }
        let Finder { found, unread, has_more, .. } = finder;
        let help = "give the AWS CLI's JSON as it is; from Logs Insights, ask for `fields @message`";
        self.gaps.extend(GapKind::Incomplete.counted(unread, &format!("lines of {file} that are not JSON"), help));
        if found == 0 {
            self.gaps.push(GapKind::Incomplete.gap(format!("{file} has no task and no metric"), help));
        }
        if has_more {
            let help = "if the rest is not among the files, fetch it too";
            self.gaps.push(GapKind::Incomplete.gap(format!("{file} is one part of a longer reply"), help));
        }
        Ok(())
    }
}

fn not_json(error: &serde_json::Error) -> Diagnostic {
    // Its own position counts from the start of the record.
    let text = error.to_string();
    let cause = text.split(" at line ").next().unwrap_or_default();
    if error.is_io() {
        return Diagnostic::unusable(format!("cannot read this: {cause}")).help("check that it is the right file");
    }
    Diagnostic::unusable(format!("this is not whole JSON: {cause}"))
        .help("fetch it again with `--output json`, or remove the line that was cut short")
}

#[derive(Default)]
struct Progress {
    lines: Cell<u32>,
    /// The bytes since the last record.
    pending: Cell<usize>,
}

struct Source<'a, R> {
    bytes: R,
    progress: &'a Progress,
}

impl<R: BufRead> Read for Source<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.bytes.read(buffer)?;
        let Progress { lines, pending } = self.progress;
        lines.update(|lines| lines.saturating_add(buffer[..length].iter().filter(|&&it| it == b'\n').count() as u32));
        pending.update(|pending| pending + length);
        if pending.get() > RECORD_LIMIT_MIB << 20 {
            return Err(io::Error::other(format!("one record is larger than the limit of {RECORD_LIMIT_MIB} MiB")));
        }
        Ok(length)
    }
}

impl<R: BufRead> Source<'_, R> {
    /// Moves to the next object or list, if there is one. An export to S3 has a time before each. Lines with text and no
    /// JSON are added to `unread`.
    fn seek_value(&mut self, unread: &mut usize) -> io::Result<bool> {
        let mut has_text = false;
        loop {
            let next = self.bytes.fill_buf()?.first().copied();
            match next {
                Some(b'{') => return Ok(true),
                Some(b'[') if !has_text => return Ok(true),
                Some(b'\n') | None => *unread += usize::from(std::mem::take(&mut has_text)),
                Some(byte) => has_text |= !byte.is_ascii_whitespace(),
            }
            if self.read(&mut [0])? == 0 {
                return Ok(false);
            }
        }
    }
}

struct Finder<'a> {
    history: &'a mut History,
    progress: &'a Progress,
    found: usize,
    messages: usize,
    unread: usize,
    has_more: bool,
    /// Why reading was stopped, where the JSON was not at fault.
    refusal: Option<Diagnostic>,
}

impl Finder<'_> {
    fn read_all(&mut self, source: &mut Source<'_, impl BufRead>) -> serde_json::Result<()> {
        while source.seek_value(&mut self.unread).map_err(serde_json::Error::io)? {
            self.deserialize(&mut serde_json::Deserializer::from_reader(&mut *source))?;
        }
        Ok(())
    }

    fn take(&mut self, object: &Value) -> Result<(), Diagnostic> {
        self.progress.pending.set(0);
        // Logs Insights calls a query complete that it has cut off at its limit of rows.
        let matched = object["statistics"]["recordsMatched"].as_f64();
        self.has_more |= ["nextToken", "NextToken"].iter().any(|key| object[key].is_string())
            || matched.is_some_and(|matched| matched > self.messages as f64 || object["status"] != "Complete");
        let Some(message) = MESSAGES.iter().map(|key| &object[key]).find(|message| !message.is_null()) else {
            return self.take_record(object);
        };
        if object["field"].as_str().is_some_and(|field| field != "@message") {
            return Ok(());
        }
        self.messages += 1;
        match message.as_str().map(serde_json::from_str) {
            Some(Ok(event)) => self.take_record(&event)?,
            Some(Err(_)) => self.unread += 1,
            None => self.take_record(message)?,
        }
        Ok(())
    }

    fn stop<E: Error>(&mut self, refusal: Diagnostic) -> E {
        E::custom(self.refusal.insert(refusal))
    }

    fn take_record(&mut self, object: &Value) -> Result<(), Diagnostic> {
        let (detail, event) = object.get("detail").map_or((object, None), |detail| (detail, Some(object)));
        if record::is_task(detail) {
            let refuse = |message| Diagnostic::unusable(message).help("give the times as AWS wrote them");
            let (id, task) = record::task(detail, event).map_err(refuse)?;
            self.history.add_task(id, task)?;
        } else if object["Timestamps"].is_array() {
            self.history.metrics.add(object)?;
        } else {
            return Ok(());
        }
        self.found += 1;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Finder<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Finder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("events, tasks or metrics")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    /// As `--query 'events[].message'` leaves it.
    fn visit_str<E: Error>(self, message: &str) -> Result<(), E> {
        self.take(&serde_json::json!({"message": message})).map_err(|refusal| self.stop(refusal))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(&mut *self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let mut object = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            match key.as_str() {
                list if LISTS.contains(&list) => {
                    object.clear();
                    entries.next_value_seed(&mut *self)?;
                }
                "searchedLogStreams" => drop(entries.next_value::<IgnoredAny>()?),
                _ => drop(object.insert(key, entries.next_value()?)),
            }
        }
        self.take(&Value::Object(object)).map_err(|refusal| self.stop(refusal))
    }
}
