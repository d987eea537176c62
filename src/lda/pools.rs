//! The two forms of a pool, as seen from the token being drawn.

use fearless_simd::{f32x8, i32x8, prelude::*, u16x8};

use super::bounds::Bounds;
use super::layout::LANES;
use super::{NO_TOPIC, pick};

pub trait Pool {
    fn topic(&self) -> u16;
    fn set_topic(&mut self, topic: u16);
    fn n_dk(&self, topic: u16) -> u64;
    /// The pool part: the sum of `n_dk weight_k` over all topics but `own`, whose count is `n_dk`.
    fn weigh(&mut self, own: u16, n_dk: u64, bounds: &Bounds) -> u64;
    /// The topic that lies `point` into the pool part, or `None` if rounding leaves it on none.
    fn pick(&self, own: u16, point: u64, bounds: &mut Bounds) -> Option<u16>;
}

/// The topics of the pool's tokens. Adding up their weights counts each topic `n_dk` times.
pub struct ShortPool<'a, S> {
    pub simd: S,
    pub topics: &'a mut [[u16; LANES]],
    pub position: usize,
}

impl<S: Simd> Pool for ShortPool<'_, S> {
    #[inline(always)]
    fn topic(&self) -> u16 {
        self.topics.as_flattened()[self.position]
    }

    #[inline(always)]
    fn set_topic(&mut self, topic: u16) {
        self.topics.as_flattened_mut()[self.position] = topic;
    }

    #[inline(always)]
    fn n_dk(&self, topic: u16) -> u64 {
        let mut count = 0;
        for chunk in self.topics.iter() {
            let matches = u16x8::load_array_ref(self.simd, chunk).simd_eq(topic);
            count += u64::from(matches.to_bitmask().count_ones());
        }
        count
    }

    #[inline(always)]
    fn weigh(&mut self, own: u16, n_dk: u64, bounds: &Bounds) -> u64 {
        let mut sum = 0;
        for chunk in self.topics.iter() {
            sum += bounds.sum_of_weights(chunk);
        }
        sum - n_dk * bounds.weight(own)
    }

    #[inline(always)]
    fn pick(&self, own: u16, point: u64, bounds: &mut Bounds) -> Option<u16> {
        Some(bounds.pick_among(self.topics, own, point))
    }
}

/// A row of `n_dk`. Its sums are rounded, but in an order that no instruction set changes.
pub struct LongPool<'a, S> {
    pub simd: S,
    pub row: &'a mut [[i32; LANES]],
    pub topic: &'a mut u16,
    /// Entry `i` sums each lane's masses up to chunk `i`, so a draw picks a lane and then a chunk.
    pub sums: &'a mut [[f32; LANES]],
}

impl<S: Simd> LongPool<'_, S> {
    #[inline(always)]
    fn lane_totals(&self) -> [u64; LANES] {
        std::array::from_fn(|lane| self.sums[self.row.len() - 1][lane] as i64 as u64)
    }
}

impl<S: Simd> Pool for LongPool<'_, S> {
    #[inline(always)]
    fn topic(&self) -> u16 {
        *self.topic
    }

    #[inline(always)]
    fn set_topic(&mut self, topic: u16) {
        let row = self.row.as_flattened_mut();
        if *self.topic != NO_TOPIC {
            row[usize::from(*self.topic)] -= 1;
        }
        row[usize::from(topic)] += 1;
        *self.topic = topic;
    }

    #[inline(always)]
    fn n_dk(&self, topic: u16) -> u64 {
        let count = self.row.as_flattened().get(usize::from(topic));
        count.map_or(0, |&count| count as u64)
    }

    #[inline(always)]
    fn weigh(&mut self, own: u16, _: u64, bounds: &Bounds) -> u64 {
        let simd = self.simd;
        let mut until_own = i32x8::from_fn(simd, |lane| i32::from(own) - lane as i32);
        let zero = f32x8::splat(simd, 0.0);
        let mut sum = zero;
        let chunks = self.row.iter().zip(bounds.float_weights());
        for ((counts, weights), stored) in chunks.zip(self.sums.iter_mut()) {
            let counts: f32x8<S> = i32x8::load_array_ref(simd, counts).to_float();
            let masses = counts * f32x8::load_array_ref(simd, weights);
            sum += until_own.simd_eq(0).select(zero, masses);
            sum.store_array(stored);
            until_own -= LANES as i32;
        }
        self.lane_totals().iter().sum()
    }

    #[inline(always)]
    fn pick(&self, _: u16, point: u64, _: &mut Bounds) -> Option<u16> {
        let (lane, point) = pick::among(self.lane_totals(), point);
        let point = point as i64 as f32;
        let chunk = self.sums.partition_point(|sums| sums[lane] <= point);
        (chunk < self.sums.len()).then_some((chunk * LANES + lane) as u16)
    }
}
