//! Where the tokens and their counts lie in memory.
//!
//! Tokens are kept word by word. A short pool is just its tokens' topics, a cache line or two, so
//! it needs no counts. A long pool is a row of n_dk. A word is a list of the topics that it has.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use rayon::prelude::*;

use super::NO_TOPIC;
use crate::control::Control;
use crate::documents::Documents;
use crate::error::Result;
use crate::priors::Histogram;

pub const LANES: usize = 8;

/// In a short pool: the pool's first chunk, its length, and the token's position in it.
/// In a long pool: the pool's row, 0, and the token's topic.
#[derive(Clone, Copy, Default)]
pub struct Token {
    pub place: u32,
    pub length: u16,
    pub detail: u16,
}

/// The tokens of one word in one document shard.
pub struct Run {
    /// The word's place in its word shard.
    pub word: u32,
    pub tokens: Range<u32>,
}

pub struct DocumentShard {
    k: usize,
    pub longest_pool: usize,
    pub tokens: Vec<Token>,
    /// For each word shard.
    pub runs: Vec<Vec<Run>>,
    /// The topics of the short pools, each pool padded to whole chunks.
    pub chunks: Vec<[u16; LANES]>,
    /// n_dk of the long pools, each row padded to whole chunks.
    pub rows: Vec<[i32; LANES]>,
    short_lengths: Vec<u16>,
    /// The documents, pool after pool.
    members: Vec<u32>,
    /// Where each word's tokens start.
    starts: Vec<u32>,
}

impl DocumentShard {
    fn new(
        documents: Documents,
        pools: &[&[u32]],
        k: usize,
        vocabularies: &[Vec<u32>],
        control: &Control,
    ) -> Result<Self> {
        let members = pools.concat();
        let mut starts = vec![0; documents.n_words()];
        for &document in &members {
            control.check()?;
            for &word in documents.get(document as usize) {
                starts[word as usize] += 1;
            }
        }
        let mut end = 0;
        let mut runs_of = |vocabulary: &Vec<u32>| {
            let runs = (0..).zip(vocabulary).map(|(place, &word)| {
                let start = end;
                end += std::mem::replace(&mut starts[word as usize], start);
                Run {
                    word: place,
                    tokens: start..end,
                }
            });
            runs.filter(|run| !run.tokens.is_empty()).collect()
        };
        let runs = vocabularies.iter().map(&mut runs_of).collect();

        let mut tokens = vec![Token::default(); end as usize];
        let mut next = starts.clone();
        let (mut n_chunks, mut n_rows, mut short_lengths) = (0, 0, Vec::new());
        for pool in pools {
            control.check()?;
            let length = pool_length(documents, pool);
            let is_long = length > longest_short_pool(k);
            let words = pool.iter().flat_map(|&d| documents.get(d as usize));
            for (position, &word) in words.enumerate() {
                tokens[next[word as usize] as usize] = match is_long {
                    true => Token {
                        place: n_rows as u32,
                        length: 0,
                        detail: NO_TOPIC,
                    },
                    false => Token {
                        place: n_chunks as u32,
                        length: length as u16,
                        detail: position as u16,
                    },
                };
                next[word as usize] += 1;
            }
            if is_long {
                n_rows += 1;
            } else {
                short_lengths.push(length as u16);
                n_chunks += length.div_ceil(LANES);
            }
        }
        Ok(Self {
            k,
            longest_pool: pools.first().map_or(0, |pool| pool_length(documents, pool)),
            tokens,
            runs,
            chunks: vec![[NO_TOPIC; LANES]; n_chunks],
            rows: vec![[0; LANES]; n_rows * k.div_ceil(LANES)],
            short_lengths,
            members,
            starts,
        })
    }

    fn topic(&self, token: Token) -> u16 {
        match token.length {
            0 => token.detail,
            _ => self.chunks[token.place as usize..].as_flattened()[usize::from(token.detail)],
        }
    }

    fn assign(&mut self, documents: Documents, topics: &[i16], control: &Control) -> Result<()> {
        let width = self.k.div_ceil(LANES);
        for (in_corpus, here) in places(documents, &self.members, &self.starts) {
            control.check()?;
            let (token, topic) = (&mut self.tokens[here], topics[in_corpus] as u16);
            let place = token.place as usize;
            if token.length == 0 {
                token.detail = topic;
                self.rows[place * width..].as_flattened_mut()[usize::from(topic)] += 1;
            } else {
                self.chunks[place..].as_flattened_mut()[usize::from(token.detail)] = topic;
            }
        }
        Ok(())
    }

