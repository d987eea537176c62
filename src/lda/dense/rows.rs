//! Tables of K counts a row, each row padded to whole vectors.

use bytemuck::Pod;
use fearless_simd::prelude::*;

use super::{LANES, NO_TOPIC};
use crate::error::Result;
use crate::lda::shards::{Entry, above_zero};
use crate::pages::Pages;

/// A row is known by its first cell. Empty lanes use this one, whose counts nothing reads.
pub const SPARE_ROW: u32 = 0;
const FIRST_ROW: usize = NO_TOPIC as usize + 1;

pub trait Count: Pod + Into<f32> + Send + Sync {
    fn floats<S: Simd>(simd: S, counts: &[Self]) -> S::f32s;

    fn plus(self, step: i8) -> Self;

    #[inline(always)]
    fn change(cells: &mut [Self], row: u32, topic: u8, step: i8) {
        let cell = &mut cells[row as usize + usize::from(topic)];
        *cell = cell.plus(step);
    }
}

impl Count for u8 {
    #[inline(always)]
    fn floats<S: Simd>(simd: S, counts: &[u8]) -> S::f32s {
        S::i32s::from_fn(simd, |lane| counts[lane].into()).to_float()
    }

    #[inline(always)]
    fn plus(self, step: i8) -> u8 {
        self.wrapping_add_signed(step)
    }
}

impl Count for f32 {
    #[inline(always)]
    fn floats<S: Simd>(simd: S, counts: &[f32]) -> S::f32s {
        S::f32s::from_slice(simd, counts)
    }

    #[inline(always)]
    fn plus(self, step: i8) -> f32 {
        self + f32::from(step)
    }
}

/// The first cell of a row.
pub fn row_start(number: usize, k: usize) -> u32 {
    (FIRST_ROW + number * k.next_multiple_of(LANES)) as u32
}

/// The inverse of `row_start`.
pub fn row_number(start: u32, k: usize) -> usize {
    ((start - FIRST_ROW as u32) / k.next_multiple_of(LANES) as u32) as usize
}

pub struct Rows<C> {
    pub k: usize,
    pub cells: Pages<C>,
}

impl<C: Count> Rows<C> {
    pub fn new(n_rows: usize, k: usize) -> Result<Self> {
        let cells = Pages::zeroed(row_start(n_rows, k) as usize)?;
        Ok(Self { k, cells })
    }

    /// Shows each row's counts above 0.
    pub fn for_each(&self, mut visit: impl FnMut(&mut [Entry])) {
        let mut room = vec![Entry::default(); self.k + 1];
        for row in self.cells[FIRST_ROW..].chunks_exact(self.k.next_multiple_of(LANES)) {
            let counts = row[..self.k].iter().map(|&count| count.into() as u32);
            visit(above_zero((0..).zip(counts), &mut room));
        }
    }
}
