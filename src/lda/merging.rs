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

/// Topics are merged after these sweeps: two thirds of the spare ones, and then the rest.
const MERGES: [u32; 2] = [20, 30];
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

/// How much likelier the words and pools become if two topics are made one, or one is dissolved.
struct Gains {
    k: usize,
    of_merging: Vec<f64>,
    /// A topic of common words is in every pool and like no other, so it is best shared among all.
    of_dissolving: Vec<f64>,
    small_x_ln_x: Vec<f64>,
}

impl Gains {
    fn new(layout: &Layout, totals: &[u32], control: &Control) -> Result<Self> {
        let k = totals.len();
        let mut gains = Self {
            k,
            of_merging: vec![0.0; k * k],
            of_dissolving: vec![0.0; k],
            small_x_ln_x: (0..1024).map(x_ln_x).collect(),
        };
        for entries in layout.word_shards.iter().flat_map(|shard| shard.words()) {
            control.check()?;
            gains.add_pairs(&entries[..entries.len().min(LARGEST)], 1.0);
        }
        for shard in &layout.document_shards {
            shard.for_each_pool(|entries| {
                gains.add_each_with_the_rest(entries, 1.0);
                if entries.len() > LARGEST {
                    entries.select_nth_unstable(LARGEST);
                }
                gains.add_pairs(&entries[..entries.len().min(LARGEST)], 1.0);
            });
            control.check()?;
        }
        let totals: Vec<_> = (0..).zip(totals).map(|(k, &n)| Entry::new(k, n)).collect();
        gains.add_pairs(&totals, -1.0);
        gains.add_each_with_the_rest(&totals, -1.0);
        Ok(gains)
    }

    fn of_joining(&self, a: u32, b: u32) -> f64 {
        let f = |x: u32| (self.small_x_ln_x.get(x as usize).copied()).unwrap_or_else(|| x_ln_x(x));
        f(a + b) - f(a) - f(b)
    }

    fn of_pair(&mut self, a: usize, b: usize) -> &mut f64 {
        &mut self.of_merging[a.max(b) * self.k + a.min(b)]
    }

    fn add_pairs(&mut self, entries: &[Entry], sign: f64) {
        for (index, a) in entries.iter().enumerate() {
            for b in &entries[..index] {
                let gain = self.of_joining(a.count(), b.count());
                *self.of_pair(a.topic().into(), b.topic().into()) += sign * gain;
            }
        }
    }

    fn add_each_with_the_rest(&mut self, entries: &[Entry], sign: f64) {
        let total: u32 = entries.iter().map(|entry| entry.count()).sum();
        for entry in entries {
            let gain = self.of_joining(entry.count(), total - entry.count());
            self.of_dissolving[usize::from(entry.topic())] += sign * gain;
        }
    }

    /// Takes the best step, again and again, until `state` has `k` topics.
    fn merge(mut self, state: &mut State, k: usize) {
        let mut left: Vec<usize> = (0..self.k).collect();
        let mut merged_into = left.clone();
        while left.len() > k {
            // A topic paired with itself stands for dissolving it.
            let gain = |a: usize, b: usize| match a == b {
                true => self.of_dissolving[left[a]],
                false => self.of_merging[left[b] * self.k + left[a]],
            };
            let steps = (0..left.len()).flat_map(|b| (0..=b).map(move |a| (gain(a, b), a, b)));
            let (_, a, b) = steps
                .max_by(|x, y| x.0.total_cmp(&y.0))
                .expect("a topic is left");
            let (kept, gone) = (left[a], left.remove(b));
            // A merged topic's gains are taken to be the sums of its parts' gains.
            for &third in &left {
                let gain = *self.of_pair(gone, third);
                *self.of_pair(kept, third) += gain;
            }
            self.of_dissolving[kept] += self.of_dissolving[gone];
            state.alpha[kept] += state.alpha[gone];
            for topic in merged_into.iter_mut().filter(|topic| **topic == gone) {
                *topic = kept;
            }
        }
        let numbers: Vec<_> = merged_into.iter().map(|t| left.binary_search(t)).collect();
        for (token, topic) in state.assignments.iter_mut().enumerate() {
            *topic = numbers[*topic as usize].unwrap_or(token % k) as i16;
        }
        state.alpha = left.iter().map(|&topic| state.alpha[topic]).collect();
    }
}

fn x_ln_x(x: u32) -> f64 {
    f64::from(x) * libm::log(f64::from(x.max(1)))
}
