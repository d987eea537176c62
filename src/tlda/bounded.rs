//! A fast and exact way to draw a tweet's topic: rejection from cheap upper bounds.
//!
//! A topic's *score* is a 16-bit upper bound on the log of its weight: the sum of its codes for the
//! tweet's words and author, less m times its cost. One uniform number falls on a line of:
//!
//! ```text
//! | the current topic's weight | the mass of every other topic's score |
//! ```
//!
//! Mostly it falls on the first part, and a lower bound on that weight is enough to show so. If it
//! falls on another topic, that one weight is worked out, and the topic is accepted with
//! probability weight / mass. After a rejection its score is lowered to fit and the draw repeats.

use fearless_simd::{f32x16, i16x32, i32x16, prelude::*, u16x32};

use super::steps;
use super::view::View;
use super::words::{LANES, LINE_TOPICS, Line};
use crate::random::Random;

/// The most tokens whose codes and costs fit a score.
pub const LONGEST: usize = 100;
/// After this many rejections it is cheaper to work out every weight.
const TRIES: usize = 32;
/// Scores further below the best are raised to this depth, which keeps their mass a normal `f32`.
const DEPTH: i16 = 800;
const LOWEST: i16 = i16::MIN + DEPTH;
/// Copy j of a word weighs `n + beta + j`, at most the larger of `1.5 (n + beta)` and `3 j`.
const ONE_AND_A_HALF: u16 = 5;
const ONE: i32 = 1f32.to_bits() as i32;

/// The power to which the weights are raised: 1, or less while the chain is being annealed.
#[derive(Clone, Copy)]
pub struct Coolness {
    /// What one step adds to the bits of an `f32`.
    per_step: i32,
}

impl Coolness {
    const FULL: f64 = (1 << 20) as f64;

    pub fn near(power: f64) -> Self {
        let per_step = (power * Self::FULL) as i32;
        Self { per_step }
    }

    #[inline(always)]
    pub fn power(self) -> f64 {
        f64::from(self.per_step) / Self::FULL
    }

    /// At least `2^(steps * power / 8)`, as a float's mantissa rises in a line between powers of 2.
    #[inline(always)]
    fn mass(self, steps: i16) -> f32 {
        f32::from_bits((ONE + i32::from(steps) * self.per_step) as u32)
    }
}

/// Room for a tweet's tokens; a power of two, so that indices need no checks.
const ROOM: usize = 128;

pub struct Bounded {
    scores: Vec<i16>,
    /// Where the codes begin for each common word's first topic token.
    firsts: [u32; ROOM],
    n_firsts: usize,
    /// Each other topic token's word, and how many copies came before it.
    others: Vec<(u32, u32)>,
    m: u32,
    /// A lower bound on the current topic's score.
    current: f64,
    /// `steps::exact` of the base of the word codes, and of V beta.
    base: f64,
    v_beta: f64,
    #[cfg(test)]
    pub rejections: usize,
}

impl Bounded {
    pub fn new(k: usize, base: f64, v_beta: f64) -> Self {
        Self {
            scores: vec![0; k.next_multiple_of(LINE_TOPICS)],
            firsts: [0; ROOM],
            n_firsts: 0,
            others: Vec::new(),
            m: 0,
            current: 0.0,
            base: steps::exact(base),
            v_beta: steps::exact(v_beta),
            #[cfg(test)]
            rejections: 0,
        }
    }

