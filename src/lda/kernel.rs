//! A fast and exact way to draw from `conditional`, word by word.
//!
//! With `weight_k = (n_kw + beta) / (n_k + V beta)`, the conditional is `(n_dk + alpha_k) weight_k`.
//! Most of a word's tokens lie in its eight commonest topics, the *head*, whose counts stay in
//! vector registers. The other topics are the *tail*. One uniform number falls on a line of:
//!
//! ```text
//! | the head's masses | sum of alpha_k weight_k in the tail | pool length * largest tail weight |
//! ```
//!
//! The last part only bounds the tail's sum of `n_dk weight_k`, which is worked out when the number
//! falls there. If it falls beyond that sum, it is rejected and another is drawn.

use fearless_simd::{Level, dispatch, f32x8, i16x16, i32x8, prelude::*, u32x8};

use super::NO_TOPIC;
use super::draw::{LANES, running_sum};
use super::layout::{DocumentShard, Entry, Token, WordShard};
use super::tail::Tail;
use crate::control::Control;
use crate::error::Result;
use crate::random::Random;
use crate::simd::prefetch;

/// How many tokens ahead a pool is fetched into the cache.
const LOOK_AHEAD: usize = 12;
const TOKENS_BETWEEN_CHECKS: usize = 1 << 12;

/// The tokens that one document shard has of one word shard.
pub struct Block<'a> {
    pub documents: &'a mut DocumentShard,
    pub words: &'a mut WordShard,
    pub tail: &'a mut Tail,
    pub random: &'a mut Random,
}

impl Block<'_> {
    pub fn sweep(self, level: Level, control: &Control) -> Result<()> {
        dispatch!(level, simd => self.sweep_with(simd, control))
    }

    #[inline(always)]
    fn sweep_with<S: Simd>(self, simd: S, control: &Control) -> Result<()> {
        let (words, tail) = (self.words, self.tail);
        let mut random = self.random.clone();
        let DocumentShard {
            tokens,
            runs,
            chunks,
            rows,
            row_lengths,
            ..
        } = self.documents;
        let (tokens, chunks, rows) = (&mut tokens[..], &mut chunks[..], &mut rows[..]);
        let mut entries = Vec::new();
        for run in &runs[words.number] {
            let mut head = Head::open(simd, words.topics(run.word), tail);
            for index in run.tokens.start as usize..run.tokens.end as usize {
                if index % TOKENS_BETWEEN_CHECKS == 0 {
                    control.check()?;
                }
                match tokens.get(index + LOOK_AHEAD) {
                    Some(next) if next.length > 0 => {
                        let first = chunks.as_ptr().wrapping_add(next.place as usize);
                        prefetch(first);
                        prefetch(
                            first
                                .cast::<u16>()
                                .wrapping_add(usize::from(next.length) - 1),
                        );
                    }
                    Some(next) => {
                        let row = rows.as_ptr().wrapping_add(next.place as usize * tail.width);
                        for topic in head.topics {
                            prefetch(row.cast::<u32>().wrapping_add(topic as usize));
                        }
                    }
                    None => {}
                }
                let Token {
                    place,
                    length,
                    detail,
                } = &mut tokens[index];
                let (place, length) = (*place as usize, usize::from(*length));
                if length > 0 {
                    let pool = ShortPool {
                        topics: &mut chunks[place..][..length.div_ceil(LANES)],
                        length,
                        position: usize::from(*detail),
                    };
                    head.redraw(pool, tail, &mut random);
                } else {
                    let pool = LongPool {
                        row: &mut rows[place * tail.width..][..tail.width],
                        length: row_lengths[place] as usize,
                        topic: detail,
                    };
                    head.redraw(pool, tail, &mut random);
                }
            }
            head.close(tail, &mut entries);
            words.store(run.word, &mut entries);
            entries.clear();
        }
        *self.random = random;
        Ok(())
    }
}

