//! A topic for each token of a group, in proportion to its K masses and without a branch.
//!
//! Topic `k` is in column `k % 16`. A token draws a topic in every column at once, and then a
//! column. Every sum has a fixed order, so the instruction set cannot change the outcome.

use fearless_simd::{f32x16, i32x16, prelude::*, u32x16};

use super::groups::Starts;
use super::rows::{Count, SPARE_ROW};
use super::{LANES, NO_TOPIC, WIDEST};
use crate::lda::shards::Round;
use crate::random::Random;
use crate::simd::prefetch;

/// With a place for every `u8`, a lookup needs no bounds check.
pub type ByTopic<T> = [T; 256];

/// A token's mass for topic k is `(n_dk + alpha_k) (n_kw + beta) scale_k`.
#[repr(C, align(64))]
pub struct Terms {
    /// 0 from topic K on, which leaves the padding without mass.
    pub alpha: ByTopic<f32>,
    /// `1 / (n_k + V beta)`, and 0 for `NO_TOPIC`.
    pub scales: ByTopic<f32>,
    beta: f32,
    v_beta: f32,
    width: usize,
}

impl Terms {
    pub fn new(round: &Round) -> Self {
        let priors = round.priors;
        Self {
            alpha: std::array::from_fn(|k| priors.alpha.get(k).map_or(0.0, |&alpha| alpha as f32)),
            scales: [0.0; _],
            beta: priors.beta as f32,
            v_beta: (round.n_words as f64 * priors.beta) as f32,
            width: priors.alpha.len().div_ceil(LANES),
        }
    }

    #[inline(always)]
    pub fn set_totals<S: Simd>(&mut self, simd: S, totals: &ByTopic<u32>) {
        let totals = &totals.as_chunks().0[..self.width];
        for (totals, scales) in totals.iter().zip(self.scales.as_chunks_mut().0) {
            let denominators = floats(u32x16::load_array_ref(simd, totals)) + self.v_beta;
            (f32x16::splat(simd, 1.0) / denominators).store_array(scales);
        }
    }
}

/// Three uniform numbers for each token, cut from 64 random bits.
pub struct Chances<S: Simd> {
    in_columns: f32x16<S>,
    among_columns: f32x16<S>,
    /// Divided by 15: a proposal whose scale is no larger than this cannot be refused.
    pub refusal: f32x16<S>,
}

impl<S: Simd> Chances<S> {
    const REFUSAL_STEPS: f32 = 65536.0;
    const OTHER_TOKENS: f32 = (LANES - 1) as f32;

    #[inline(always)]
    pub fn new(simd: S, random: &mut Random) -> Self {
        let mut halves = [[0; LANES]; 2];
        for pair in halves.as_flattened_mut().as_chunks_mut().0 {
            let bits = random.bits();
            *pair = [bits as u32, (bits >> 32) as u32];
        }
        let first = u32x16::load_array(simd, halves[0]);
        let second = u32x16::load_array(simd, halves[1]);
        let low_bytes = ((first & 255) << 8) | (second & 255);
        let step = 1.0 / (1 << 24) as f32;
        Self {
            in_columns: floats(first >> 8) * step,
            among_columns: floats(second >> 8) * step,
            refusal: floats(low_bytes) * (1.0 / Self::REFUSAL_STEPS / Self::OTHER_TOKENS),
        }
    }

    /// The uniform number behind `refusal`, with `more` for its further digits.
    #[inline(always)]
    pub fn finer_refusal(&self, lane: usize, more: f64) -> f64 {
        f64::from(self.refusal[lane] * Self::OTHER_TOKENS) + more / f64::from(Self::REFUSAL_STEPS)
    }
}

pub struct Columns<S: Simd> {
    simd: S,
    /// For each token: each column's mass, and which of its topics was drawn.
    masses: [f32x16<S>; LANES],
    drawn: [i32x16<S>; LANES],
    totals: f32x16<S>,
    /// Each token's column, or `NO_TOPIC` in an empty lane.
    chosen: i32x16<S>,
}

