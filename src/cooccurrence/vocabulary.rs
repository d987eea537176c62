//! One vocabulary from those of many parts, in bounded memory.
//!
//! Most distinct words of a large background are rare names and tags that `min_df` will remove, and
//! there is no end to them. When they outgrow the memory allowed, words are divided by a hash and
//! each division is counted in a pass of its own.

use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::spool::Spool;
use crate::control::Control;
use crate::error::Result;

/// The number of a word that the table leaves out.
pub const DROPPED: u32 = u32::MAX;

/// What a word takes in a hash map, besides its letters.
const ENTRY_BYTES: usize = 72;
const MAX_DIVISIONS: u32 = 1 << 12;

/// The words kept, by falling frequency and then by word.
pub struct Vocabulary {
    pub words: Vec<Arc<[u8]>>,
    /// How many tweets hold each word.
    pub frequencies: Vec<u32>,
    numbers: HashMap<Arc<[u8]>, u32>,
}

/// Each part's words and their frequencies, as records of (frequency, length, letters).
pub struct PartVocabularies(Spool<u8>);

/// The words whose hash leaves `remainder` when divided by `count`, a power of two.
#[derive(Clone, Copy)]
struct Division {
    remainder: u32,
    count: u32,
}

impl Division {
    const WHOLE: Self = Self {
        remainder: 0,
        count: 1,
    };

    fn holds(self, word: &[u8]) -> bool {
        self.count == 1 || crc32fast::hash(word) & (self.count - 1) == self.remainder
    }

    fn halves(self) -> [Self; 2] {
        let count = 2 * self.count;
        [self.remainder, self.remainder + self.count].map(|remainder| Self { remainder, count })
    }
}

type Frequencies = HashMap<Box<[u8]>, u32>;

impl PartVocabularies {
    pub fn new(room: usize, scratch: &Path) -> Self {
        Self(Spool::new(room, scratch))
    }

    pub fn push(&mut self, words: &[impl AsRef<str>], frequencies: &[u32]) -> Result<()> {
        let mut record = Vec::new();
        for (word, frequency) in words.iter().zip(frequencies) {
            let letters = word.as_ref().as_bytes();
            record.extend(frequency.to_le_bytes());
            record.extend((letters.len() as u32).to_le_bytes());
            record.extend(letters);
        }
        self.0.push(record)
    }

    pub fn merge(&self, min_df: u32, memory: usize, control: &Control) -> Result<Vocabulary> {
        let mut kept = Vec::new();
        let mut divisions = vec![Division::WHOLE];
        while let Some(division) = divisions.pop() {
            match self.count(division, min_df, memory, control)? {
                Some(counted) => kept.extend(
                    counted
                        .into_iter()
                        .filter(|&(_, frequency)| frequency >= min_df)
                        .map(|(word, frequency)| (Reverse(frequency), Arc::<[u8]>::from(word))),
                ),
                None => divisions.extend(division.halves()),
            }
        }
        kept.sort_unstable();
        Ok(Vocabulary {
            frequencies: kept.iter().map(|(frequency, _)| frequency.0).collect(),
            numbers: kept.iter().map(|(_, word)| word.clone()).zip(0..).collect(),
            words: kept.into_iter().map(|(_, word)| word).collect(),
        })
    }

    /// For each word of a part, its number in `vocabulary`, or `DROPPED`.
    pub fn numbers(&self, part: usize, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
        let number = |(word, _)| vocabulary.numbers.get(word).copied().unwrap_or(DROPPED);
        Ok(entries(&self.0.get(part)?).map(number).collect())
    }

    /// The frequencies of one division's words, or `None` if they do not fit.
    fn count(
        &self,
        division: Division,
        min_df: u32,
        memory: usize,
        control: &Control,
    ) -> Result<Option<Frequencies>> {
        let mut counted = Frequencies::new();
        let mut bytes = 0;
        for part in 0..self.0.len() {
            control.check()?;
            // A word that is new in the last part has no other to reach `min_df` with.
            let least = if part + 1 == self.0.len() { min_df } else { 1 };
            for (word, frequency) in entries(&self.0.get(part)?) {
                if frequency == 0 || !division.holds(word) {
                    continue;
                }
                if let Some(total) = counted.get_mut(word) {
                    *total += frequency;
                    continue;
                }
                if frequency < least {
                    continue;
                }
                bytes += ENTRY_BYTES + word.len();
                if bytes > memory && !counted.is_empty() && division.count < MAX_DIVISIONS {
                    return Ok(None);
                }
                counted.insert(word.into(), frequency);
            }
        }
        Ok(Some(counted))
    }
}

fn entries(mut record: &[u8]) -> impl Iterator<Item = (&[u8], u32)> {
    std::iter::from_fn(move || {
        let (frequency, rest) = record.split_first_chunk()?;
        let (len, rest) = rest.split_first_chunk()?;
        let word;
        (word, record) = rest.split_at(u32::from_le_bytes(*len) as usize);
        Some((word, u32::from_le_bytes(*frequency)))
    })
}