    /// Takes in a tweet, fills `held` with each token's count in its topic, and returns m.
    #[inline(always)]
    pub fn read(&mut self, view: View, held: &mut [u32]) -> u32 {
        let (words, topic, beta) = (view.words, view.topic, view.priors.beta);
        let by_author = f64::from(view.author.counts[topic] - 1) + view.priors.alpha[topic];
        let mut low = steps::low(by_author);
        let (mut m, mut j, mut n_firsts) = (0, 0, 0);
        self.others.clear();
        for (token, held) in view.tokens.iter().zip(held) {
            let (word, switch) = (token.word(), token.switch());
            *held = words.count(word, topic);
            if token.repeats() || word >= words.common {
                j *= u32::from(token.repeats());
                if switch == 1 {
                    low += steps::low(f64::from(*held - 1 - j) + beta);
                    self.others.push((word as u32, j));
                }
                j += switch;
            } else {
                low += steps::low(f64::from(*held - switch) + beta) & -i64::from(switch);
                self.firsts[n_firsts % ROOM] = (word * words.width) as u32;
                n_firsts += switch as usize;
                j = switch;
            }
            m += switch;
        }
        let cost = view.totals.costs[topic] + steps::ERROR + self.base;
        self.current = low as f64 * steps::LOW_UNIT - f64::from(m) * cost;
        (self.m, self.n_firsts) = (m, n_firsts);
        m
    }

    /// The new topic of the tweet last read, or `None` if too many were rejected.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        view: View,
        coolness: Coolness,
        random: &mut Random,
    ) -> Option<usize> {
        self.score(simd, view);
        let used = view.priors.alpha.len().next_multiple_of(LANES);
        let bits_per_step = coolness.power() / steps::PER_BIT;
        let mut current = None;
        for _ in 0..TRIES {
            let (best, lanes) = masses(simd, &self.scores[..used], coolness);
            let others = f64::from(sum(lanes));
            let bits = |score: f64| (score - f64::from(best)) * bits_per_step;
            let unit = random.unit();
            let stays = |weight: f64| unit * others < (1.0 - unit) * weight;
            if stays(steps::power_below(bits(self.current))) {
                return Some(view.topic);
            }
            let current = *current.get_or_insert_with(|| self.exact_score(view, view.topic));
            if stays(libm::exp2(bits(current))) {
                return Some(view.topic);
            }
            let point = (random.unit() * others) as f32;
            let picked = pick(
                &self.scores[..used],
                best,
                lanes.to_array(),
                coolness,
                point,
            );
            let Some((topic, mass)) = picked else {
                continue;
            };
            if topic < view.priors.alpha.len() && topic != view.topic {
                let score = self.exact_score(view, topic);
                if random.unit() * f64::from(mass) < libm::exp2(bits(score)) {
                    return Some(topic);
                }
                self.scores[topic] = score.max(f64::from(LOWEST)).ceil() as i16;
                #[cfg(test)]
                {
                    self.rejections += 1;
                }
            }
        }
        None
    }

    #[inline(always)]
    fn exact_score(&self, view: View, topic: usize) -> f64 {
        steps::from_nats(view.log_weight(topic, self.m))
            - f64::from(self.m) * (self.base - self.v_beta)
    }

    /// Scores every topic but the current one.
    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, view: View) {
        let words = view.words;
        let mut line = 0;
        while line + 2 <= words.width {
            self.score_lines::<S, 2>(simd, view, line);
            line += 2;
        }
        if line < words.width {
            self.score_lines::<S, 1>(simd, view, line);
        }
        for &(word, j) in &self.others {
            if word as usize >= words.common {
                let unseen = i16::from(words.coder.code(j));
                for entry in words.list(word as usize) {
                    let code = i16::from(words.coder.code(u32::from(entry.count) + j));
                    self.scores[usize::from(entry.topic)] += code - unseen;
                }
            }
        }
        self.scores[view.topic] = LOWEST;
    }

    #[inline(always)]
    fn score_lines<S: Simd, const N: usize>(&mut self, simd: S, view: View, first: usize) {
        let words = view.words;
        let codes: &[Line] = &words.codes;
        // Pairs of codes are added whole, and the high bytes' share is taken back out at the end.
        let mut low = [u16x32::splat(simd, 0); N];
        let mut high = low;
        for &start in &self.firsts[..self.n_firsts] {
            let lines = &codes[start as usize + first..][..N];
            for i in 0..N {
                let pairs = u16x32::load_array_ref(simd, &lines[i]);
                low[i] += pairs;
                high[i] += pairs >> 8;
            }
        }
        for i in 0..N {
            low[i] -= high[i] << 8;
        }
        let mut unseen = 0;
        for &(word, j) in &self.others {
            if word as usize >= words.common {
                unseen += i16::from(words.coder.code(j));
                continue;
            }
            let lines = &codes[word as usize * words.width + first..][..N];
            let least = u16::from(words.coder.code(3 * j));
            let more = if j > 0 { ONE_AND_A_HALF } else { 0 };
            for i in 0..N {
                let pairs = u16x32::load_array_ref(simd, &lines[i]);
                low[i] += ((pairs & 0xff) + more).max(least);
                high[i] += ((pairs >> 8) + more).max(least);
            }
        }
        let m = self.m as i16;
        let topics = first * LINE_TOPICS..(first + N) * LINE_TOPICS;
        let scores = &mut self.scores[topics.clone()];
        let author = &view.author.codes[topics.clone()];
        let (whole, fraction) = (
            &view.totals.whole[topics.clone()],
            &view.totals.fraction[topics],
        );
        for i in 0..2 * N {
            let lanes = i * LANES..(i + 1) * LANES;
            let sums = if i % 2 == 0 { low[i / 2] } else { high[i / 2] };
            let cost = i16x32::from_slice(simd, &whole[lanes.clone()]) * m
                + ((i16x32::from_slice(simd, &fraction[lanes.clone()]) * m) >> 8);
            let by_author = i16x32::from_slice(simd, &author[lanes.clone()]);
            (sums.cast_signed() + by_author + unseen - cost).store_slice(&mut scores[lanes]);
        }
    }

    /// Bounds on the scores of the tweet last read: below for its topic, above for the others.
    #[cfg(test)]
    pub fn slack<S: Simd>(&mut self, simd: S, view: View) -> Vec<f64> {
        self.score(simd, view);
        let slack = |topic| match topic == view.topic {
            true => self.exact_score(view, topic) - self.current,
            false => f64::from(self.scores[topic]) - self.exact_score(view, topic),
        };
        (0..view.priors.alpha.len()).map(slack).collect()
    }
}