/// A word's commonest topics. Lanes from `used` on have topic 0 and no mass.
struct Head<S: Simd> {
    simd: S,
    used: usize,
    topics: [u32; LANES],
    /// Each topic in both halves of its lane; in unused lanes, a number that is no topic.
    doubled: u32x8<S>,
    counts: i32x8<S>,
    totals: i32x8<S>,
    alpha: f32x8<S>,
    beta: f32x8<S>,
    v_beta: f32x8<S>,
}

impl<S: Simd> Head<S> {
    #[inline(always)]
    fn open(simd: S, entries: &[Entry], tail: &mut Tail) -> Self {
        let (head, rest) = entries.split_at(entries.len().min(LANES));
        let (mut topics, mut doubled) = ([0; LANES], [u32::MAX; LANES]);
        let (mut counts, mut totals) = ([0; LANES], [0; LANES]);
        let (mut alpha, mut beta) = ([0.0; LANES], [0.0; LANES]);
        for (lane, entry) in head.iter().enumerate() {
            topics[lane] = u32::from(entry.topic());
            doubled[lane] = doubled_topic(entry.topic());
            counts[lane] = entry.count();
            (totals[lane], alpha[lane]) = tail.lend(entry.topic());
            beta[lane] = tail.beta;
        }
        tail.open(rest);
        Self {
            simd,
            used: head.len(),
            topics,
            doubled: u32x8::load_array(simd, doubled),
            counts: u32x8::load_array(simd, counts).cast_signed(),
            totals: u32x8::load_array(simd, totals).cast_signed(),
            alpha: f32x8::load_array(simd, alpha),
            beta: f32x8::load_array(simd, beta),
            v_beta: f32x8::splat(simd, tail.v_beta),
        }
    }

    #[inline(always)]
    fn close(self, tail: &mut Tail, entries: &mut Vec<Entry>) {
        let (counts, totals) = (self.counts.to_array(), self.totals.to_array());
        for lane in 0..self.used {
            let topic = self.topics[lane] as u16;
            tail.take_back(topic, counts[lane] as u32, totals[lane] as u32, entries);
        }
        tail.close(entries);
    }

    /// Draws a new topic for the pool's current token.
    #[inline(always)]
    fn redraw(&mut self, mut pool: impl Pool<S>, tail: &mut Tail, random: &mut Random) {
        let simd = self.simd;
        let old = pool.topic();
        let own = self.doubled.simd_eq(doubled_topic(old));
        // A true lane of a mask is -1, so adding one takes the token out of the counts.
        let n_dk: f32x8<S> = (pool.counts(self) + own.to_vector()).to_float();
        self.counts += own.to_vector();
        self.totals += own.to_vector();
        pool.take_out();
        if own.to_bitmask() == 0 && old != NO_TOPIC {
            tail.remove(old);
        }
        let (n_kw, n_k): (f32x8<S>, f32x8<S>) = (self.counts.to_float(), self.totals.to_float());
        let masses = (n_dk + self.alpha) * (n_kw + self.beta) / (n_k + self.v_beta);
        let ends = running_sum(simd, masses);
        let starts = ends.shift_elements_right::<1>(0.0);

        let mut pool_mass = pool.length() as i32 as f32 * tail.largest;
        let new = loop {
            let total = f32x8::splat(simd, ends[LANES - 1]) + (tail.prior_mass() + pool_mass);
            let point = total * random.unit_f32();
            let hit = starts.simd_le(point) & point.simd_lt(ends);
            // Rounding can leave the point in two lanes, or in an unused one.
            let lanes = hit.to_bitmask() as u32;
            let lane = lanes.trailing_zeros() as usize;
            if lane < self.used && lanes & lanes.wrapping_sub(1) == 0 {
                self.counts -= hit.to_vector();
                self.totals -= hit.to_vector();
                break self.topics[lane % LANES] as u16;
            }
            let point = point[0] - ends[LANES - 1];
            let picked = if point < 0.0 {
                None
            } else if point < tail.prior_mass() {
                tail.pick_by_prior(simd, point)
            } else {
                pool_mass = pool.weigh(simd, tail);
                let index = tail.in_pool.pick(simd, point - tail.prior_mass());
                index.map(|index| pool.topic_at(index))
            };
            if let Some(topic) = picked {
                tail.add(topic);
                break topic;
            }
        };
        pool.put_in(new);
    }
}

