//! The tweets that a range of rows needs, indexed by word.

use std::ops::Range;

use rayon::prelude::*;

use super::tweets::{SortedTweets, tweets_of};
use crate::control::Control;
use crate::ensure;
use crate::error::Result;

/// Spare words after the last tweet, so that any tweet can be read this many words at a time.
pub const STRIDE: usize = 16;

/// Each group has an index over all the rows, so very many groups would cost more than they save.
const MAX_GROUPS: usize = 16;

/// The words before a given word in one tweet, as (start, length) in `Group::words`.
pub type Posting = [u32; 2];

/// Groups divide the tweets between them, so that they load in parallel.
pub struct Shard {
    pub groups: Vec<Group>,
}

pub struct Group {
    first_row: usize,
    /// A piece of the tweets that have a word in the shard, each cut after its last such word.
    pub words: Vec<u32>,
    /// Row `first_row + i` has `postings[bounds[i]..bounds[i + 1]]`.
    bounds: Vec<u32>,
    postings: Vec<Posting>,
}

/// Cuts the rows into shards of at most `memory` bytes. A row larger than that is a shard.
pub fn plan(tweets: &SortedTweets, frequencies: &[u32], memory: usize) -> Vec<Range<usize>> {
    // A group numbers its words with 32 bits.
    let memory = (memory as u64).min(u32::MAX.into());
    let mut shards = Vec::new();
    let (mut start, mut n_postings, mut n_words) = (0, 0, 0);
    for (row, &frequency) in frequencies.iter().enumerate() {
        let postings = u64::from(frequency);
        let words = tweets.neighbours()[row] + 2 * postings;
        n_postings += postings;
        n_words += words;
        // A tweet is loaded once, however many of its words are in the shard.
        let loaded = n_words.min(tweets.n_terms() + tweets.len());
        if 8 * n_postings + 4 * loaded > memory && row > start {
            shards.push(start..row);
            (start, n_postings, n_words) = (row, postings, words);
        }
    }
    shards.push(start..frequencies.len());
    shards
}

impl Shard {
    pub fn load(tweets: &SortedTweets, rows: Range<usize>, control: &Control) -> Result<Self> {
        let n_groups = rayon::current_num_threads().min(MAX_GROUPS);
        let groups = (0..n_groups).into_par_iter().map(|group| {
            let pieces = (group..tweets.n_pieces()).step_by(n_groups);
            Group::load(tweets, pieces, rows.clone(), control)
        });
        Ok(Self {
            groups: groups.collect::<Result<_>>()?,
        })
    }
}

impl Group {
    fn load(
        tweets: &SortedTweets,
        pieces: impl Iterator<Item = usize>,
        rows: Range<usize>,
        control: &Control,
    ) -> Result<Self> {
        let mut words = Vec::new();
        // Counted two places up, so that filling the postings leaves each bound in its place.
        let mut bounds = vec![0u32; rows.len() + 2];
        for piece in pieces {
            control.check()?;
            for tweet in tweets_of(&tweets.piece(piece)?) {
                let inside = words_below(tweet, rows.start)..words_below(tweet, rows.end);
                if inside.is_empty() {
                    continue;
                }
                words.push(inside.end as u32);
                words.extend_from_slice(&tweet[..inside.end]);
                for &word in &tweet[inside] {
                    bounds[word as usize - rows.start + 2] += 1;
                }
            }
        }
        ensure!(
            words.len() <= u32::MAX as usize,
            "one word is in too many tweets to count; count a sample of them"
        );
        for index in 1..bounds.len() {
            bounds[index] += bounds[index - 1];
        }

        let mut postings = vec![[0; 2]; bounds[rows.len() + 1] as usize];
        let mut start = 1;
        for tweet in tweets_of(&words) {
            control.check()?;
            for before in words_below(tweet, rows.start)..tweet.len() {
                let next = &mut bounds[tweet[before] as usize - rows.start + 1];
                postings[*next as usize] = [start as u32, before as u32];
                *next += 1;
            }
            start += tweet.len() + 1;
        }
        words.extend([0; STRIDE]);
        Ok(Self {
            first_row: rows.start,
            words,
            bounds,
            postings,
        })
    }

    pub fn postings(&self, row: usize) -> &[Posting] {
        let index = row - self.first_row;
        &self.postings[self.bounds[index] as usize..self.bounds[index + 1] as usize]
    }
}

#[inline]
fn words_below(tweet: &[u32], limit: usize) -> usize {
    match tweet {
        [first, ..] if *first as usize >= limit => 0,
        [.., last] if (*last as usize) < limit => tweet.len(),
        _ => tweet.partition_point(|&word| (word as usize) < limit),
    }
}