/// The best score, and the masses relative to it, summed down each of 16 lanes.
#[inline(always)]
fn masses<S: Simd>(simd: S, scores: &[i16], coolness: Coolness) -> (i16, f32x16<S>) {
    let vectors = scores.as_chunks::<LANES>().0;
    let mut best = i16x32::splat(simd, i16::MIN);
    for vector in vectors {
        best = best.max(i16x32::load_array_ref(simd, vector));
    }
    let best = best.reduce_max();
    let mut lanes = f32x16::splat(simd, 0.0);
    for vector in vectors {
        let gaps = i16x32::load_array_ref(simd, vector).max(best - DEPTH) - best;
        let (a, b): (i32x16<S>, i32x16<S>) = gaps.widen();
        lanes += (a * coolness.per_step + ONE).bitcast::<f32x16<S>>()
            + (b * coolness.per_step + ONE).bitcast::<f32x16<S>>();
    }
    (best, lanes)
}

/// Sums in a fixed order.
#[inline(always)]
fn sum<S: Simd>(lanes: f32x16<S>) -> f32 {
    let (a, b) = lanes.split();
    let (a, b) = (a + b).split();
    let four = (a + b).to_array();
    (four[0] + four[2]) + (four[1] + four[3])
}

/// The index that lies `point` into the masses, and its mass, unless rounding leaves it on none.
fn pick(
    scores: &[i16],
    best: i16,
    lanes: [f32; 16],
    coolness: Coolness,
    mut point: f32,
) -> Option<(usize, f32)> {
    let mut lies_in = |mass: f32| {
        let inside = point < mass;
        point -= if inside { 0.0 } else { mass };
        inside
    };
    let lane = lanes.into_iter().position(&mut lies_in)?;
    (lane..scores.len())
        .step_by(lanes.len())
        .map(|index| (index, coolness.mass(scores[index].max(best - DEPTH) - best)))
        .find(|&(_, mass)| lies_in(mass))
}
