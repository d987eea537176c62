//! Picking named fields out of one JSON record.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use serde_core::de::{
    self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor,
};
use serde_json::value::RawValue;

/// The most fields, which bounds the memory of a file whose every record has new keys.
pub const MAX_FIELDS: usize = 1_000;
const ROOT: usize = 0;

#[derive(Clone, Copy, Default)]
struct Role {
    /// An array here gives a row for each of its objects.
    is_list: bool,
    /// An object here is read as part of the record around it.
    is_wrapper: bool,
}

#[derive(Clone, Default)]
struct Field {
    name: String,
    children: HashMap<String, usize>,
    role: Role,
}

/// The wanted fields, as a tree of keys. A field's name is its keys joined by dots.
#[derive(Clone)]
pub struct Fields {
    tree: Vec<Field>,
    /// Every field by name, if top-level keys that nobody asked for are kept too.
    others: Option<HashMap<String, usize>>,
}

#[derive(Clone, Copy)]
pub struct Item {
    pub parent: usize,
    pub list: usize,
}

pub struct Cell<'a> {
    pub row: usize,
    pub field: usize,
    /// A string's content, or any other value's JSON, so that long numbers keep their digits.
    pub text: Cow<'a, str>,
    pub is_string: bool,
}

/// One record: its own row, then those of its lists' items. Cells are sorted by row.
#[derive(Default)]
pub struct Picked<'a> {
    pub rows: Vec<Option<Item>>,
    pub cells: Vec<Cell<'a>>,
}

impl Picked<'_> {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.cells.clear();
    }
}

impl Fields {
    pub fn new(paths: &[String], lists: &[String], wrappers: &[String], keep_others: bool) -> Self {
        let mut fields = Self {
            tree: vec![Field::default()],
            others: None,
        };
        for path in paths {
            fields.insert(path);
        }
        for path in lists {
            fields.insert(path).role.is_list = true;
        }
        for path in wrappers {
            fields.insert(path).role.is_wrapper = true;
        }
        let names = fields.tree.iter().map(|field| field.name.clone());
        fields.others = keep_others.then(|| names.zip(0..).skip(1).collect());
        fields
    }

    pub fn keeps_others(&self) -> bool {
        self.others.is_some()
    }

    pub fn count(&self) -> usize {
        self.tree.len()
    }

    pub fn name(&self, field: usize) -> &str {
        &self.tree[field].name
    }

    /// Reads the record that opens `text` into `picked`, and returns its length.
    pub fn pick<'a>(
        &mut self,
        text: &'a str,
        picked: &mut Picked<'a>,
    ) -> serde_json::Result<usize> {
        picked.clear();
        picked.rows.push(None);
        if !text.starts_with('{') {
            return Err(de::Error::custom("a record must begin with {"));
        }
        let mut parser = serde_json::Deserializer::from_str(text);
        let place = Place {
            fields: self,
            picked,
            field: ROOT,
            row: 0,
        };
        parser.deserialize_map(place)?;
        picked.cells.sort_by_key(|cell| cell.row);
        Ok(parser.into_iter::<IgnoredAny>().byte_offset())
    }

    fn insert(&mut self, path: &str) -> &mut Field {
        let field = path.split('.').fold(ROOT, |parent, key| {
            self.child(parent, key).unwrap_or_else(|| {
                let child = self.add(match parent {
                    ROOT => key.to_owned(),
                    _ => format!("{}.{key}", self.name(parent)),
                });
                self.tree[parent].children.insert(key.to_owned(), child);
                child
            })
        });
        &mut self.tree[field]
    }

    fn add(&mut self, name: String) -> usize {
        self.tree.push(Field {
            name,
            ..Field::default()
        });
        self.tree.len() - 1
    }

    fn child(&self, parent: usize, key: &str) -> Option<usize> {
        self.tree[parent].children.get(key).copied()
    }

    fn other(&mut self, key: &str) -> Option<usize> {
        let next = self.count();
        let others = self.others.as_mut().filter(|_| next <= MAX_FIELDS)?;
        if let Some(&field) = others.get(key) {
            return Some(field);
        }
        others.insert(key.to_owned(), next);
        // Arrow ends a name at a zero byte, and the scanner has columns of its own.
        let name = key.replace('\0', "\\0");
        let is_ours = ["#line", "#parent", "#list"].contains(&key);
        Some(self.add(if is_ours { name + " " } else { name }))
    }
}

