//! Where the tokens and their pools lie in memory.
//!
//! Tokens are kept word by word. A short pool is just its tokens' topics, a cache line or two, so
//! it needs no counts. A long pool is a row of n_dk.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::bounds::Bounds;
use super::pools::Row;
use super::words::Words;
use super::{LANES, NO_TOPIC, kernel};
use crate::control::Control;
use crate::error::Result;
use crate::lda::deal::{Deal, Hand};
use crate::lda::shards::{Entry, PoolShard, Round, Stream};
use crate::pages::Pages;

/// In a short pool: the pool's first chunk, its length, and the token's position in it.
/// In a long pool: the pool's row, 0, and the token's topic.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Token {
    pub place: u32,
    pub length: u16,
    pub detail: u16,
}

/// The tokens of one word in one pool shard.
pub struct Run {
    /// The word's place in its word shard.
    pub word: u32,
    pub tokens: Range<u32>,
}

pub struct Pools<'a> {
    deal: &'a Deal<'a>,
    pub hand: &'a Hand,
    k: usize,
    pub tokens: Pages<Token>,
    /// For each word shard.
    pub runs: Vec<Vec<Run>>,
    /// The topics of the short pools, each pool padded to whole chunks.
    pub chunks: Pages<[u16; LANES]>,
    /// n_dk of the long pools, and then enough padding for the last to be a `Row`.
    pub rows: Vec<u32>,
    /// One for each long pool. Those come first in the hand.
    pub opening_sums: Vec<u64>,
    pub bounds: Bounds,
}

impl<'a> Pools<'a> {
    pub fn topic(&self, token: Token) -> u16 {
        match token.length {
            0 => token.detail,
            _ => self.chunks[token.place as usize..].as_flattened()[usize::from(token.detail)],
        }
    }

    /// Each token, pool after pool: its place in the corpus, and its place in `tokens`.
    pub fn places(&self) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        let (deal, hand, mut next) = (self.deal, self.hand, vec![0; self.deal.homes.len()]);
        for (runs, vocabulary) in self.runs.iter().zip(&deal.vocabularies) {
            for run in runs {
                next[vocabulary[run.word as usize] as usize] = run.tokens.start;
            }
        }
        let in_corpus = (0..hand.lengths.len()).flat_map(move |pool| deal.tokens(hand, pool));
        in_corpus.map(move |token| {
            let here = &mut next[deal.documents.words()[token] as usize];
            *here += 1;
            (token, *here as usize - 1)
        })
    }
}

