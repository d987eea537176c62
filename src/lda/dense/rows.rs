//! Tables of K counts a row, each row padded to whole vectors.

use bytemuck::Pod;
use fearless_simd::{Level, dispatch, f32x16, prelude::*, u8x16};

use super::{LANES, NO_TOPIC};
use crate::error::Result;
use crate::lda::shards::Entry;
use crate::pages::Pages;
use crate::simd::ones;

/// A row is known by its first cell. Empty lanes use this one, whose counts nothing reads.
pub const SPARE_ROW: u32 = 0;
const FIRST_ROW: usize = NO_TOPIC as usize + 1;

pub trait Count: Pod + Into<f32> + Send + Sync {
    fn floats<S: Simd>(simd: S, counts: &[Self]) -> S::f32s;

    /// A bit for each count.
    fn above_zero<S: Simd>(simd: S, counts: &[Self; LANES]) -> u64;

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
    fn above_zero<S: Simd>(simd: S, counts: &[u8; LANES]) -> u64 {
        u8x16::load_array_ref(simd, counts).simd_gt(0).to_bitmask()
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
    fn above_zero<S: Simd>(simd: S, counts: &[f32; LANES]) -> u64 {
        f32x16::load_array_ref(simd, counts)
            .simd_gt(0.0)
            .to_bitmask()
    }

    #[inline(always)]
    fn plus(self, step: i8) -> f32 {
        self + f32::from(step)
    }
}

/// The first cell of a row.
#[inline(always)]
pub fn row_start(number: u32, k: usize) -> u32 {
    let before = number.wrapping_mul(k.next_multiple_of(LANES) as u32);
    before.wrapping_add(FIRST_ROW as u32)
}

pub struct Rows<C> {
    pub k: usize,
    pub cells: Pages<C>,
}

impl<C: Count> Rows<C> {
    pub fn new(n_rows: usize, k: usize) -> Result<Self> {
        let cells = Pages::zeroed(row_start(n_rows as u32, k) as usize)?;
        Ok(Self { k, cells })
    }

    /// Counts a group's tokens.
    pub fn add(&mut self, starts: [u32; LANES], topics: [u8; LANES]) {
        let cells = &mut self.cells[..];
        for (start, topic) in starts.into_iter().zip(topics) {
            C::change(cells, start, topic, 1);
        }
    }

    /// Shows each row's counts above 0.
    pub fn for_each(&self, mut visit: impl FnMut(&mut [Entry])) {
        let mut entries = vec![Entry::default(); self.k];
        let rows = self.cells[FIRST_ROW..].chunks_exact(self.k.next_multiple_of(LANES));
        dispatch!(Level::baseline(), simd => for row in rows {
            let mut length = 0;
            for (number, part) in row.as_chunks().0.chunks(4).enumerate() {
                let bits = |later, counts| later << LANES | C::above_zero(simd, counts);
                for topic in ones(part.iter().rfold(0, bits)).map(|bit| number * 4 * LANES + bit) {
                    entries[length] = Entry::new(topic as u16, row[topic].into() as i32 as u32);
                    length += 1;
                }
            }
            visit(&mut entries[..length]);
        });
    }
}
