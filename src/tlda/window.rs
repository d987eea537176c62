//! A few consecutive tweets, with the counts that their tokens need laid out beside them.
//!
//! Looking the counts up in one loop lets the cache misses overlap, and lets the draws take a
//! vector of tokens at a time. The switches that flip are noted, and collected in one loop too.
//! Both loops take a span of whole tweets, for which the counts must stay as they are.

use std::ops::Range;

use fearless_simd::{i32x16, prelude::*, u16x32};

use super::layout::{CHUNK, Chunk, Token, Tweet};
use super::words::{Change, Words};
use crate::random::Random;
use crate::simd::{ones, prefetch};

/// The tokens that one mask covers.
const BLOCK: usize = 64;
/// Beyond this many lines of a row, the processor's own prefetcher takes over.
const PREFETCHED_LINES: usize = 8;

/// The arrays have room for a block past the last token, where `tokens` holds background tokens.
#[derive(Default)]
pub struct Window {
    length: usize,
    /// As they were when the window opened.
    pub tokens: Vec<Token>,
    topics: Vec<u16>,
    /// Where each token's count lies in `Words::counts`.
    cells: Vec<usize>,
    /// Each token's count in its tweet's topic, and in the background.
    pub held: Vec<i32>,
    pub background: Vec<i32>,
    /// The first 16 bits of the uniform number that decides each token's switch.
    pub noise: Vec<u16>,
    /// The word of each token that is `Chunk::plain`.
    pub plain: Vec<i32>,
    /// A bit for each token from `first`, where the last look-up began.
    flips: Vec<u64>,
    first: usize,
    changes: Vec<Change>,
}

impl Window {
    #[inline(always)]
    pub fn open<S: Simd>(
        &mut self,
        simd: S,
        tweets: &[Tweet],
        tokens: &[Token],
        words: &Words,
        random: &mut Random,
    ) {
        self.length = tokens.len();
        if self.tokens.len() < tokens.len() + BLOCK {
            self.make_room(tokens.len() + 2 * BLOCK);
        }
        self.tokens[..tokens.len()].copy_from_slice(tokens);
        self.tokens[tokens.len()..][..BLOCK].fill(Token::default());
        let mut start = 0;
        for tweet in tweets {
            let end = start + tweet.length as usize;
            self.set_topic(simd, start..end, tweet.topic);
            start = end;
        }
        self.find_cells(words);
        // A processor drops requests that come too fast, and making the noise spaces them out.
        let (noise, counts) = (
            &mut self.noise[..tokens.len().next_multiple_of(4)],
            words.counts.as_ptr(),
        );
        for (noise, cells) in noise
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(self.cells.as_chunks::<4>().0)
        {
            cells
                .iter()
                .for_each(|&cell| prefetch(counts.wrapping_add(cell)));
            let bits = random.bits();
            *noise = [0, 16, 32, 48].map(|shift| (bits >> shift) as u16);
        }
        self.find_plain(simd, words);
    }

    #[cold]
    fn make_room(&mut self, room: usize) {
        self.tokens.resize(room, Token::default());
        self.topics.resize(room, 0);
        self.cells.resize(room, 0);
        self.held.resize(room, 0);
        self.background.resize(room, 0);
        self.noise.resize(room, 0);
        self.plain.resize(room, 0);
        self.changes.resize(room, Change::default());
        self.flips.resize(room / BLOCK + 1, 0);
    }

    /// Spills over into the next tweets, so they must come later.
    #[inline(always)]
    fn set_topic<S: Simd>(&mut self, simd: S, span: Range<usize>, topic: u16) {
        let mut start = span.start;
        while start < span.end {
            u16x32::splat(simd, topic).store_slice(&mut self.topics[start..start + 32]);
            start += 32;
        }
    }

    #[inline(always)]
    fn find_cells(&mut self, words: &Words) {
        let (tokens, cells) = (&self.tokens[..self.length], &mut self.cells[..self.length]);
        // A rare word takes the last row, which is cheaper than a branch.
        let (k, last) = (words.k as u32, words.common.saturating_sub(1) as u32);
        for ((token, &topic), cell) in tokens.iter().zip(&self.topics).zip(&mut *cells) {
            *cell = (token.word() as u32).min(last) as usize * k as usize + usize::from(topic);
        }
    }

