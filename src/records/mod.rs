//! JSON records as columns of text.
//!
//! A tweet's JSON is some 5 kB, of which a reader wants a dozen fields. `Scanner` finds the
//! records in a stream, be it JSON Lines, an array or indented objects, and `fields` picks the
//! wanted ones out of each without building the rest. What they mean is left to the caller.

mod fields;
mod lines;

use arrow_array::builder::{ArrayBuilder, LargeStringBuilder, UInt32Builder, UInt64Builder};
use arrow_array::{ArrayRef, RecordBatch};
use std::sync::Arc;

use crate::ensure;
use crate::error::Result;
pub use fields::Fields;
use fields::{MAX_FIELDS, Picked};

/// The deepest nesting of objects and arrays in a record. Real exports stay under 40.
pub const MAX_DEPTH: usize = 500;

#[derive(Default)]
struct Column {
    values: LargeStringBuilder,
    has_strings: bool,
}

/// What a piece of the stream held besides rows.
#[derive(Debug, Default, PartialEq)]
pub struct Scanned {
    /// The bytes used. The rest is an unfinished record, to be given again with what follows it.
    pub used: usize,
    /// The line and the fault of each record that is not JSON.
    pub damaged: Vec<(u64, String)>,
    /// Whether the stream ended inside a record or an array.
    pub cut_off: bool,
}

/// Collects a row for each record, and one for each item of the lists that `Fields` names.
pub struct Scanner {
    fields: Fields,
    columns: Vec<Column>,
    lines: UInt64Builder,
    parents: UInt32Builder,
    lists: LargeStringBuilder,
    line: u64,
    open_arrays: usize,
}

impl Scanner {
    pub fn new(fields: Fields) -> Self {
        Self {
            fields,
            columns: Vec::new(),
            lines: UInt64Builder::new(),
            parents: UInt32Builder::new(),
            lists: LargeStringBuilder::new(),
            line: 1,
            open_arrays: 0,
        }
    }

