//! The counts that all shards share, and the changes that wait for the end of a round.

use rayon::prelude::*;

use super::layout::Layout;
use super::totals::Totals;
use super::words::{Change, Words};
use crate::control::Control;
use crate::error::Result;

/// How many changes ahead their counts are fetched into the cache.
const LOOK_AHEAD: usize = 16;

pub struct Counts {
    pub words: Words,
    pub totals: Totals,
    /// K counts for each author who is cut between batches.
    pub authors: Vec<u32>,
    /// Each word's part. One thread applies a part's changes; the results do not depend on the cut.
    pub parts: Vec<u8>,
}

impl Counts {
    /// Counts the layout's tweets into `words`, which must be empty.
    pub fn new(
        mut words: Words,
        layout: &Layout,
        k: usize,
        v_beta: f64,
        control: &Control,
    ) -> Result<Self> {
        let (mut by_topic, mut n_tokens) = (vec![0; k], 0);
        let mut authors = vec![0; layout.rows * k];
        let mut editor = words.edit();
        for batch in &layout.batches {
            for (tweet, tokens) in batch.each_tweet() {
                n_tokens += tweet.length;
                for token in tokens {
                    // One long post can be the first to touch hundreds of megabytes of counts.
                    control.check()?;
                    by_topic[tweet.topic()] += token.switch();
                    editor.apply(Change {
                        word: token.word() as u32,
                        topic: tweet.topic,
                        in_topic: token.switch() as i8,
                        in_background: 1 - token.switch() as i8,
                    });
                }
            }
            for (row, tweets) in batch.each_run() {
                if let Some(row) = row {
                    (tweets.iter()).for_each(|t| authors[row as usize * k + t.topic()] += 1);
                }
            }
        }
        let parts = match rayon::current_num_threads() {
            1 => 1,
            threads => (2 * threads).min(256),
        };
        Ok(Self {
            parts: words.partition(parts),
            words,
            totals: Totals::new(by_topic, n_tokens, v_beta),
            authors,
        })
    }

    pub fn author_row(&self, row: u32) -> &[u32] {
        let k = self.totals.by_topic.len();
        &self.authors[row as usize * k..][..k]
    }

    /// Applies and empties every shard's changes.
    pub fn catch_up(&mut self, shards: &mut [Pending]) {
        let mut rest = self.words.edit();
        let mut first = 0;
        let editors: Vec<_> = (0..shards[0].words.len())
            .map(|part| {
                let words = self.parts[first..].partition_point(|&p| usize::from(p) == part);
                first += words;
                rest.split_off(words)
            })
            .collect();
        let parts = editors.into_par_iter().enumerate().with_max_len(1);
        parts.for_each(|(part, mut editor)| {
            for changes in shards.iter().map(|shard| &shard.words[part]) {
                for (index, &change) in changes.iter().enumerate() {
                    if let Some(&later) = changes.get(index + LOOK_AHEAD) {
                        editor.prefetch(later);
                    }
                    editor.apply(change);
                }
            }
        });
        let mut moved = vec![0; self.totals.by_topic.len()];
        for shard in shards {
            shard.words.iter_mut().for_each(Vec::clear);
            for (all, part) in moved.iter_mut().zip(&mut shard.totals) {
                *all += std::mem::take(part);
            }
            for (cell, step) in shard.authors.drain(..) {
                self.authors[cell] = self.authors[cell].wrapping_add_signed(step);
            }
        }
        for (topic, &tokens) in moved.iter().enumerate().filter(|(_, tokens)| **tokens != 0) {
            self.totals.add(topic, tokens);
        }
    }
}

/// One shard's changes in the current round.
pub struct Pending {
    /// By the word's part.
    words: Vec<Vec<Change>>,
    pub totals: Vec<i32>,
    authors: Vec<(usize, i32)>,
}

impl Pending {
    pub fn new(counts: &Counts) -> Self {
        let parts = counts.parts.last().map_or(0, |&last| usize::from(last) + 1);
        Self {
            words: vec![Vec::new(); parts],
            totals: vec![0; counts.totals.by_topic.len()],
            authors: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add_words(&mut self, parts: &[u8], changes: &[Change]) {
        for &change in changes {
            self.words[usize::from(parts[change.word as usize])].push(change);
        }
    }

    /// Notes how a shard's copy of an author's row has come to differ.
    pub fn add_author(&mut self, counts: &Counts, row: u32, copy: &[u32]) {
        let cells = row as usize * copy.len()..;
        for ((cell, &old), &new) in cells.zip(counts.author_row(row)).zip(copy) {
            if new != old {
                self.authors.push((cell, new as i32 - old as i32));
            }
        }
    }
}