impl<S: Simd> Columns<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self {
            simd,
            masses: [f32x16::splat(simd, 0.0); _],
            drawn: [i32x16::splat(simd, 0); _],
            totals: f32x16::splat(simd, 0.0),
            chosen: i32x16::splat(simd, 0),
        }
    }

    #[inline(always)]
    pub fn proposal(&self, lane: usize) -> u8 {
        let column = self.chosen[lane];
        ((self.drawn[lane][column as usize % LANES] * LANES as i32) | column) as u8
    }

    /// The sum of a token's masses.
    #[inline(always)]
    pub fn total(&self, lane: usize) -> f32 {
        self.totals[lane]
    }

    /// Draws the proposals of `group`, and meanwhile fetches the rows of the `next` into the cache.
    #[inline(always)]
    pub fn draw<C: Count>(
        &mut self,
        group: &Starts,
        next: &Starts,
        pools: &[C],
        words: &[f32],
        terms: &Terms,
        chances: &Chances<S>,
    ) {
        // With the width a constant, a row's loops are unrolled and its sums stay in registers.
        macro_rules! with_width {
            ($($width:literal)*) => {
                match terms.width {
                    $($width => for lane in 0..LANES {
                        prefetch_row::<_, $width>(pools, next.pools[lane]);
                        prefetch_row::<_, $width>(words, next.words[lane]);
                        let pool = row::<_, $width>(pools, group.pools[lane]);
                        let word = row::<_, $width>(words, group.words[lane]);
                        self.draw_in_columns(lane, pool, word, terms, chances.in_columns[lane]);
                    })*
                    _ => unreachable!("a row has at most {WIDEST} vectors"),
                }
            };
        }
        with_width!(1 2 3 4 5 6 7 8 9 10 11 12 13);
        let is_empty = u32x16::load_array_ref(self.simd, &group.pools).simd_eq(SPARE_ROW);
        let chosen = self.draw_among_columns(chances.among_columns);
        self.chosen = is_empty.select(i32x16::splat(self.simd, NO_TOPIC.into()), chosen);
    }

    #[inline(always)]
    fn draw_in_columns<C: Count, const WIDTH: usize>(
        &mut self,
        lane: usize,
        pool: &[[C; LANES]; WIDTH],
        word: &[[f32; LANES]; WIDTH],
        terms: &Terms,
        uniform: f32,
    ) {
        let simd = self.simd;
        let (alpha, scales) = (
            row::<_, WIDTH>(&terms.alpha, 0),
            row::<_, WIDTH>(&terms.scales, 0),
        );
        // Columns do not mix, so they can be taken a register at a time.
        for first in (0..LANES).step_by(S::f32s::LEN) {
            let part = || first..first + S::f32s::LEN;
            let mut sum = S::f32s::splat(simd, 0.0);
            let mut sums = [sum; WIDTH];
            for i in 0..WIDTH {
                let of_pool =
                    C::floats(simd, &pool[i][part()]) + f32::floats(simd, &alpha[i][part()]);
                let of_word = f32::floats(simd, &word[i][part()]) + terms.beta;
                let masses = of_pool * (of_word * f32::floats(simd, &scales[i][part()]));
                sum = if i == 0 { masses } else { sum + masses };
                sums[i] = sum;
            }
            let drawn = passed::<S, S::f32s, S::i32s>(simd, &sums, uniform);
            sum.store_slice(&mut self.masses[lane].as_mut_slice()[part()]);
            drawn.store_slice(&mut self.drawn[lane].as_mut_slice()[part()]);
        }
    }

    #[inline(always)]
    fn draw_among_columns(&mut self, uniforms: f32x16<S>) -> i32x16<S> {
        // Four shuffles transpose the square, which puts the tokens side by side.
        let mut sums = shuffle(shuffle(shuffle(shuffle(self.masses))));
        for column in 1..LANES {
            sums[column] += sums[column - 1];
        }
        self.totals = sums[LANES - 1];
        passed(self.simd, &sums, uniforms)
    }
}

/// In each lane, the index that a uniform number falls on among masses with these running `sums`.
#[inline(always)]
fn passed<S, F, I>(simd: S, sums: &[F], uniforms: impl SimdInto<F, S>) -> I
where
    S: Simd,
    F: SimdFloat<S, Element = f32>,
    I: SimdInt<S, Element = i32, ByteVector = F::ByteVector>,
{
    let last = sums.len() - 1;
    // Floats above 0 are in the order of their bits, and integers are compared on more ports.
    let point: I = (sums[last] * uniforms.simd_into(simd)).bitcast();
    let mut index = I::splat(simd, last as i32);
    for sum in &sums[..last] {
        let is_ahead = sum.bitcast::<I>().simd_gt(point);
        index += is_ahead.select(I::splat(simd, -1), I::splat(simd, 0));
    }
    index
}

#[inline(always)]
fn floats<S: Simd>(small: u32x16<S>) -> f32x16<S> {
    small.cast_signed().to_float()
}

#[inline(always)]
fn shuffle<S: Simd>(rows: [f32x16<S>; LANES]) -> [f32x16<S>; LANES] {
    let mut mixed = rows;
    for row in 0..LANES / 2 {
        (mixed[2 * row], mixed[2 * row + 1]) = rows[row].interleave(rows[row + LANES / 2]);
    }
    mixed
}

#[inline(always)]
fn row<C, const WIDTH: usize>(cells: &[C], start: u32) -> &[[C; LANES]; WIDTH] {
    let cells = &cells[start as usize..start as usize + WIDTH * LANES];
    (cells.as_chunks().0.first_chunk()).expect("the cells are that many vectors")
}

#[inline(always)]
fn prefetch_row<C, const WIDTH: usize>(cells: &[C], start: u32) {
    const CACHE_LINE: usize = 64;
    let first = cells.as_ptr().wrapping_add(start as usize).cast::<u8>();
    for offset in (0..WIDTH * LANES * size_of::<C>()).step_by(CACHE_LINE) {
        prefetch(first.wrapping_add(offset));
    }
}
