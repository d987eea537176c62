//! Whole-number upper bounds on the terms of `conditional`, for the word being drawn.
//!
//! A topic's *weight* is `(n_kw + beta) / (n_k + V beta)`. Its bound takes the denominator at the
//! low end of a narrow window round `n_k`, so moving a token is a few additions and no division.
//!
//! The sum of `alpha_k weight_k` has two parts. The *word part* has `n_kw` above the line, so only
//! the word's few topics add to it. The *smoothing part* has `beta` there, for every word alike.

use super::layout::{Entry, LANES};
use super::{Priors, conditional, pick};

/// The window reaches this share of the denominator either way.
const WINDOW: f64 = 1.0 / 256.0;
/// The smoothing part is also summed in groups of this many topics, to pick one quickly.
const GROUP: usize = 32;
const NO_SLOT: u16 = u16::MAX;

/// With a place for every `u16`, a lookup needs no bounds check. Unused pages stay untouched.
type Table<T> = Box<[T; 1 << 16]>;

fn table<T: Copy + Default>() -> Table<T> {
    let zeros = vec![T::default(); 1 << 16].into_boxed_slice();
    zeros.try_into().ok().expect("the length is the table's")
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Topic {
    /// What a token of the word adds to the weight, and to the word part.
    weight_step: u64,
    word_step: u64,
    alpha: f64,
    n_kw: u32,
    n_k: u32,
    /// The bounds hold while `n_k` lies from `least` to `least + width`.
    least: u32,
    width: u32,
    /// The conditional is at least this share, out of 2^32, of its bound.
    sure: u32,
    slot: u16,
}

pub struct Bounds {
    beta: f64,
    n_words: f64,
    /// The whole number that stands for 1.
    scale: f64,
    topics: Vec<Topic>,
    /// 0 from topic K on.
    weights: Table<u64>,
    float_weights: Table<f32>,
    /// The topics that the word has had since it was opened, and their shares of the word part.
    slot_topics: Table<u16>,
    slot_masses: Table<u64>,
    n_slots: u16,
    word_part: u64,
    smoothing_masses: Vec<[u64; GROUP]>,
    smoothing_groups: Vec<u64>,
    smoothing_part: u64,
}

impl Bounds {
    pub fn new(k: usize) -> Self {
        let unopened = Topic {
            slot: NO_SLOT,
            ..Topic::default()
        };
        Self {
            beta: 0.0,
            n_words: 0.0,
            scale: 0.0,
            topics: vec![unopened; k],
            weights: table(),
            float_weights: table(),
            slot_topics: table(),
            slot_masses: table(),
            n_slots: 0,
            word_part: 0,
            smoothing_masses: vec![[0; GROUP]; k.div_ceil(GROUP)],
            smoothing_groups: vec![0; k.div_ceil(GROUP)],
            smoothing_part: 0,
        }
    }

    /// Gets ready for a block, with no word open.
    pub fn start(&mut self, totals: &[u32], priors: &Priors, n_words: usize, longest_pool: usize) {
        (self.beta, self.n_words) = (priors.beta, n_words as f64);
        // No weight's bound exceeds 4, so no sum reaches 2^63.
        self.scale = (1u64 << 60) as f64 / (longest_pool as f64 + priors.alpha.iter().sum::<f64>());
        for (number, (&n_k, &alpha)) in totals.iter().zip(&priors.alpha).enumerate() {
            (self.topics[number].n_k, self.topics[number].alpha) = (n_k, alpha);
            self.centre_window(number);
        }
    }

    pub fn k(&self) -> usize {
        self.topics.len()
    }

    pub fn total(&self, topic: usize) -> u32 {
        self.topics[topic].n_k
    }

    #[inline(never)]
    fn centre_window(&mut self, number: usize) {
        let topic = &mut self.topics[number];
        let v_beta = self.n_words * self.beta;
        let reach = ((f64::from(topic.n_k) + v_beta) * WINDOW).min(1e9) as u32;
        topic.least = topic.n_k.saturating_sub(reach);
        topic.width = topic.n_k + reach - topic.least;
        // A token is drawn from counts that leave it out, and `n_k` is never below `n_kw`.
        let lowest = f64::from(topic.least.saturating_sub(1));
        let step = self.scale / (lowest.max(1.0) + v_beta);
        let floor = self.scale * self.beta / (lowest + v_beta);
        let terms = [step, step * topic.alpha, floor, floor * topic.alpha];
        let [weight_step, word_step, floor, smoothing] = terms.map(|term| term as i64 as u64 + 1);
        let coarsest = weight_step.min(word_step).min(floor).min(smoothing) as f64;
        let highest = f64::from(topic.least + topic.width).max(1.0);
        let share = (lowest + v_beta) / (highest + v_beta) * (1.0 - 1.0 / coarsest);
        topic.sure = (share * (1u64 << 32) as f64) as u32;

        let n_kw = u64::from(topic.n_kw);
        self.word_part = self.word_part - n_kw * topic.word_step + n_kw * word_step;
        self.slot_masses[usize::from(topic.slot)] = n_kw * word_step;
        (topic.weight_step, topic.word_step) = (weight_step, word_step);
        self.weights[number] = n_kw * weight_step + floor;
        self.float_weights[number] = self.weights[number] as i64 as f32;
        let mass = &mut self.smoothing_masses.as_flattened_mut()[number];
        let earlier = std::mem::replace(mass, smoothing);
        let group = &mut self.smoothing_groups[number / GROUP];
        *group = *group - earlier + smoothing;
        self.smoothing_part = self.smoothing_part - earlier + smoothing;
    }

    #[inline(always)]
    pub fn open(&mut self, entries: &[Entry]) {
        for entry in entries {
            self.give_slot(entry.topic());
            self.change_n_kw(entry.topic(), entry.count().into());
        }
    }

    /// Lists the word's topics in `entries`, and leaves no word open.
    #[inline(always)]
    pub fn close(&mut self, entries: &mut Vec<Entry>) {
        entries.clear();
        for slot in 0..std::mem::take(&mut self.n_slots) {
            let topic = self.slot_topics[usize::from(slot)];
            let n_kw = self.topics[usize::from(topic)].n_kw;
            entries.push(Entry::new(topic, n_kw));
            entries.truncate(entries.len() - usize::from(n_kw == 0));
            self.change_n_kw(topic, -i64::from(n_kw));
            self.topics[usize::from(topic)].slot = NO_SLOT;
        }
    }

    #[inline(always)]
    fn give_slot(&mut self, topic: u16) {
        self.topics[usize::from(topic)].slot = self.n_slots;
        self.slot_topics[usize::from(self.n_slots)] = topic;
        self.n_slots += 1;
    }

    #[inline(always)]
    fn change_n_kw(&mut self, number: u16, by: i64) {
        let topic = &mut self.topics[usize::from(number)];
        let step = |value: u64, step: u64| value.wrapping_add_signed(by * step as i64);
        topic.n_kw = topic.n_kw.wrapping_add_signed(by as i32);
        self.word_part = step(self.word_part, topic.word_step);
        self.slot_masses[usize::from(topic.slot)] = u64::from(topic.n_kw) * topic.word_step;
        let weight = step(self.weights[usize::from(number)], topic.weight_step);
        self.weights[usize::from(number)] = weight;
        self.float_weights[usize::from(number)] = weight as i64 as f32;
    }

    #[inline(always)]
    fn change_counts(&mut self, number: u16, by: i32) {
        self.change_n_kw(number, by.into());
        let topic = &mut self.topics[usize::from(number)];
        topic.n_k = topic.n_k.wrapping_add_signed(by);
        if topic.n_k.wrapping_sub(topic.least) > topic.width {
            self.centre_window(number.into());
        }
    }

    #[inline(always)]
    pub fn add(&mut self, topic: u16) {
        if self.topics[usize::from(topic)].slot == NO_SLOT {
            self.give_slot(topic);
        }
        self.change_counts(topic, 1);
    }

    #[inline(always)]
    pub fn remove(&mut self, topic: u16) {
        self.change_counts(topic, -1);
    }

    #[inline(always)]
    pub fn weight(&self, topic: u16) -> u64 {
        self.weights[usize::from(topic)]
    }

    #[inline(always)]
    pub fn float_weights(&self) -> &[[f32; LANES]] {
        self.float_weights.as_chunks().0
    }

    /// The mass of a token's own topic, less the token and the smoothing part. `n_dk` counts it.
    #[inline(always)]
    pub fn own_mass(&self, own: u16, n_dk: u64) -> u64 {
        let topic = &self.topics[usize::from(own)];
        (n_dk - 1) * (self.weight(own) - topic.weight_step)
            + u64::from(topic.n_kw - 1) * topic.word_step
    }

    #[inline(always)]
    pub fn word_part_without(&self, own: u16) -> u64 {
        let own = self.topics.get(usize::from(own));
        self.word_part - own.map_or(0, |topic| u64::from(topic.n_kw) * topic.word_step)
    }

    #[inline(always)]
    pub fn smoothing_part(&self) -> u64 {
        self.smoothing_part
    }

    /// The one of `topics` that lies `point` into their weights, those of `own` left out.
    #[inline(always)]
    pub fn pick_among(&mut self, topics: &[[u16; LANES]], own: u16, point: u64) -> u16 {
        let hidden = std::mem::take(&mut self.weights[usize::from(own)]);
        let sums = topics[..topics.len() - 1]
            .iter()
            .map(|chunk| self.sum_of_weights(chunk));
        let (chunk, point) = pick::among(sums, point);
        let lane = pick::in_chunk(|lane| self.weight(topics[chunk][lane]), point);
        self.weights[usize::from(own)] = hidden;
        topics[chunk][lane]
    }

    #[inline(always)]
    pub fn sum_of_weights(&self, topics: &[u16; LANES]) -> u64 {
        topics.iter().map(|&topic| self.weight(topic)).sum()
    }

    /// The topic that lies `point` into `word_part_without(own)`.
    #[inline(always)]
    pub fn pick_in_word_part(&mut self, own: u16, mut point: u64) -> u16 {
        let own_slot = self
            .topics
            .get(usize::from(own))
            .map_or(NO_SLOT, |t| t.slot);
        let hidden = std::mem::take(&mut self.slot_masses[usize::from(own_slot)]);
        let mut chunk = 0;
        let chunks = self.slot_masses.as_chunks::<LANES>().0;
        while let Some(rest) = point.checked_sub(chunks[chunk].iter().sum()) {
            (chunk, point) = (chunk + 1, rest);
        }
        let slot = chunk * LANES + pick::in_chunk(|lane| chunks[chunk][lane], point);
        self.slot_masses[usize::from(own_slot)] = hidden;
        self.slot_topics[slot]
    }

    #[inline(never)]
    pub fn pick_in_smoothing_part(&self, point: u64) -> u16 {
        let (group, point) = pick::among(self.smoothing_groups.iter().copied(), point);
        (group * GROUP + pick::among(self.smoothing_masses[group], point).0) as u16
    }

    /// Whether a uniform `chance` accepts the topic, however loose its bound may be.
    #[inline(always)]
    pub fn surely_accepts(&self, topic: u16, chance: u32) -> bool {
        chance < self.topics[usize::from(topic)].sure
    }

    /// Whether a uniform `chance` accepts the topic for a token of topic `own`, which `n_dk` counts.
    #[cold]
    pub fn accepts(&self, number: u16, own: u16, n_dk: u64, chance: u32) -> bool {
        let topic = &self.topics[usize::from(number)];
        let bound = match number == own {
            true => self.own_mass(own, n_dk),
            false => n_dk * self.weight(number) + u64::from(topic.n_kw) * topic.word_step,
        } + self.smoothing_masses.as_flattened()[usize::from(number)];
        let uniform = (f64::from(chance) + 0.5) / (1u64 << 32) as f64;
        uniform * (bound as f64) < self.scale * self.conditional(number, own, n_dk)
    }

    pub fn conditional(&self, number: u16, own: u16, n_dk: u64) -> f64 {
        let (topic, itself) = (&self.topics[usize::from(number)], u32::from(number == own));
        let [n_dk, n_kw, n_k] = [n_dk as u32, topic.n_kw, topic.n_k].map(|n| f64::from(n - itself));
        conditional(n_dk, n_kw, n_k, topic.alpha, self.beta, self.n_words)
    }
}
