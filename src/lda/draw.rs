//! Drawing an index in proportion to its mass, a vector at a time.
//!
//! Every sum has a fixed order, so each instruction set gives the same draw.

use fearless_simd::{f32x4, f32x8, prelude::*};

pub const LANES: usize = 8;

/// Each lane's mass plus those of the lanes before it.
#[inline(always)]
pub fn running_sum<S: Simd>(simd: S, masses: f32x8<S>) -> f32x8<S> {
    let zero = f32x8::splat(simd, 0.0);
    let pairs = masses + zero.slide_within_blocks::<3>(masses);
    let halves = pairs + zero.slide_within_blocks::<2>(pairs);
    let carry = f32x4::splat(simd, halves.split().0[3]);
    halves + f32x4::splat(simd, 0.0).combine(carry)
}

/// Masses summed down each lane, so that a draw picks a lane and then a chunk.
pub struct Masses {
    /// Entry `i` sums the chunks before chunk `i`.
    before: Vec<[f32; LANES]>,
    chunks: usize,
    across: [f32; LANES + 1],
}

impl Masses {
    pub fn with_room_for(chunks: usize) -> Self {
        Self {
            before: vec![[0.0; LANES]; chunks + 1],
            chunks: 0,
            across: [0.0; LANES + 1],
        }
    }

    /// Takes the masses that `of` gives for each of the chunks, and returns their total.
    #[inline(always)]
    pub fn fill<S: Simd, T>(
        &mut self,
        simd: S,
        chunks: impl ExactSizeIterator<Item = T>,
        of: impl Fn(T) -> f32x8<S>,
    ) -> f32 {
        self.chunks = chunks.len();
        let mut sum = f32x8::splat(simd, 0.0);
        for (stored, chunk) in self.before[1..].iter_mut().zip(chunks) {
            sum += of(chunk);
            sum.store_array(stored);
        }
        let across = running_sum(simd, sum);
        across.store_slice(&mut self.across[1..]);
        across[LANES - 1]
    }

    /// The index that lies `point` into the total, or `None` if rounding leaves it on no mass.
    #[inline(always)]
    pub fn pick<S: Simd>(&self, simd: S, point: f32) -> Option<usize> {
        let passed = f32x8::from_slice(simd, &self.across[1..]).simd_gt(point);
        let lane = passed.to_bitmask().trailing_zeros() as usize;
        if lane >= LANES {
            return None;
        }
        let point = point - self.across[lane];
        let chunk = self.before[1..=self.chunks].partition_point(|sums| sums[lane] <= point);
        (chunk < self.chunks).then_some(chunk * LANES + lane)
    }
}
