//! The table's file, which `docs/background.md` describes: writing it and looking things up in it.

use std::cmp::Ordering;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use super::checked::{BLOCK, CheckedFile, CheckedWriter};
use super::vocabulary::Vocabulary;
use crate::control::Control;
use crate::ensure;
use crate::error::Result;

const UNSAVED: &str = "the table";

/// The bytes of a row's word numbers, which are below the row's own, and of its counts, which are
/// at most the frequency of the row's word.
fn widths(row: u64, frequency: u64) -> (u64, u64) {
    let width = |largest| match largest {
        0..=0xff => 1,
        0x100..=0xffff => 2,
        _ => 4,
    };
    (width(row), width(frequency))
}

/// Consecutive rows, as they stand in the file: a row's words, then its counts.
#[derive(Default)]
pub struct EncodedRows {
    bytes: Vec<u8>,
    ends: Vec<usize>,
    n_pairs: u64,
}

impl EncodedRows {
    pub fn push(&mut self, row: usize, frequency: u32, pairs: &[[u32; 2]]) {
        let (word_width, count_width) = widths(row as u64, frequency.into());
        self.column::<0>(word_width, pairs);
        self.column::<1>(count_width, pairs);
        self.ends.push(self.bytes.len());
        self.n_pairs += pairs.len() as u64;
    }

    fn column<const COLUMN: usize>(&mut self, width: u64, pairs: &[[u32; 2]]) {
        let (bytes, values) = (&mut self.bytes, pairs.iter().map(|pair| pair[COLUMN]));
        match width {
            1 => bytes.extend(values.map(|value| value as u8)),
            2 => bytes.extend(values.flat_map(|value| (value as u16).to_le_bytes())),
            _ => bytes.extend(values.flat_map(u32::to_le_bytes)),
        }
    }
}

pub struct TableWriter {
    file: CheckedWriter,
    row_bounds: Vec<u64>,
    n_pairs: u64,
}

impl TableWriter {
    pub fn new(file: File) -> Self {
        Self {
            file: CheckedWriter::new(file),
            row_bounds: vec![0],
            n_pairs: 0,
        }
    }

    pub fn add_rows(&mut self, runs: &[EncodedRows]) -> Result<()> {
        for rows in runs {
            let start = self.file.len();
            let ends = rows.ends.iter().map(|&end| start + end as u64);
            self.row_bounds.extend(ends);
            self.n_pairs += rows.n_pairs;
            self.file.write(&rows.bytes)?;
        }
        Ok(())
    }

    pub fn finish(self, vocabulary: &Vocabulary, n_documents: u64) -> Result<Table> {
        let (mut file, words) = (self.file, &vocabulary.words);
        let mut word_bounds = vec![file.len()];
        for word in words {
            file.write(word)?;
            word_bounds.push(file.len());
        }
        let mut alphabetical: Vec<u32> = (0..words.len() as u32).collect();
        alphabetical.sort_unstable_by_key(|&number| &words[number as usize]);

        let index_start = file.len();
        let bounds = self.row_bounds.iter().chain(&word_bounds);
        file.write(&Vec::from_iter(bounds.flat_map(|at| at.to_le_bytes())))?;
        let numbers = vocabulary.frequencies.iter().chain(&alphabetical);
        file.write(&Vec::from_iter(numbers.flat_map(|n| n.to_le_bytes())))?;
        file.end_block()?;

        let n_words = words.len() as u64;
        let fingerprint = file.fingerprint() ^ n_documents;
        for field in [n_documents, n_words, self.n_pairs, fingerprint, index_start] {
            file.write(&field.to_le_bytes())?;
        }
        Table::new(CheckedFile::open(&file.finish()?, UNSAVED)?)
    }
}

/// A table opened for reading, from any number of threads.
pub struct Table {
    file: CheckedFile,
    pub n_documents: u64,
    pub n_words: u64,
    pub n_pairs: u64,
    pub fingerprint: u64,
    // Where the four arrays of the index start.
    row_bounds: u64,
    word_bounds: u64,
    frequencies: u64,
    alphabetical: u64,
}

