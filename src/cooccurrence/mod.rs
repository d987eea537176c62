//! Counts of the tweets that hold each pair of words.
//!
//! No hash map of pairs is kept. Words are numbered by falling frequency and each tweet is sorted,
//! so the words of a tweet that are more frequent than `a` are simply those before `a`. Row `a` of
//! the table counts them:
//!
//! ```text
//! for each tweet that holds a:
//!     for b in the tweet, before a:  counts[b] += 1
//! write the counts that are not 0
//! ```
//!
//! Rows are independent. A *shard* is a range of rows whose tweets fit in memory: it is loaded in
//! one pass over the spooled tweets, its rows are counted in parallel, and they go to disk in order.

mod checked;
mod rows;
mod shard;
mod spool;
mod table;
#[cfg(test)]
mod tests;
mod tweets;
mod vocabulary;

use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub use self::table::Table;
pub use self::tweets::MAX_TERMS;

use self::shard::Shard;
use self::spool::Spool;
use self::table::TableWriter;
use self::tweets::SortedTweets;
use self::vocabulary::PartVocabularies;
use crate::control::Control;
use crate::documents::Documents;
use crate::ensure;
use crate::error::Result;

/// `Counter::finish` reports its progress in this many steps.
pub const STEPS: u64 = 1_000_000;

pub struct Settings {
    /// Words in fewer tweets are left out.
    pub min_df: u32,
    /// Tweets of fewer distinct words, rare ones included, are left out.
    pub min_terms: usize,
    /// Roughly the bytes to work in. The table is the same whatever this is.
    pub memory: usize,
    /// Where tweets wait when they outgrow `memory`, in files that have no name.
    pub scratch: PathBuf,
}

/// Takes a background a part at a time, then writes its table.
pub struct Counter {
    settings: Settings,
    vocabularies: PartVocabularies,
    /// For each part, its pieces of tweets, in the part's own word numbers.
    parts: Vec<Range<usize>>,
    pieces: Spool<u32>,
    n_tweets: u64,
}

impl Counter {
    pub fn new(settings: Settings) -> Self {
        Self {
            vocabularies: PartVocabularies::new(settings.memory / 16, &settings.scratch),
            parts: Vec::new(),
            pieces: Spool::new(settings.memory / 8, &settings.scratch),
            n_tweets: 0,
            settings,
        }
    }

    /// Adds tweets whose words number into `vocabulary`, which need not agree with other parts'.
    pub fn add(
        &mut self,
        vocabulary: &[impl AsRef<str>],
        documents: Documents,
        control: &Control,
    ) -> Result<()> {
        ensure!(
            vocabulary.len() == documents.n_words(),
            "the vocabulary does not match the documents"
        );
        self.n_tweets += documents.len() as u64;
        ensure!(
            self.n_tweets <= u32::MAX.into(),
            "a table holds at most {} tweets; count a sample of them",
            u32::MAX
        );
        let (pieces, frequencies) = tweets::distinct(documents, self.settings.min_terms, control)?;
        self.vocabularies.push(vocabulary, &frequencies)?;
        let first = self.pieces.len();
        for piece in pieces {
            self.pieces.push(piece)?;
        }
        self.parts.push(first..self.pieces.len());
        Ok(())
    }

    /// Writes the table to `path`, or else to a file that disappears with the table.
    pub fn finish(mut self, path: Option<&Path>, control: &Control) -> Result<Table> {
        let Settings {
            min_df,
            memory,
            ref scratch,
            ..
        } = self.settings;
        let vocabulary = self.vocabularies.merge(min_df, memory / 2, control)?;
        ensure!(
            !vocabulary.words.is_empty(),
            "no word is in {min_df} or more of the background's {} tweets; \
             give more tweets or lower --min-df (min_df in Python)",
            self.n_tweets
        );
        control.advance(STEPS / 10);

        let mut tweets = SortedTweets::new(vocabulary.words.len(), memory / 8, scratch);
        for (part, pieces) in self.parts.iter().enumerate() {
            let numbers = self.vocabularies.numbers(part, &vocabulary)?;
            tweets.add(&mut self.pieces, pieces.clone(), &numbers, control)?;
        }
        drop((self.pieces, self.vocabularies));
        control.advance(STEPS / 10);

        let mut writer = TableWriter::new(match path {
            Some(path) => File::create_new(path)?,
            None => tempfile::tempfile_in(scratch)?,
        });
        count_rows(
            &tweets,
            &vocabulary.frequencies,
            memory / 4 * 3,
            &mut writer,
            control,
        )?;
        writer.finish(&vocabulary, tweets.len())
    }
}

fn count_rows(
    tweets: &SortedTweets,
    frequencies: &[u32],
    shard_bytes: usize,
    writer: &mut TableWriter,
    control: &Control,
) -> Result<()> {
    let cost = |row: usize| tweets.neighbours()[row] + u64::from(frequencies[row]);
    let total: u64 = (0..frequencies.len()).map(cost).sum();
    // A task must outweigh the clearing of its array of counts.
    let task_cost = (2 * frequencies.len() as u64).max(1 << 19);
    // Two waves of rows are held at a time, one being counted and one being written.
    let threads = rayon::current_num_threads();
    let wave_len = (shard_bytes / (64 * task_cost as usize)).clamp(threads, 8 * threads);
    let mut done = 0;
    for rows in shard::plan(tweets, frequencies, shard_bytes) {
        let shard = Shard::load(tweets, rows.clone(), control)?;
        let count =
            |task: &Range<usize>| rows::count(&shard, task.clone(), tweets, frequencies, control);
        let mut counted = Vec::new();
        for wave in split(rows, task_cost, cost).chunks(wave_len) {
            let (written, next) = rayon::join(
                || writer.add_rows(&counted),
                || {
                    wave.par_iter()
                        .with_max_len(1)
                        .map(count)
                        .collect::<Result<_>>()
                },
            );
            written?;
            counted = next?;
            done += wave.iter().cloned().flatten().map(cost).sum::<u64>();
            let share = 0.2 + 0.8 * done as f64 / total as f64;
            control.advance(((share * STEPS as f64) as u64).saturating_sub(control.done()));
        }
        writer.add_rows(&counted)?;
    }
    Ok(())
}

/// Cuts `items` into runs that each end as soon as they cost `target`.
fn split(items: Range<usize>, target: u64, cost: impl Fn(usize) -> u64) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let (mut start, mut total) = (items.start, 0);
    for item in items.clone() {
        total += cost(item);
        if total >= target || item + 1 == items.end {
            runs.push(start..item + 1);
            (start, total) = (item + 1, 0);
        }
    }
    runs
}