    /// The line on which the unused part of the stream begins.
    pub fn line(&self) -> u64 {
        self.line
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// Reads the whole records at the start of `text`.
    pub fn scan(&mut self, text: &str, is_last: bool) -> Result<Scanned> {
        let mut scanned = Scanned {
            used: self.pass_punctuation(text)?,
            ..Scanned::default()
        };
        for (length, picked) in lines::leading_records(&self.fields, &text[scanned.used..]) {
            self.append(&picked);
            self.line += 1;
            scanned.used += length;
        }
        let mut picked = Picked::default();
        loop {
            scanned.used += self.pass_punctuation(&text[scanned.used..])?;
            let rest = &text[scanned.used..];
            if rest.is_empty() {
                scanned.cut_off |= is_last && self.open_arrays > 0;
                return Ok(scanned);
            }
            let length = match self.fields.pick(rest, &mut picked) {
                Ok(length) => length,
                Err(error) => {
                    let indentation = indentation(&text[..scanned.used]);
                    let next = next_record(rest, indentation);
                    self.check_depth(&rest[..next.unwrap_or(rest.len())])?;
                    let ends_here = next.is_none();
                    if !is_last && (ends_here || error.is_eof()) {
                        scanned.used -= indentation.len();
                        return Ok(scanned);
                    }
                    if ends_here && is_unfinished(rest) {
                        scanned.cut_off = true;
                    } else {
                        scanned.damaged.push(self.fault(rest, &error));
                    }
                    picked.clear();
                    next.unwrap_or(rest.len())
                }
            };
            let (newlines, openings) = tally(&rest[..length]);
            if openings > MAX_DEPTH {
                self.check_depth(&rest[..length])?;
            }
            ensure!(
                self.fields.count() <= MAX_FIELDS,
                "line {}: the records have over {MAX_FIELDS} different keys; give each tweet a record with the same keys",
                self.line
            );
            self.append(&picked);
            self.line += newlines as u64;
            scanned.used += length;
        }
    }

    /// Hands over the rows so far, and names the columns that held no JSON string.
    ///
    /// `#line` is where a row's record begins. A list's item has the list's name in `#list` and
    /// its owner's row in `#parent`. Fields that no row has are left out.
    pub fn take(&mut self) -> (RecordBatch, Vec<String>) {
        let rows = self.rows();
        let mut arrays: Vec<(&str, ArrayRef)> = vec![
            ("#line", Arc::new(self.lines.finish())),
            ("#parent", Arc::new(self.parents.finish())),
            ("#list", Arc::new(self.lists.finish())),
        ];
        let mut literals = Vec::new();
        for (field, mut column) in self.columns.drain(..).enumerate() {
            if !column.values.is_empty() {
                let name = self.fields.name(field);
                column.values.append_nulls(rows - column.values.len());
                arrays.push((name, Arc::new(column.values.finish())));
                if !column.has_strings {
                    literals.push(name.to_owned());
                }
            }
        }
        let batch = RecordBatch::try_from_iter(arrays).expect("the columns have one length");
        (batch, literals)
    }

    /// Passes what stands between records, and returns its length.
    fn pass_punctuation(&mut self, text: &str) -> Result<usize> {
        for (offset, byte) in text.bytes().enumerate() {
            match byte {
                b'\n' => self.line += 1,
                b'[' => self.open_arrays += 1,
                b']' if self.open_arrays > 0 => self.open_arrays -= 1,
                b' ' | b'\t' | b'\r' | b',' | b';' => {}
                _ => return Ok(offset),
            }
            self.ensure_shallow(self.open_arrays)?;
        }
        Ok(text.len())
    }

    fn append(&mut self, picked: &Picked<'_>) {
        let first = self.rows();
        for item in &picked.rows {
            self.lines.append_value(self.line);
            self.parents
                .append_option(item.map(|item| (first + item.parent) as u32));
            self.lists
                .append_option(item.map(|item| self.fields.name(item.list)));
        }
        self.columns
            .resize_with(self.fields.count(), Column::default);
        for cell in &picked.cells {
            let column = &mut self.columns[cell.field];
            // Of a key that a record repeats, the first value stands.
            if let Some(gap) = (first + cell.row).checked_sub(column.values.len()) {
                if gap > 0 {
                    column.values.append_nulls(gap);
                }
                column.values.append_value(&cell.text);
                column.has_strings |= cell.is_string;
            }
        }
    }

    fn fault(&self, record: &str, error: &serde_json::Error) -> (u64, String) {
        // The parser runs on past the end of a broken line of JSON Lines.
        let first_line = record.lines().next().unwrap_or_default();
        let is_indented = first_line.trim_end() == "{";
        let below = if is_indented {
            error.line().max(1) - 1
        } else {
            0
        };
        let message = error.to_string();
        let reason = match message.split_once(" at line ") {
            _ if !is_indented && error.line() > 1 => "the record breaks off",
            Some((reason, _)) => reason,
            None => &message,
        };
        (self.line + below as u64, reason.chars().take(120).collect())
    }

    fn check_depth(&self, record: &str) -> Result<()> {
        let (mut depth, mut in_string) = (0_usize, false);
        let mut bytes = record.bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' => drop(bytes.next()),
                b'{' | b'[' if !in_string => {
                    depth += 1;
                    self.ensure_shallow(depth)?;
                }
                b'}' | b']' if !in_string => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        Ok(())
    }

    fn ensure_shallow(&self, depth: usize) -> Result<()> {
        ensure!(
            depth <= MAX_DEPTH,
            "line {}: JSON is nested more than {MAX_DEPTH} deep, which no export is; remove the record",
            self.line
        );
        Ok(())
    }
}

/// The numbers of newlines and of opening brackets, the second being a bound on the depth.
fn tally(text: &str) -> (usize, usize) {
    // Sums that fit a byte let the compiler fill its vectors.
    text.as_bytes().chunks(128).fold((0, 0), |sums, chunk| {
        let (mut newlines, mut openings) = (0_u8, 0_u8);
        for &byte in chunk {
            newlines = newlines.wrapping_add(u8::from(byte == b'\n'));
            openings = openings.wrapping_add(u8::from(byte | 0x20 == b'{'));
        }
        (
            sums.0 + usize::from(newlines),
            sums.1 + usize::from(openings),
        )
    })
}

/// The white space between the start of the last line of `before` and its end.
fn indentation(before: &str) -> &str {
    &before[before.trim_end_matches([' ', '\t']).len()..]
}

/// Where to go on after the broken record that opens `text`: at the next line or, if the record
/// is written over many, at the next one that opens an object equally indented.
fn next_record(text: &str, indentation: &str) -> Option<usize> {
    let (first_line, below) = text.split_once('\n')?;
    let spans_lines =
        first_line.trim_end().ends_with(['{', '[', ',']) || below.starts_with([' ', '\t']);
    if spans_lines {
        text.find(&format!("\n{indentation}{{"))
    } else {
        (!below.trim_start().is_empty()).then_some(first_line.len())
    }
}

/// Whether `text` is the beginning of a valid object.
fn is_unfinished(text: &str) -> bool {
    // A number cut after its sign or point is a syntax error until it gets a digit.
    let runs_out = |text: &str| {
        serde_json::from_str::<serde_core::de::IgnoredAny>(text).is_err_and(|error| error.is_eof())
    };
    let text = text.trim_end();
    text.starts_with('{') && (runs_out(text) || runs_out(&format!("{text}0")))
}
