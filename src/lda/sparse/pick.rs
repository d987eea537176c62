//! Finding the mass that a point falls on, without branches that a processor would mispredict.
//!
//! The point must lie below the sum of the masses.

use std::hint::select_unpredictable as select;

use super::LANES;

/// The index that `point` falls on, and how far into its mass.
#[inline(always)]
pub fn among(masses: impl IntoIterator<Item = u64>, point: u64) -> (usize, u64) {
    let (mut index, mut start, mut end) = (0, 0, 0);
    for mass in masses {
        end += mass;
        (index, start) = select(end <= point, (index + 1, end), (index, start));
    }
    (index, point - start)
}

/// The lane that `point` falls on, found by halving.
#[inline(always)]
pub fn in_chunk(mass: impl Fn(usize) -> u64, point: u64) -> usize {
    let pair = |lane| mass(lane) + mass(lane + 1);
    let half = pair(0) + pair(2);
    let upper = (4, point.wrapping_sub(half), pair(4));
    let (lane, point, pair) = select(point < half, (0, point, pair(0)), upper);
    let upper = (lane + 2, point.wrapping_sub(pair));
    let (lane, point) = select(point < pair, (lane, point), upper);
    (lane + usize::from(point >= mass(lane))) % LANES
}
