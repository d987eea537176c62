//! Random streams that are the same on every machine.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

#[derive(Clone)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    /// The stream of one shard in one sweep. Sweep 0 draws the start.
    pub fn stream(seed: u64, sweep: u32, shard: u32) -> Self {
        let scrambled = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
        let place = u64::from(sweep) << 32 | u64::from(shard);
        Self(Xoshiro256PlusPlus::seed_from_u64(scrambled ^ place))
    }

    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// Uniform on [0, 1).
    #[inline(always)]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as i64 as f64 / (1u64 << 53) as f64
    }

    /// Uniform on [0, 1).
    #[inline(always)]
    pub fn unit_f32(&mut self) -> f32 {
        (self.bits() >> 40) as i32 as f32 / (1u32 << 24) as f32
    }

    /// Uniform on `0..bound`.
    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }
}