impl<'a> PoolShard<'a> for Pools<'a> {
    type Words = Words;

    fn new(deal: &'a Deal, hand: &'a Hand, k: usize, control: &Control) -> Result<Self> {
        let mut counts = vec![0; deal.documents.n_words()];
        for pool in 0..hand.lengths.len() {
            control.check()?;
            (deal.tokens(hand, pool))
                .for_each(|token| counts[deal.documents.words()[token] as usize] += 1);
        }
        let mut end = 0;
        let mut runs_of = |vocabulary: &Vec<u32>| {
            let runs = (0..).zip(vocabulary).map(|(place, &word)| {
                let start = end;
                end += counts[word as usize];
                Run {
                    word: place,
                    tokens: start..end,
                }
            });
            runs.filter(|run| !run.tokens.is_empty()).collect()
        };
        let runs = deal.vocabularies.iter().map(&mut runs_of).collect();
        let n_long = (hand.lengths).partition_point(|&length| length > longest_short_pool(k));
        let chunks_of = |&length: &u32| (length as usize).div_ceil(LANES);
        let mut chunks = Pages::zeroed(hand.lengths[n_long..].iter().map(chunks_of).sum())?;
        chunks.fill([NO_TOPIC; LANES]);
        let mut shard = Self {
            deal,
            hand,
            k,
            tokens: Pages::zeroed(end as usize)?,
            runs,
            chunks,
            rows: vec![0; n_long * k + size_of::<Row>() / size_of::<u32>()],
            opening_sums: vec![0; n_long],
            bounds: Bounds::new(k),
        };

        let (mut places, mut n_chunks) = (shard.places(), 0);
        for (pool, &length) in hand.lengths.iter().enumerate() {
            control.check()?;
            for (position, (_, here)) in (0..length).zip(&mut places) {
                let (place, length, detail) = match pool < n_long {
                    true => (pool as u32, 0, NO_TOPIC),
                    false => (n_chunks, length as u16, position as u16),
                };
                shard.tokens[here] = Token {
                    place,
                    length,
                    detail,
                };
            }
            if pool >= n_long {
                n_chunks += length.div_ceil(LANES as u32);
            }
        }
        Ok(shard)
    }

    fn assign(&mut self, topics: &[i16], control: &Control) -> Result<()> {
        self.places().try_for_each(|(in_corpus, here)| {
            let (token, topic) = (&mut self.tokens[here], topics[in_corpus] as u16);
            let place = token.place as usize;
            if token.length == 0 {
                token.detail = topic;
                self.rows[place * self.k + usize::from(topic)] += 1;
            } else {
                self.chunks[place..].as_flattened_mut()[usize::from(token.detail)] = topic;
            }
            control.check()
        })
    }

    fn count_words(shards: &[Self], words: &mut Words, control: &Control) -> Result<()> {
        let mut runs: Vec<_> = (shards.iter())
            .map(|shard| shard.runs[words.number].iter().peekable())
            .collect();
        let (mut counts, mut entries) = (vec![0; shards[0].k], Vec::new());
        for word in 0..words.len() {
            control.check()?;
            for (shard, runs) in shards.iter().zip(&mut runs) {
                let run = runs.next_if(|run| run.word == word);
                for token in run.map_or(0..0, |run| run.tokens.clone()) {
                    let topic = shard.topic(shard.tokens[token as usize]);
                    if counts[usize::from(topic)] == 0 {
                        entries.push(Entry::new(topic, 0));
                    }
                    counts[usize::from(topic)] += 1;
                }
            }
            for entry in &mut entries {
                let count = std::mem::take(&mut counts[usize::from(entry.topic())]);
                *entry = Entry::new(entry.topic(), count);
            }
            words.store(word, &entries);
            entries.clear();
        }
        Ok(())
    }

    fn sweep(&mut self, words: &mut Words, stream: &mut Stream, round: &Round) -> Result<()> {
        kernel::sweep(self, words, stream, round)
    }

    fn for_each_token(&self, control: &Control, mut visit: impl FnMut(usize, u16)) -> Result<()> {
        self.places().try_for_each(|(token, here)| {
            visit(token, self.topic(self.tokens[here]));
            control.check()
        })
    }

    fn for_each_pool(&self, mut visit: impl FnMut(&mut [Entry])) {
        let n_long = self.opening_sums.len();
        let mut room = vec![Entry::default(); self.k + 1];
        for row in self.rows.chunks(self.k).take(n_long) {
            visit(above_zero((0..).zip(row.iter().copied()), &mut room));
        }
        let mut counts = vec![0; self.k];
        let mut rest = self.chunks.as_flattened();
        for &length in &self.hand.lengths[n_long..] {
            let topics = &rest[..length as usize];
            rest = &rest[topics.len().next_multiple_of(LANES)..];
            for &topic in topics {
                counts[usize::from(topic)] += 1;
            }
            let taken = (topics.iter()).map(|&k| (k, std::mem::take(&mut counts[usize::from(k)])));
            visit(above_zero(taken, &mut room));
        }
    }
}

/// A row of counts is quicker to read than a pool longer than this, and takes little more room.
fn longest_short_pool(k: usize) -> u32 {
    (k as u32 / 4).max(48)
}

/// Lists the counts above 0 in `room`, which must be longer than that list.
#[inline(always)]
fn above_zero(counts: impl Iterator<Item = (u16, u32)>, room: &mut [Entry]) -> &mut [Entry] {
    let mut kept = 0;
    // Writing every entry and keeping only some is cheaper than a branch.
    for (topic, count) in counts {
        room[kept] = Entry::new(topic, count);
        kept += usize::from(count > 0);
    }
    &mut room[..kept]
}
