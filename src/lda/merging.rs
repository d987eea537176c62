//! A start that escapes poor modes: sample with spare topics, then merge those most alike.
//!
//! A chain with just K topics often splits one subject in two and lumps two others together, and
//! moving a token at a time never mends that. With spare topics every subject finds one.

use super::layout::{Entry, Layout};
use crate::chain::{Settings, State};
use crate::control::Control;
use crate::error::Result;

/// The last sweep that has spare topics.
pub const LAST_SWEEP: u32 = 30;
/// The gain of a merge is worked out from this many of each word's and pool's largest counts.
const LARGEST: usize = 16;

/// The topics to have, and the sweep to have them until. A stage merges at most half of its topics.
pub fn stages(settings: &Settings) -> Vec<(usize, u32)> {
    // The gains take K squared numbers, and among thousands of topics a poor few matter little.
    if !settings.learned || settings.alpha.is_some() || !(2..=2000).contains(&settings.k) {
        return Vec::new();
    }
    let (k, spare) = (settings.k, settings.k.min(100));
    vec![(k + spare, 20), (k + spare.div_ceil(3), LAST_SWEEP)]
}

/// For each two topics, how much likelier the words and pools become if the two are made one.
pub struct Gains {
    k: usize,
    /// The gain of `a` and `b` is the sum of cells (a, b) and (b, a).
    cells: Vec<f64>,
    small_x_ln_x: Vec<f64>,
}

impl Gains {
    pub fn new(layout: &Layout, totals: &[u32], control: &Control) -> Result<Self> {
        let k = totals.len();
        let mut gains = Self {
            k,
            cells: vec![0.0; k * k],
            small_x_ln_x: (0..1024).map(x_ln_x).collect(),
        };
        for entries in layout.word_shards.iter().flat_map(|shard| shard.words()) {
            control.check()?;
            gains.add(&entries[..entries.len().min(LARGEST)], 1.0);
        }
        for shard in &layout.document_shards {
            shard.for_each_pool(|entries| {
                if entries.len() > LARGEST {
                    entries.select_nth_unstable(LARGEST);
                }
                gains.add(&entries[..entries.len().min(LARGEST)], 1.0);
            });
            control.check()?;
        }
        let totals: Vec<_> = (0..).zip(totals).map(|(k, &n)| Entry::new(k, n)).collect();
        gains.add(&totals, -1.0);
        Ok(gains)
    }

    fn add(&mut self, entries: &[Entry], sign: f64) {
        let small = &self.small_x_ln_x;
        let f = |x: u32| small.get(x as usize).copied().unwrap_or_else(|| x_ln_x(x));
        for (index, a) in entries.iter().enumerate() {
            for b in &entries[..index] {
                self.cells[usize::from(a.topic()) * self.k + usize::from(b.topic())] +=
                    sign * (f(a.count() + b.count()) - f(a.count()) - f(b.count()));
            }
        }
    }

    /// Merges the best pairs that share no topic, until `state` has `k` topics.
    pub fn merge(&self, state: &mut State, k: usize) {
        let gain = |a, b| self.cells[a * self.k + b] + self.cells[b * self.k + a];
        let pairs = (0..self.k).flat_map(|b| (0..b).map(move |a| (a, b)));
        let mut pairs: Vec<_> = pairs
            .map(|(a, b)| (gain(a, b), a as u16, b as u16))
            .collect();
        pairs.sort_by(|x, y| y.0.total_cmp(&x.0));
        let mut partner = vec![None; self.k];
        let mut left = self.k;
        for (a, b) in pairs
            .iter()
            .map(|&(_, a, b)| (usize::from(a), usize::from(b)))
        {
            if left > k && partner[a].is_none() && partner[b].is_none() {
                (partner[a], partner[b]) = (Some(b), Some(a));
                left -= 1;
            }
        }
        let (mut numbers, mut alpha) = (Vec::new(), Vec::new());
        for (topic, &prior) in state.alpha.iter().enumerate() {
            let earlier = partner[topic].and_then(|other| numbers.get(other).copied());
            let number = earlier.unwrap_or(alpha.len());
            alpha.resize(alpha.len().max(number + 1), 0.0);
            alpha[number] += prior;
            numbers.push(number);
        }
        state.alpha = alpha;
        for topic in &mut state.assignments {
            *topic = numbers[*topic as usize] as i16;
        }
    }
}

fn x_ln_x(x: u32) -> f64 {
    f64::from(x) * libm::log(f64::from(x.max(1)))
}
