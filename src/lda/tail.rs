//! The weights `(n_kw + beta) / (n_k + V beta)` of the topics outside the current word's head.

use fearless_simd::{f32x8, prelude::*, u32x8};

use super::NO_TOPIC;
use super::draw::{LANES, Masses};
use super::layout::{Entry, longest_short_pool};

/// With a place for every topic up to `NO_TOPIC`, a masked index needs no bounds check.
type Table<T> = Box<[T; NO_TOPIC as usize + 1]>;

fn table<T: Copy + Default>() -> Table<T> {
    let zeros = vec![T::default(); NO_TOPIC as usize + 1].into_boxed_slice();
    zeros.try_into().ok().expect("the length is the table's")
}

#[inline(always)]
fn at(topic: u16) -> usize {
    usize::from(topic & NO_TOPIC)
}

pub struct Tail {
    /// K, in whole chunks.
    pub width: usize,
    pub beta: f32,
    pub v_beta: f32,
    /// No weight is larger.
    pub largest: f32,
    /// n_k. Those of the head's topics are out of date until the head is given back.
    pub totals: Table<u32>,
    alpha: Table<f32>,
    /// n_kw of the current word.
    counts: Table<u32>,
    /// 0 for the head's topics and for `NO_TOPIC`.
    weights: Table<f32>,
    /// The sum of alpha times weight.
    prior_mass: f64,
    /// No weight is larger where n_kw is 0.
    floor: f32,
    /// Every topic in which the word has tokens, and some in which it has none, or twice.
    listed: Vec<u16>,
    pub in_pool: Masses,
    in_prior: Masses,
}

impl Tail {
    pub fn new(k: usize) -> Self {
        let width = k.div_ceil(LANES);
        Self {
            width,
            beta: 0.0,
            v_beta: 0.0,
            largest: 0.0,
            totals: table(),
            alpha: table(),
            counts: table(),
            weights: table(),
            prior_mass: 0.0,
            floor: 0.0,
            listed: Vec::new(),
            in_pool: Masses::with_room_for(width.max(longest_short_pool(k).div_ceil(LANES))),
            in_prior: Masses::with_room_for(width),
        }
    }

    /// Gets ready for a block, with no word current.
    pub fn start(&mut self, totals: &[u32], alpha: &[f64], beta: f64, n_words: usize) {
        (self.beta, self.v_beta) = (beta as f32, (beta * n_words as f64) as f32);
        (self.prior_mass, self.largest) = (0.0, 0.0);
        for (topic, (&total, &alpha)) in totals.iter().zip(alpha).enumerate() {
            self.alpha[topic] = alpha as f32;
            self.weights[topic] = 0.0;
            self.totals[topic] = total;
            self.set_count(topic as u16, 0);
        }
        self.floor = self.largest;
    }

    #[inline(always)]
    fn set_weight(&mut self, topic: u16, weight: f32) {
        let earlier = std::mem::replace(&mut self.weights[at(topic)], weight);
        self.prior_mass +=
            f64::from(self.alpha[at(topic)]) * (f64::from(weight) - f64::from(earlier));
        if weight > self.largest {
            self.largest = weight;
        }
    }

    #[inline(always)]
    fn set_count(&mut self, topic: u16, count: u32) {
        self.counts[at(topic)] = count;
        let total = self.totals[at(topic)] as i32 as f32;
        self.set_weight(
            topic,
            (count as i32 as f32 + self.beta) / (total + self.v_beta),
        );
    }

    /// Makes a word current, given its topics outside the head.
    #[inline(always)]
    pub fn open(&mut self, entries: &[Entry]) {
        self.largest = self.floor;
        for entry in entries {
            self.set_count(entry.topic(), entry.count());
            self.listed.push(entry.topic());
        }
    }

    /// Hands a topic to the head, with its n_k and alpha.
    #[inline(always)]
    pub fn lend(&mut self, topic: u16) -> (u32, f32) {
        self.set_weight(topic, 0.0);
        (self.totals[at(topic)], self.alpha[at(topic)])
    }

    /// Takes back a topic from the head, with its n_kw and n_k.
    #[inline(always)]
    pub fn take_back(&mut self, topic: u16, count: u32, total: u32, entries: &mut Vec<Entry>) {
        self.totals[at(topic)] = total;
        self.retire(topic, count, entries);
    }

    /// Adds the word's other topics to `entries`, and leaves no word current.
    #[inline(always)]
    pub fn close(&mut self, entries: &mut Vec<Entry>) {
        for index in 0..self.listed.len() {
            let topic = self.listed[index];
            self.retire(topic, self.counts[at(topic)], entries);
        }
        self.listed.clear();
    }

    #[inline(always)]
    fn retire(&mut self, topic: u16, count: u32, entries: &mut Vec<Entry>) {
        if count > 0 {
            entries.push(Entry::new(topic, count));
        }
        self.set_count(topic, 0);
        if self.weights[at(topic)] > self.floor {
            self.floor = self.weights[at(topic)];
        }
    }

    #[inline(always)]
    pub fn add(&mut self, topic: u16) {
        if self.counts[at(topic)] == 0 {
            self.listed.push(topic);
        }
        self.totals[at(topic)] += 1;
        self.set_count(topic, self.counts[at(topic)] + 1);
    }

    #[inline(always)]
    pub fn remove(&mut self, topic: u16) {
        self.totals[at(topic)] -= 1;
        self.set_count(topic, self.counts[at(topic)] - 1);
    }

    #[inline(always)]
    pub fn prior_mass(&self) -> f32 {
        self.prior_mass as f32
    }

    /// The topic that lies `point` into the prior mass.
    #[inline(always)]
    pub fn pick_by_prior<S: Simd>(&mut self, simd: S, point: f32) -> Option<u16> {
        let alpha = &self.alpha.as_chunks().0[..self.width];
        self.in_prior.fill(
            simd,
            alpha.iter().zip(self.weights.as_chunks().0),
            #[inline(always)]
            |(alpha, weights)| {
                f32x8::load_array_ref(simd, alpha) * f32x8::load_array_ref(simd, weights)
            },
        );
        Some(self.in_prior.pick(simd, point)? as u16)
    }

    /// Fills `in_pool` with the weight of each token of a short pool, and returns their total.
    #[inline(always)]
    pub fn weigh_tokens<S: Simd>(&mut self, simd: S, topics: &[[u16; LANES]]) -> f32 {
        let weights = &*self.weights;
        self.in_pool.fill(
            simd,
            topics.iter(),
            #[inline(always)]
            |topics| f32x8::from_fn(simd, |lane| weights[at(topics[lane])]),
        )
    }

    /// Fills `in_pool` with n_dk times the weight of each topic, and returns their total.
    #[inline(always)]
    pub fn weigh_row<S: Simd>(&mut self, simd: S, row: &[[u32; LANES]]) -> f32 {
        self.in_pool.fill(
            simd,
            row.iter().zip(self.weights.as_chunks().0),
            #[inline(always)]
            |(counts, weights)| {
                let counts: f32x8<S> = u32x8::load_array_ref(simd, counts).cast_signed().to_float();
                counts * f32x8::load_array_ref(simd, weights)
            },
        )
    }
}