#[inline(always)]
fn doubled_topic(topic: u16) -> u32 {
    u32::from(topic) * 0x1_0001
}

/// A pool, seen from the token being drawn.
trait Pool<S: Simd> {
    fn length(&self) -> usize;
    fn topic(&self) -> u16;
    /// n_dk for the head's topics. What it gives for unused lanes does not matter.
    fn counts(&self, head: &Head<S>) -> i32x8<S>;
    fn take_out(&mut self);
    fn put_in(&mut self, topic: u16);
    /// Fills `tail.in_pool`, and returns the tail's sum of `n_dk weight_k`.
    fn weigh(&self, simd: S, tail: &mut Tail) -> f32;
    /// The topic of an index into `tail.in_pool`.
    fn topic_at(&self, index: usize) -> u16;
}

struct ShortPool<'a> {
    topics: &'a mut [[u16; LANES]],
    length: usize,
    position: usize,
}

impl<S: Simd> Pool<S> for ShortPool<'_> {
    #[inline(always)]
    fn length(&self) -> usize {
        self.length
    }

    #[inline(always)]
    fn topic(&self) -> u16 {
        self.topics.as_flattened()[self.position]
    }

    /// Compares the pool's topics with the whole head, two at a time.
    #[inline(always)]
    fn counts(&self, head: &Head<S>) -> i32x8<S> {
        let wanted: i16x16<S> = head.doubled.bitcast();
        let mut matches = i16x16::splat(head.simd, 0);
        for chunk in self.topics.iter() {
            for &[a, b] in chunk.as_chunks().0 {
                let pair = u32x8::splat(head.simd, u32::from(a) | u32::from(b) << 16);
                matches -= wanted.simd_eq(pair.bitcast::<i16x16<S>>()).to_vector();
            }
        }
        matches.pairwise_widening_add()
    }

    #[inline(always)]
    fn take_out(&mut self) {
        self.topics.as_flattened_mut()[self.position] = NO_TOPIC;
    }

    #[inline(always)]
    fn put_in(&mut self, topic: u16) {
        self.topics.as_flattened_mut()[self.position] = topic;
    }

    #[inline(always)]
    fn weigh(&self, simd: S, tail: &mut Tail) -> f32 {
        tail.weigh_tokens(simd, self.topics)
    }

    #[inline(always)]
    fn topic_at(&self, index: usize) -> u16 {
        self.topics.as_flattened()[index]
    }
}

struct LongPool<'a> {
    row: &'a mut [[u32; LANES]],
    length: usize,
    topic: &'a mut u16,
}

impl<S: Simd> Pool<S> for LongPool<'_> {
    #[inline(always)]
    fn length(&self) -> usize {
        self.length
    }

    #[inline(always)]
    fn topic(&self) -> u16 {
        *self.topic
    }

    #[inline(always)]
    fn counts(&self, head: &Head<S>) -> i32x8<S> {
        let row = self.row.as_flattened();
        i32x8::from_fn(head.simd, |lane| row[head.topics[lane] as usize] as i32)
    }

    #[inline(always)]
    fn take_out(&mut self) {
        if *self.topic != NO_TOPIC {
            self.row.as_flattened_mut()[usize::from(*self.topic)] -= 1;
        }
    }

    #[inline(always)]
    fn put_in(&mut self, topic: u16) {
        *self.topic = topic;
        self.row.as_flattened_mut()[usize::from(topic)] += 1;
    }

    #[inline(always)]
    fn weigh(&self, simd: S, tail: &mut Tail) -> f32 {
        tail.weigh_row(simd, self.row)
    }

    #[inline(always)]
    fn topic_at(&self, index: usize) -> u16 {
        index as u16
    }
}
