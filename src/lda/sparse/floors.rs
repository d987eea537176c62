//! What every word alike has of each topic's weight: its *floor*, `beta / (n_k + V beta)`.

use super::pick;

/// Sums over all topics are searched in strides of this many.
const STRIDE: usize = 32;

pub struct Floors {
    floors: Vec<u64>,
    /// The floors when the sweep opened, and the most that any has been multiplied by since.
    opening: Vec<u64>,
    growth: f64,
    /// The smoothing part, `alpha_k floor_k`: for each topic, each stride and all.
    masses: Vec<[u64; STRIDE]>,
    strides: Vec<u64>,
    smoothing_part: u64,
}

impl Floors {
    pub fn new(k: usize) -> Self {
        Self {
            floors: vec![0; k],
            opening: vec![1; k],
            growth: 1.0,
            masses: vec![[0; STRIDE]; k.div_ceil(STRIDE)],
            strides: vec![0; k.div_ceil(STRIDE)],
            smoothing_part: 0,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, topic: usize, floor: u64, smoothing: u64) {
        self.floors[topic] = floor;
        self.growth = (self.growth).max(floor as i64 as f64 / self.opening[topic] as i64 as f64);
        let earlier = std::mem::replace(&mut self.masses.as_flattened_mut()[topic], smoothing);
        let stride = &mut self.strides[topic / STRIDE];
        *stride = *stride - earlier + smoothing;
        self.smoothing_part = self.smoothing_part - earlier + smoothing;
    }

    pub fn open_sweep(&mut self) {
        self.opening.clone_from(&self.floors);
        self.growth = 1.0;
    }

    #[inline(always)]
    pub fn opening(&self, topic: u16) -> u64 {
        self.opening[usize::from(topic)]
    }

    /// The sum of `n_dk floor_k` over a pool's `row`.
    pub fn sum(&self, row: &[u32]) -> u64 {
        products(row, &self.floors).sum()
    }

    /// A bound on `sum`, from the same sum over the opening floors.
    #[inline(always)]
    pub fn bound(&self, opening_sum: u64) -> u64 {
        (opening_sum as i64 as f64 * self.growth).min((1u64 << 61) as f64) as i64 as u64
    }

    /// The topic that lies `point` into `sum(row)`, or `None` past its end.
    #[inline(never)]
    pub fn pick_in_row(&self, row: &[u32], mut point: u64) -> Option<u16> {
        let strides = row.chunks(STRIDE).zip(self.floors.chunks(STRIDE));
        for (number, (counts, floors)) in strides.enumerate() {
            let Some(rest) = point.checked_sub(products(counts, floors).sum()) else {
                return Some(
                    (number * STRIDE + pick::among(products(counts, floors), point).0) as u16,
                );
            };
            point = rest;
        }
        None
    }

    #[inline(always)]
    pub fn smoothing_part(&self) -> u64 {
        self.smoothing_part
    }

    pub fn smoothing_mass(&self, topic: u16) -> u64 {
        self.masses.as_flattened()[usize::from(topic)]
    }

    #[inline(never)]
    pub fn pick_in_smoothing_part(&self, point: u64) -> u16 {
        let (stride, point) = pick::among(self.strides.iter().copied(), point);
        (stride * STRIDE + pick::among(self.masses[stride], point).0) as u16
    }
}

#[inline(always)]
fn products<'a>(counts: &'a [u32], floors: &'a [u64]) -> impl Iterator<Item = u64> + use<'a> {
    (counts.iter().zip(floors)).map(|(&n_dk, floor)| u64::from(n_dk) * floor)
}

#[test]
fn the_bound_covers_a_row_however_the_floors_move() {
    let mut random = crate::random::Random::stream(1, 0, 0);
    let row: Vec<u32> = (0..70).map(|_| random.below(4) as u32).collect();
    let mut floors = Floors::new(row.len());
    (0..row.len()).for_each(|topic| floors.set(topic, 1 << 19, 1));
    for sweep in 1..20 {
        floors.open_sweep();
        let opening_sum = floors.sum(&row);
        for _ in 0..200 {
            floors.set(
                random.below(row.len()),
                1 + random.below(sweep << 20) as u64,
                1,
            );
            let sum = floors.sum(&row);
            assert!(floors.bound(opening_sum) >= sum);
            assert_eq!(floors.pick_in_row(&row, sum), None);
        }
    }
}
