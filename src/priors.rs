//! Dirichlet priors: their likelihood terms, and their re-estimation by Minka's fixed point.
//!
//! Both depend on counts only through how often each count occurs, so they work on histograms,
//! which are integers and add up the same in any order.

use libm::{lgamma, log, log1p};

/// The sum of alpha, and beta, in the paper.
pub const PAPER_PRIORS: (f64, f64) = (50.0, 0.01);

/// How often each positive count occurs.
#[derive(Clone, Default)]
pub struct Histogram {
    small: Vec<u32>,
    large: Vec<u32>,
}

impl Histogram {
    const SMALL: u32 = 256;

    pub fn of(counts: impl IntoIterator<Item = u32>) -> Self {
        let mut histogram = Self::default();
        counts.into_iter().for_each(|count| histogram.add(count));
        histogram
    }

    #[inline]
    pub fn add(&mut self, count: u32) {
        self.add_times(count, 1);
    }

    #[inline]
    pub fn add_times(&mut self, count: u32, times: u32) {
        if count >= Self::SMALL {
            self.large
                .extend(std::iter::repeat_n(count, times as usize));
        } else {
            if self.small.len() <= count as usize {
                self.small.resize(count as usize + 1, 0);
            }
            self.small[count as usize] += times;
        }
    }

    /// Histograms must be merged in a fixed order for sums over them to repeat exactly.
    pub fn merge(&mut self, other: &Self) {
        for (count, &times) in other.small.iter().enumerate() {
            self.add_times(count as u32, times);
        }
        self.large.extend(&other.large);
    }

    /// The sum of `f(prior + count) - f(prior)` over the counts.
    fn rise(&self, prior: f64, f: impl Fn(f64) -> f64) -> f64 {
        let small = (0..)
            .zip(self.small.iter().copied())
            .skip(1)
            .filter(|&(_, times)| times > 0);
        let large = self.large.iter().map(|&count| (count, 1));
        let base = f(prior);
        small
            .chain(large)
            .map(|(count, times): (u32, u32)| {
                f64::from(times) * (f(prior + f64::from(count)) - base)
            })
            .sum()
    }

    /// The log of the product, over the counts, of `prior (prior + 1) ... (prior + count - 1)`.
    pub fn log_rising(&self, prior: f64) -> f64 {
        self.rise(prior, lgamma)
    }

    fn slope(&self, prior: f64) -> f64 {
        self.rise(prior, digamma)
    }
}

/// The log of `from (from + 1) ... (from + terms - 1)`.
#[inline(always)]
pub fn log_rising(from: f64, terms: u32) -> f64 {
    /// Beyond this, rounding spoils a difference of `lgamma`s. Only V beta can be so large.
    const STIRLING_FROM: f64 = (1u64 << 31) as f64;
    let n = f64::from(terms);
    match terms {
        ..=8 => log((0..terms).map(|j| from + f64::from(j)).product()),
        _ if from < STIRLING_FROM => lgamma(from + n) - lgamma(from),
        _ => (from + n - 0.5) * log1p(n / from) + n * (log(from) - 1.0),
    }
}

fn digamma(mut x: f64) -> f64 {
    let mut shift = 0.0;
    while x < 8.0 {
        shift += 1.0 / x;
        x += 1.0;
    }
    let square = 1.0 / (x * x);
    let series = square * (1.0 / 12.0 - square * (1.0 / 120.0 - square / 252.0));
    log(x) - 0.5 / x - series - shift
}

const FIXED_POINT_STEPS: usize = 10;

/// The counts of rows that share a symmetric prior, such as each topic's words.
pub struct SymmetricCounts {
    pub cells: Histogram,
    pub row_totals: Histogram,
    pub columns: usize,
}

impl SymmetricCounts {
    pub fn log_likelihood(&self, beta: f64) -> f64 {
        self.cells.log_rising(beta) - self.row_totals.log_rising(beta * self.columns as f64)
    }

    pub fn learn(&self, mut beta: f64) -> f64 {
        let columns = self.columns as f64;
        for _ in 0..FIXED_POINT_STEPS {
            let against = columns * self.row_totals.slope(beta * columns);
            if against > 0.0 {
                beta = (beta * self.cells.slope(beta) / against).clamp(1e-4, 10.0);
            }
        }
        beta
    }
}

/// The counts of rows whose prior has a value per topic, such as each document's topics.
pub struct AsymmetricCounts {
    pub by_topic: Vec<Histogram>,
    pub row_totals: Histogram,
}

impl AsymmetricCounts {
    pub fn log_likelihood(&self, alpha: &[f64]) -> f64 {
        let cells = self.by_topic.iter().zip(alpha);
        cells
            .map(|(counts, &prior)| counts.log_rising(prior))
            .sum::<f64>()
            - self.row_totals.log_rising(alpha.iter().sum())
    }

    /// A weak Gamma hyperprior keeps an empty topic's alpha above 0, and keeps alpha finite when
    /// there is one row, or one item a row.
    pub fn learn(&self, alpha: &mut [f64]) {
        const SHAPE_ABOVE_ONE: f64 = 0.1;
        const RATE: f64 = 1.0;
        for _ in 0..FIXED_POINT_STEPS {
            let against = self.row_totals.slope(alpha.iter().sum()) + RATE;
            for (prior, counts) in alpha.iter_mut().zip(&self.by_topic) {
                *prior = (*prior * counts.slope(*prior) + SHAPE_ABOVE_ONE) / against;
            }
        }
    }
}