/// Where in a record the parser stands.
struct Place<'p, 'a> {
    fields: &'p mut Fields,
    picked: &'p mut Picked<'a>,
    field: usize,
    row: usize,
}

impl<'a> Place<'_, 'a> {
    fn at(&mut self, field: usize, row: usize) -> Place<'_, 'a> {
        Place {
            fields: self.fields,
            picked: self.picked,
            field,
            row,
        }
    }

    fn keep<E>(self, text: impl Into<Cow<'a, str>>, is_string: bool) -> Result<(), E> {
        // A bare string in a list of records has no name. It can only be a text.
        let field = match self.field {
            ROOT => self.fields.child(ROOT, "text").filter(|_| is_string),
            field => Some(field),
        };
        self.picked.cells.extend(field.map(|field| Cell {
            row: self.row,
            field,
            text: text.into(),
            is_string,
        }));
        Ok(())
    }

    fn keep_json<E: de::Error>(self, json: &'a str) -> Result<(), E> {
        if json == "null" {
            return Ok(());
        }
        if !json.starts_with('"') {
            return self.keep(json, false);
        }
        if !json.contains('\\') {
            return self.keep(&json[1..json.len() - 1], true);
        }
        let mut parser = serde_json::Deserializer::from_str(json);
        self.keep(parser.deserialize_bytes(Text).map_err(E::custom)?, true)
    }
}

impl<'a> DeserializeSeed<'a> for Place<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<(), D::Error> {
        let Field { children, role, .. } = &self.fields.tree[self.field];
        if children.is_empty() && !role.is_list && !role.is_wrapper {
            self.keep_json(<&RawValue as de::Deserialize>::deserialize(parser)?.get())
        } else {
            parser.deserialize_any(self)
        }
    }
}

impl<'a> Visitor<'a> for Place<'_, 'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> Result<(), M::Error> {
        let is_wrapper = self.fields.tree[self.field].role.is_wrapper;
        let parent = if is_wrapper { ROOT } else { self.field };
        while let Some(key) = map.next_key_seed(Text)? {
            let field = match self.fields.child(parent, &key) {
                None if parent == ROOT => self.fields.other(&key),
                known => known,
            };
            match field {
                Some(field) => map.next_value_seed(self.at(field, self.row))?,
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'a>>(mut self, mut items: S) -> Result<(), S::Error> {
        if !self.fields.tree[self.field].role.is_list {
            let mut values = Vec::new();
            while let Some(value) = items.next_element::<&RawValue>()? {
                values.push(value.get());
            }
            return self.keep(format!("[{}]", values.join(",")), false);
        }
        loop {
            let row = self.picked.rows.len();
            self.picked.rows.push(Some(Item {
                parent: self.row,
                list: self.field,
            }));
            if items.next_element_seed(self.at(ROOT, row))?.is_none() {
                self.picked.rows.pop();
                return Ok(());
            }
        }
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.keep(text.to_owned(), true)
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.keep(number.to_string(), false)
    }

    fn visit_i64<E>(self, number: i64) -> Result<(), E> {
        self.keep(number.to_string(), false)
    }

    fn visit_f64<E>(self, number: f64) -> Result<(), E> {
        self.keep(format!("{number:?}"), false)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<(), E> {
        self.keep(flag.to_string(), false)
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}

/// A JSON string. Read as bytes it may hold half an emoji, as a tweet that was cut short can.
struct Text;

impl<'a> DeserializeSeed<'a> for Text {
    type Value = Cow<'a, str>;

    fn deserialize<D: Deserializer<'a>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_str(self)
    }
}

impl<'a> Visitor<'a> for Text {
    type Value = Cow<'a, str>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Self::Value, E> {
        Ok(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(text.to_owned().into())
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self::Value, E> {
        let valid: String = bytes.utf8_chunks().map(|chunk| chunk.valid()).collect();
        Ok(valid.into())
    }
}