    #[inline(always)]
    fn find_plain<S: Simd>(&mut self, simd: S, words: &Words) {
        let (tokens, plain) = (&self.tokens[..], &mut self.plain[..]);
        let (codes, width, common) = (words.codes.as_ptr(), words.width, words.common);
        let mut found = 0;
        for start in (0..self.length).step_by(CHUNK) {
            let chunk = Chunk::load(simd, tokens, start);
            let lanes = chunk.plain(common);
            (chunk.words().compress(lanes)).store_slice(&mut plain[found..found + CHUNK]);
            found += lanes.to_bitmask().count_ones() as usize;
        }
        for line in 0..width.min(PREFETCHED_LINES) {
            for &word in &plain[..found] {
                prefetch(codes.wrapping_add(word as usize * width + line));
            }
        }
    }

    /// Fills `held` and `background`.
    #[inline(always)]
    pub fn look_up<S: Simd>(&mut self, simd: S, span: Range<usize>, words: &Words) {
        self.first = span.start;
        let (counts, in_background) = (&words.counts[..], &words.background[..]);
        let tokens = self.tokens[span.clone()]
            .iter()
            .zip(&self.cells[span.clone()]);
        let found = self.held[span.clone()]
            .iter_mut()
            .zip(&mut self.background[span.clone()]);
        for ((token, &cell), (held, background)) in tokens.zip(found) {
            *held = counts.get(cell).map_or(0, |&count| count as i32);
            *background = in_background[token.word()] as i32;
        }
        let mut start = span.start;
        while start < span.end && words.common < in_background.len() {
            let (block, mut rare) = (&self.tokens[start..start + BLOCK], 0);
            for first in (0..BLOCK).step_by(CHUNK) {
                rare |= Chunk::load(simd, block, first)
                    .rare(words.common)
                    .to_bitmask()
                    << first;
            }
            rare &= u64::MAX >> (start + BLOCK).saturating_sub(span.end);
            for at in ones(rare).map(|lane| start + lane) {
                self.held[at] = words.count(self.tokens[at].word(), self.topics[at].into()) as i32;
            }
            start += BLOCK;
        }
    }

    /// Gives the tweet at `span` another topic, which then holds its topic tokens too.
    #[inline(always)]
    pub fn move_tweet(&mut self, span: Range<usize>, topic: usize, words: &Words) {
        self.topics[span.clone()].fill(topic as u16);
        let (tokens, held) = (&self.tokens[span.clone()], &mut self.held[span]);
        // Each copy of a word adds itself to the one before, and then takes the last one's sum.
        let mut own = 0;
        for (token, held) in tokens.iter().zip(&mut *held) {
            own = own * u32::from(token.repeats()) + token.switch();
            *held = (words.count(token.word(), topic) + own) as i32;
        }
        for at in (1..tokens.len()).rev() {
            held[at - 1] = held[at - usize::from(!tokens[at].repeats())];
        }
    }

    /// Notes which switches flip in the chunk at `start`, in the span that was looked up last.
    #[inline(always)]
    pub fn flip(&mut self, start: usize, lanes: u32) {
        let place = start - self.first;
        let bits = u128::from(lanes) << (place % BLOCK);
        let blocks = &mut self.flips[place / BLOCK..][..2];
        blocks[0] |= bits as u64;
        blocks[1] |= (bits >> BLOCK) as u64;
    }

    /// Makes the flips in `tokens`, which are those of that span, and returns them.
    #[inline(always)]
    pub fn take_flips(&mut self, tokens: &mut [Token]) -> &[Change] {
        let (changes, mut n_changes) = (&mut self.changes[..], 0);
        let topics = self.topics[self.first..].as_chunks::<BLOCK>().0;
        for ((tokens, topics), flips) in tokens.chunks_mut(BLOCK).zip(topics).zip(&mut self.flips) {
            for lane in ones(std::mem::take(flips)) {
                changes[n_changes] = tokens[lane].flip(topics[lane]);
                n_changes += 1;
            }
        }
        &changes[..n_changes]
    }
}

/// The chunk of `counts` at `start`.
#[inline(always)]
pub fn chunk_of<S: Simd>(simd: S, counts: &[i32], start: usize) -> i32x16<S> {
    i32x16::from_slice(simd, &counts[start..start + CHUNK])
}

/// A bit for each lane before `lane`.
#[inline(always)]
pub fn below(lane: usize) -> u32 {
    (1 << lane) - 1
}
