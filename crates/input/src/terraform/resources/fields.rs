//! A block's arguments, while they are moved to where AWS's API has them.

use plimsoll_model::{Position, Written};

use crate::document::{Entry, Node, Value};
use crate::stack::Spelling;

pub struct Fields {
    pub position: Position,
    entries: Vec<Entry>,
    spellings: Vec<Spelling>,
}

impl Fields {
    pub fn new(block: &Node) -> Self {
        Self { position: block.position.clone(), entries: block.entries().to_vec(), spellings: Vec::new() }
    }

    pub fn finish(self) -> (Node, Vec<Spelling>) {
        (Node { value: Value::Map(self.entries.into()), position: self.position }, self.spellings)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries.iter().find(|entry| *entry.key == *key).map(|entry| &entry.node)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn take(&mut self, key: &str) -> Option<Entry> {
        let index = self.entries.iter().position(|entry| *entry.key == *key)?;
        Some(self.entries.remove(index))
    }

    /// Adds `entry` under the API's `key`, in place of whatever is there.
    pub fn put(&mut self, key: &str, entry: Entry) {
        self.take(key);
        if *entry.key != *key {
            self.spell(key, &entry.position, Some(&entry.key));
        }
        self.entries.push(Entry { key: key.into(), ..entry });
    }

    pub fn rename(&mut self, key: &str, to: &str) {
        if let Some(entry) = self.take(key) {
            self.put(to, entry);
        }
    }

    /// Gives `key` a value that the file does not write, unless it has one.
    pub fn default(&mut self, key: &str, value: Value) {
        if self.get(key).is_none() {
            let position = self.position.clone();
            self.spell(key, &position, None);
            self.entries.push(Entry { key: key.into(), position: position.clone(), node: Node { value, position } });
        }
    }

    /// Removes `key` if it has the value by which Terraform says that it is not set.
    pub fn unset_if(&mut self, key: &str, sentinel: &str) {
        if self.text(key) == Some(sentinel) {
            self.take(key);
        }
    }

    pub fn change(&mut self, key: &str, change: impl FnOnce(&Node) -> Value) {
        if let Some(entry) = self.entries.iter_mut().find(|entry| *entry.key == *key) {
            entry.node.value = change(&entry.node);
        }
    }

    /// Moves arguments into `block`, each under a new key. The block is made if need be.
    pub fn nest(&mut self, block: &str, moves: &[(&str, &str)]) {
        let moved: Vec<_> = moves.iter().filter_map(|(key, to)| Some((*to, self.take(key)?))).collect();
        let Some((_, first)) = moved.first() else { return };
        if self.get(block).is_none_or(|block| !matches!(block.value, Value::Map(_))) {
            self.put(block, Entry { node: first.node.with(Value::Map([].into())), ..first.clone() });
        }
        self.within(block, &mut |inner| moved.iter().for_each(|(to, entry)| inner.put(to, entry.clone())));
    }

    /// Edits each block at a dotted path.
    pub fn within(&mut self, path: &str, edit: &mut dyn FnMut(&mut Self)) {
        let (key, rest) = path.split_once('.').map_or((path, None), |(key, rest)| (key, Some(rest)));
        let Some(entry) = self.entries.iter_mut().find(|entry| *entry.key == *key) else { return };
        let mut edited = |block: &Node| {
            if !matches!(block.value, Value::Map(_)) {
                return block.clone();
            }
            let mut inner = Self::new(block);
            match rest {
                Some(rest) => inner.within(rest, edit),
                None => edit(&mut inner),
            }
            let (block, spellings) = inner.finish();
            self.spellings.extend(spellings);
            block
        };
        entry.node = match &entry.node.value {
            Value::List(blocks) => entry.node.with(Value::List(blocks.iter().map(edited).collect())),
            _ => edited(&entry.node),
        };
    }

    /// Adds blocks to the list under `key`.
    pub fn append(&mut self, key: &str, more: &Entry) {
        let added = if let Value::List(blocks) = &more.node.value { blocks.to_vec() } else { vec![more.node.clone()] };
        match self.get(key) {
            Some(list) if list.as_unknown().is_some() => {}
            Some(_) => self.change(key, |list| Value::List(list.items().iter().cloned().chain(added).collect())),
            None if more.node.as_unknown().is_some() => self.put(key, more.clone()),
            None => self.put(key, Entry { node: more.node.with(Value::List(added.into())), ..more.clone() }),
        }
    }

    /// Orders one of Terraform's sets, which the source has as written and a plan in an order of its own.
    pub fn sort(&mut self, key: &str, by: fn(&Node) -> Option<&str>) {
        self.change(key, |set| match &set.value {
            Value::List(items) => {
                let mut items = items.to_vec();
                items.sort_by(|a, b| by(a).cmp(&by(b)));
                Value::List(items.into())
            }
            other => other.clone(),
        });
    }

    fn spell(&mut self, key: &str, position: &Position, own: Option<&str>) {
        let read = Written { key: key.to_owned(), position: position.clone() };
        self.spellings.push(Spelling { read, own: own.map(str::to_owned) });
    }
}