    #[cfg(test)]
    pub fn place_of(&self, documents: Documents, token: usize) -> usize {
        let mut places = places(documents, &self.members, &self.starts);
        places.find(|place| place.0 == token).unwrap().1
    }

    /// Shows each pool's counts above 0 to `visit`.
    #[inline(always)]
    pub fn for_each_pool(&self, mut visit: impl FnMut(&mut [Entry])) {
        let mut entries = vec![Entry::default(); self.k + 1];
        // Writing every entry and keeping only some is cheaper than a branch.
        let keep = |entries: &mut [Entry], kept: &mut usize, topic: u16, count: u32| {
            entries[*kept] = Entry::new(topic, count);
            *kept += usize::from(count > 0);
        };
        for row in self.rows.chunks(self.k.div_ceil(LANES)) {
            let mut kept = 0;
            for (topic, &count) in (0..).zip(row.as_flattened()) {
                keep(&mut entries, &mut kept, topic, count as u32);
            }
            visit(&mut entries[..kept]);
        }
        let mut counts = vec![0; self.k];
        let mut rest = self.chunks.as_flattened();
        for &length in &self.short_lengths {
            let topics = &rest[..usize::from(length)];
            rest = &rest[topics.len().next_multiple_of(LANES)..];
            for &topic in topics {
                counts[usize::from(topic)] += 1;
            }
            let mut kept = 0;
            for &topic in topics {
                let count = std::mem::take(&mut counts[usize::from(topic)]);
                keep(&mut entries, &mut kept, topic, count);
            }
            visit(&mut entries[..kept]);
        }
    }

    /// For each topic, how often each n_dk occurs.
    pub fn topic_histograms(&self) -> Vec<Histogram> {
        let mut histograms = vec![Histogram::default(); self.k];
        self.for_each_pool(|entries| {
            for entry in entries {
                histograms[usize::from(entry.topic())].add(entry.count());
            }
        });
        histograms
    }
}

/// A row of counts is quicker to read than a pool longer than this, and takes little more room.
fn longest_short_pool(k: usize) -> usize {
    (k / 4).max(48)
}

fn pool_length(documents: Documents, pool: &[u32]) -> usize {
    pool.iter().map(|&d| documents.span(d as usize).len()).sum()
}

/// Each token of a shard: its place in the corpus, and its place in the shard.
fn places<'a>(
    documents: Documents<'a>,
    members: &'a [u32],
    starts: &[u32],
) -> impl Iterator<Item = (usize, usize)> + use<'a> {
    let mut next = starts.to_vec();
    let in_corpus = (members.iter()).flat_map(move |&document| documents.span(document as usize));
    in_corpus.map(move |token| {
        let here = &mut next[documents.words()[token] as usize];
        *here += 1;
        (token, *here as usize - 1)
    })
}

/// A topic and a word's count in it. Sorting puts the largest counts first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry(u64);

impl Entry {
    pub fn new(topic: u16, count: u32) -> Self {
        Self(u64::from(!count) << 32 | u64::from(topic))
    }

    pub fn topic(self) -> u16 {
        self.0 as u16
    }

    pub fn count(self) -> u32 {
        !(self.0 >> 32) as u32
    }
}

pub struct WordShard {
    pub number: usize,
    /// Each word's part of `entries`, which is followed by room for all topics that it could have.
    spans: Vec<Range<u32>>,
    entries: Vec<Entry>,
}

impl WordShard {
    fn new(number: usize, capacities: impl Iterator<Item = u32>) -> Self {
        let mut end = 0;
        let spans = capacities.map(|capacity| {
            end += capacity;
            end - capacity..end - capacity
        });
        Self {
            number,
            spans: spans.collect(),
            entries: vec![Entry::default(); end as usize],
        }
    }

    #[inline(always)]
    pub fn topics(&self, word: u32) -> &[Entry] {
        let span = &self.spans[word as usize];
        &self.entries[span.start as usize..span.end as usize]
    }

    /// The list is kept sorted, so that it depends on the assignments and not on their history.
    #[inline(always)]
    pub fn store(&mut self, word: u32, entries: &mut [Entry]) {
        entries.sort_unstable();
        let span = &mut self.spans[word as usize];
        span.end = span.start + entries.len() as u32;
        self.entries[span.start as usize..span.end as usize].copy_from_slice(entries);
    }

