//! Counting the rows of a shard.
//!
//! A loop over each tweet's few words would mispredict its end every time. So the words are first
//! copied, a fixed stride at a time, into one long buffer, and counted from there.

use std::ops::Range;

use super::shard::{Group, Posting, STRIDE, Shard};
use super::table::EncodedRows;
use super::tweets::{MAX_TERMS, SortedTweets};
use crate::control::Control;
use crate::error::Result;
use crate::simd::{ones, prefetch};

/// The buffer is counted once it holds this many words, while it is still in the first cache.
const BUFFERED: usize = 1024;
const PREFETCH_AHEAD: usize = 24;

pub fn count(
    shard: &Shard,
    rows: Range<usize>,
    tweets: &SortedTweets,
    frequencies: &[u32],
    control: &Control,
) -> Result<EncodedRows> {
    let mut counter = RowCounter::new(rows.end);
    let mut encoded = EncodedRows::default();
    for row in rows {
        // Looking at every count is cheaper than marking the ones used, if most will be used.
        let is_sparse = tweets.neighbours()[row] < row as u64;
        for group in &shard.groups {
            counter.add(group, row, is_sparse, control)?;
        }
        let n_pairs = if is_sparse {
            counter.take_marked(row)
        } else {
            counter.take_all(row)
        };
        encoded.push(row, frequencies[row], &counter.pairs[..n_pairs]);
    }
    Ok(encoded)
}

struct RowCounter {
    buffer: Vec<u32>,
    /// All 0 between rows, as `marks` is.
    counts: Vec<u32>,
    /// In a sparse row, a bit for each count that is not 0.
    marks: Vec<u64>,
    /// The finished row, as (word, count).
    pairs: Vec<[u32; 2]>,
}

impl RowCounter {
    fn new(n_words: usize) -> Self {
        Self {
            buffer: vec![0; BUFFERED + MAX_TERMS.min(n_words) + STRIDE],
            counts: vec![0; n_words],
            marks: vec![0; n_words.div_ceil(64)],
            pairs: vec![[0; 2]; n_words],
        }
    }

    fn add(&mut self, group: &Group, row: usize, is_sparse: bool, control: &Control) -> Result<()> {
        let (postings, words) = (group.postings(row), &group.words[..]);
        let fetch = |&[start, len]: &Posting| {
            let first = words.as_ptr().wrapping_add(start as usize);
            prefetch(first);
            prefetch(first.wrapping_add((len as usize).max(STRIDE) - 1));
        };
        postings.iter().take(PREFETCH_AHEAD).for_each(fetch);
        let mut filled = 0;
        for (index, &[start, len]) in postings.iter().enumerate() {
            if let Some(ahead) = postings.get(index + PREFETCH_AHEAD) {
                fetch(ahead);
            }
            let (start, len) = (start as usize, len as usize);
            self.buffer[filled..filled + STRIDE].copy_from_slice(&words[start..start + STRIDE]);
            if len > STRIDE {
                self.buffer[filled..filled + len].copy_from_slice(&words[start..start + len]);
            }
            filled += len;
            if filled >= BUFFERED {
                control.check()?;
                self.count_buffer(std::mem::take(&mut filled), is_sparse);
            }
        }
        self.count_buffer(filled, is_sparse);
        control.check()
    }

    fn count_buffer(&mut self, filled: usize, is_sparse: bool) {
        let (words, counts) = (&self.buffer[..filled], &mut self.counts[..]);
        if is_sparse {
            let marks = &mut self.marks[..];
            for &word in words {
                counts[word as usize] += 1;
                marks[word as usize / 64] |= 1 << (word % 64);
            }
        } else {
            for &word in words {
                counts[word as usize] += 1;
            }
        }
    }

    fn take_all(&mut self, row: usize) -> usize {
        let pairs = &mut self.pairs[..];
        let mut n_pairs = 0;
        for (&count, word) in self.counts[..row].iter().zip(0..) {
            pairs[n_pairs] = [word, count];
            n_pairs += usize::from(count != 0);
        }
        self.counts[..row].fill(0);
        n_pairs
    }

    fn take_marked(&mut self, row: usize) -> usize {
        let (pairs, counts) = (&mut self.pairs[..], &mut self.counts[..]);
        let mut n_pairs = 0;
        for (block, marks) in self.marks[..row.div_ceil(64)].iter_mut().enumerate() {
            for word in ones(std::mem::take(marks)).map(|bit| 64 * block + bit) {
                pairs[n_pairs] = [word as u32, std::mem::take(&mut counts[word])];
                n_pairs += 1;
            }
        }
        n_pairs
    }
}
