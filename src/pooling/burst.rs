//! How far each word's count strays from its mean over time.

use crate::control::Control;
use crate::documents::Documents;
use crate::ensure;
use crate::error::Result;

/// A word's counts over the bins in which it occurs.
#[derive(Clone, Default)]
struct Tally {
    bins: u64,
    sum: u64,
    squares: u64,
    least: Option<u64>,
    most: u64,
}

impl Tally {
    fn add(&mut self, count: u64) {
        self.bins += 1;
        self.sum += count;
        self.squares += count * count;
        self.least = Some(self.least.map_or(count, |least| least.min(count)));
        self.most = self.most.max(count);
    }

    /// The largest |count - mean| / deviation, with both terms scaled by `n_bins` to stay whole.
    fn score(&self, n_bins: u64) -> f64 {
        let least = self.least.filter(|_| self.bins == n_bins).unwrap_or(0);
        let (n, sum) = (u128::from(n_bins), u128::from(self.sum));
        let distance = (n * u128::from(self.most) - sum).max(sum - n * u128::from(least));
        match n * u128::from(self.squares) - sum * sum {
            0 => 0.0,
            variance => distance as f64 / (variance as f64).sqrt(),
        }
    }
}

/// Each word's burst score. `bins` holds each document's bin, negative if it has no time.
pub fn scores(
    documents: Documents,
    bins: &[i64],
    n_bins: u64,
    control: &Control,
) -> Result<Vec<f64>> {
    ensure!(
        bins.len() == documents.len() && bins.iter().all(|&bin| bin < 0 || (bin as u64) < n_bins),
        "each document needs a bin below {n_bins}"
    );
    let mut order: Vec<(i64, usize)> = bins
        .iter()
        .copied()
        .zip(0..)
        .filter(|&(bin, _)| bin >= 0)
        .collect();
    order.sort_unstable();
    let mut tallies = vec![Tally::default(); documents.n_words()];
    let mut counts = vec![0; documents.n_words()];
    let mut present = Vec::new();
    for bin in order.chunk_by(|a, b| a.0 == b.0) {
        for &(_, document) in bin {
            control.check()?;
            for &word in documents.get(document) {
                if counts[word as usize] == 0 {
                    present.push(word as usize);
                }
                counts[word as usize] += 1;
            }
        }
        for word in present.drain(..) {
            tallies[word].add(std::mem::take(&mut counts[word]));
        }
    }
    Ok(tallies.iter().map(|tally| tally.score(n_bins)).collect())
}