    /// Each word's counts above 0, the largest first.
    pub fn words(&self) -> impl Iterator<Item = &[Entry]> {
        (0..self.spans.len() as u32).map(|word| self.topics(word))
    }

    fn recount(&mut self, shards: &[DocumentShard], control: &Control) -> Result<()> {
        let mut runs: Vec<_> = (shards.iter())
            .map(|shard| shard.runs[self.number].iter().peekable())
            .collect();
        let (mut counts, mut entries) = (vec![0; shards[0].k], Vec::new());
        for word in 0..self.spans.len() as u32 {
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
            self.store(word, &mut entries);
            entries.clear();
        }
        Ok(())
    }
}

pub struct Layout {
    pub document_shards: Vec<DocumentShard>,
    pub word_shards: Vec<WordShard>,
    pub pool_lengths: Histogram,
}

impl Layout {
    /// Lays out the tokens, none of which has a topic yet.
    pub fn new(
        documents: Documents,
        groups: &[u32],
        k: usize,
        shards: usize,
        control: &Control,
    ) -> Result<Self> {
        let mut frequencies = vec![0; documents.n_words()];
        for &word in documents.words() {
            frequencies[word as usize] += 1;
        }
        let vocabularies = deal(&frequencies, shards);
        control.check()?;

        let mut by_pool: Vec<u32> = (0..documents.len() as u32).collect();
        by_pool.par_sort_by_key(|&document| groups[document as usize]);
        let pools: Vec<&[u32]> = by_pool
            .chunk_by(|&a, &b| groups[a as usize] == groups[b as usize])
            .collect();
        let lengths: Vec<u32> = (pools.iter())
            .map(|pool| pool_length(documents, pool) as u32)
            .collect();
        control.check()?;

        let document_shards = deal(&lengths, shards).into_par_iter().map(|hand| {
            let pools: Vec<_> = hand.iter().map(|&pool| pools[pool as usize]).collect();
            DocumentShard::new(documents, &pools, k, &vocabularies, control)
        });
        let word_shards = vocabularies.iter().enumerate().map(|(number, words)| {
            let capacity = |&word: &u32| frequencies[word as usize].min(k as u32);
            WordShard::new(number, words.iter().map(capacity))
        });
        Ok(Self {
            document_shards: document_shards.collect::<Result<_>>()?,
            word_shards: word_shards.collect(),
            pool_lengths: Histogram::of(lengths),
        })
    }

    /// Gives the tokens their first topics, listed in corpus order.
    pub fn assign(
        &mut self,
        documents: Documents,
        topics: &[i16],
        control: &Control,
    ) -> Result<()> {
        (self.document_shards.par_iter_mut())
            .try_for_each(|shard| shard.assign(documents, topics, control))?;
        (self.word_shards.par_iter_mut())
            .try_for_each(|shard| shard.recount(&self.document_shards, control))
    }

    /// The tokens' topics, in corpus order.
    pub fn assignments(&self, documents: Documents) -> Vec<i16> {
        let by_shard = self.document_shards.par_iter().map(|shard| {
            let places = places(documents, &shard.members, &shard.starts);
            let mut topics = Vec::with_capacity(shard.tokens.len());
            topics.extend(places.map(|(_, here)| shard.topic(shard.tokens[here]) as i16));
            topics
        });
        let mut topics = vec![0; documents.words().len()];
        for (shard, own) in (self.document_shards.iter()).zip(by_shard.collect::<Vec<_>>()) {
            let mut rest = &own[..];
            for span in shard.members.iter().map(|&d| documents.span(d as usize)) {
                topics[span.clone()].copy_from_slice(&rest[..span.len()]);
                rest = &rest[span.len()..];
            }
        }
        topics
    }
}

/// Shares out the items that have any size, largest first, each to the emptiest shard.
///
/// Pools thus come in order of length, which makes the kernel's branches predictable.
fn deal(sizes: &[u32], shards: usize) -> Vec<Vec<u32>> {
    let mut items: Vec<_> = (sizes.iter().copied().map(Reverse).zip(0..))
        .filter(|&(Reverse(size), _)| size > 0)
        .collect();
    items.par_sort_unstable();
    let mut loads: BinaryHeap<_> = (0..shards).map(|shard| Reverse((0, shard))).collect();
    let mut hands = vec![Vec::new(); shards];
    for (Reverse(size), item) in items {
        let mut emptiest = loads.peek_mut().expect("there is at least one shard");
        let Reverse((load, shard)) = &mut *emptiest;
        *load += size;
        hands[*shard].push(item);
    }
    hands
}
