//! A start that escapes poor modes: sample with spare topics, then merge those most alike.
//!
//! A chain with just K topics often splits one subject in two and lumps two others together, and
//! moving a token at a time never mends that. With spare topics every subject finds one.

use super::Lda;
use super::layout::{Entry, Layout};
use crate::chain::{self, Settings, State};
use crate::control::Control;
use crate::documents::Documents;
use crate::error::Result;

/// Two thirds of the spare topics go after the first of these sweeps. The rest stay until alpha has
/// come down, since until then a topic of common words seems worth keeping.
const MERGES: [u32; 2] = [20, 70];
/// The gain of a merge is worked out from this many of each word's and pool's largest counts.
const LARGEST: usize = 16;

/// The state after the merges, or `None` if the fit does without them or `saved` is past them.
///
/// A chain that stopped before the last merge was merged too soon, so it begins again.
pub fn start(
    documents: Documents,
    groups: &[u32],
    settings: &Settings,
    saved: Option<&State>,
    control: &Control,
) -> Result<Option<State>> {
    let (k, last) = (settings.k, settings.iterations.unwrap_or(u32::MAX));
    // The gains take K squared numbers, and among thousands of topics a poor few matter little.
    let has_spares = settings.learned && settings.alpha.is_none() && (2..=2000).contains(&k);
    if !has_spares || saved.is_some_and(|state| state.sweeps >= MERGES[1].min(last)) {
        return Ok(None);
    }
    let spare = k.min(100);
    let mut merged = None;
    for (topics, until) in [k + spare, k + spare.div_ceil(3), k].windows(2).zip(MERGES) {
        let start = merged.as_ref();
        let mut lda = Lda::new(documents, groups, topics[0], settings, start, control)?;
        let mut state = chain::run(&mut lda, start, Some(until.min(last)), control)?;
        Gains::new(&lda.layout, &lda.totals, control)?.merge(&mut state, topics[1]);
        merged = Some(state);
    }
    Ok(merged)
}

/// For each two topics, how much likelier the words and pools become if the two are made one.
struct Gains {
    k: usize,
    cells: Vec<f64>,
    small_x_ln_x: Vec<f64>,
}

impl Gains {
    fn new(layout: &Layout, totals: &[u32], control: &Control) -> Result<Self> {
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

    fn cell(&mut self, a: usize, b: usize) -> &mut f64 {
        &mut self.cells[a.max(b) * self.k + a.min(b)]
    }

    fn add(&mut self, entries: &[Entry], sign: f64) {
        for (index, a) in entries.iter().enumerate() {
            for b in &entries[..index] {
                let small = &self.small_x_ln_x;
                let f = |x: u32| small.get(x as usize).copied().unwrap_or_else(|| x_ln_x(x));
                let gain = f(a.count() + b.count()) - f(a.count()) - f(b.count());
                *self.cell(a.topic().into(), b.topic().into()) += sign * gain;
            }
        }
    }

    /// Merges the best pair, again and again, until `state` has `k` topics.
    fn merge(mut self, state: &mut State, k: usize) {
        let mut left: Vec<usize> = (0..self.k).collect();
        let mut merged_into = left.clone();
        while left.len() > k {
            let pairs = (0..left.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
            let gains = pairs.map(|(a, b)| (self.cells[left[b] * self.k + left[a]], a, b));
            let (_, a, b) = gains
                .max_by(|x, y| x.0.total_cmp(&y.0))
                .expect("two topics are left");
            let (kept, gone) = (left[a], left.remove(b));
            // A merged topic's gain with a third is taken to be the sum of its parts' gains.
            for &third in &left {
                let gain = *self.cell(gone, third);
                *self.cell(kept, third) += gain;
            }
            state.alpha[kept] += state.alpha[gone];
            for topic in merged_into.iter_mut().filter(|topic| **topic == gone) {
                *topic = kept;
            }
        }
        let number = |topic: &usize| left.partition_point(|other| other < topic) as i16;
        let numbers: Vec<i16> = merged_into.iter().map(number).collect();
        for topic in &mut state.assignments {
            *topic = numbers[*topic as usize];
        }
        state.alpha = left.iter().map(|&topic| state.alpha[topic]).collect();
    }
}

fn x_ln_x(x: u32) -> f64 {
    f64::from(x) * libm::log(f64::from(x.max(1)))
}