impl Table {
    /// Takes constant time. Errors, now and later, call the table `name`.
    pub fn open(path: &Path, name: &str) -> Result<Self> {
        Self::new(CheckedFile::open(&File::open(path)?, name)?)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::new(CheckedFile::from_bytes(bytes, UNSAVED)?)
    }

    fn new(file: CheckedFile) -> Result<Self> {
        let (footer, _) = file.block(file.n_blocks() - 1)?.as_chunks();
        let [n_documents, n_words, n_pairs, fingerprint, row_bounds] =
            std::array::from_fn(|field| u64::from_le_bytes(footer[field]));
        let index_end = u128::from(row_bounds) + 24 * u128::from(n_words) + 16;
        if n_words > u32::MAX.into() || index_end > (file.n_blocks() * BLOCK) as u128 {
            return Err(file.damaged("its index lies outside its counts"));
        }
        let word_bounds = row_bounds + 8 * (n_words + 1);
        let frequencies = word_bounds + 8 * (n_words + 1);
        Ok(Self {
            file,
            n_documents,
            n_words,
            n_pairs,
            fingerprint,
            row_bounds,
            word_bounds,
            frequencies,
            alphabetical: frequencies + 4 * n_words,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        self.file.raw()
    }

    /// Checks every block, advancing `control` by the bytes read.
    pub fn verify(&self, control: &Control) -> Result<()> {
        (0..self.file.n_blocks()).try_for_each(|index| {
            control.advance(self.file.block(index)?.len() as u64);
            control.check()
        })
    }

    /// Checks the table and writes a copy.
    pub fn copy_to(&self, path: &Path, control: &Control) -> Result<()> {
        self.verify(control)?;
        let mut copy = File::create_new(path)?;
        for bytes in self.bytes().chunks(1 << 22) {
            control.check()?;
            copy.write_all(bytes)?;
        }
        Ok(())
    }

    /// Words are numbered by falling frequency, and then by their UTF-8 bytes.
    pub fn number(&self, word: &str) -> Result<Option<u32>> {
        let number_at = |place| Ok(self.file.integer(self.alphabetical, 4, place)? as u32);
        let compare = |place| Ok(self.word(number_at(place)?)?.cmp(word));
        search(self.n_words, compare)?.map(number_at).transpose()
    }

    pub fn word(&self, number: u32) -> Result<&str> {
        let letters = self.file.get(self.span(self.word_bounds, number)?)?;
        str::from_utf8(letters).map_err(|_| self.file.damaged("a word is not UTF-8"))
    }

    /// How many tweets hold both words.
    pub fn together(&self, a: u32, b: u32) -> Result<u64> {
        let (file, row, other) = (&self.file, a.max(b), u64::from(a.min(b)));
        let span = self.span(self.row_bounds, row)?;
        let frequency = file.integer(self.frequencies, 4, row.into())?;
        if a == b {
            return Ok(frequency);
        }
        let (word_width, count_width) = widths(row.into(), frequency);
        let n_pairs = span.end.saturating_sub(span.start) / (word_width + count_width);
        let compare = |place| Ok(file.integer(span.start, word_width, place)?.cmp(&other));
        let counts = span.start + n_pairs * word_width;
        search(n_pairs, compare)?.map_or(Ok(0), |place| file.integer(counts, count_width, place))
    }

    fn span(&self, bounds: u64, number: u32) -> Result<std::ops::Range<u64>> {
        let number = u64::from(number);
        ensure!(number < self.n_words, "the table has no word {number}");
        let bound = |index| self.file.integer(bounds, 8, index);
        Ok(bound(number)?..bound(number + 1)?)
    }
}

/// Binary search in which looking at an item can fail.
fn search(len: u64, compare: impl Fn(u64) -> Result<Ordering>) -> Result<Option<u64>> {
    let (mut low, mut high) = (0, len);
    while low < high {
        let middle = low.midpoint(high);
        match compare(middle)? {
            Ordering::Less => low = middle + 1,
            Ordering::Greater => high = middle,
            Ordering::Equal => return Ok(Some(middle)),
        }
    }
    Ok(None)
}
