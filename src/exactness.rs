//! For tests: whether a chain visits states as often as an enumerated posterior says it should.

use std::collections::HashMap;
use std::fmt::Debug;
use std::hash::Hash;

/// An exact sampler's `excess` is about standard normal, so it stays below this.
pub const LIMIT: f64 = 4.0;

/// Every list whose item `i` lies below `bounds[i]`.
pub fn combinations(bounds: &[usize]) -> impl Iterator<Item = Vec<usize>> + use<'_> {
    (0..bounds.iter().product()).map(move |mut rest: usize| {
        let digit = |&bound: &usize| {
            let digit = rest % bound;
            rest /= bound;
            digit
        };
        bounds.iter().map(digit).collect()
    })
}

/// By how many standard deviations the draws' chi-square statistic exceeds its mean.
///
/// `posterior` gives each state's log weight, up to a constant. A state may come several times, so
/// that it can be a summary of a finer one. The draws must be nearly independent: thin the chain.
pub fn excess<S: Eq + Hash + Debug>(
    posterior: impl IntoIterator<Item = (S, f64)>,
    draws: impl IntoIterator<Item = S>,
) -> f64 {
    const LEAST_EXPECTED: f64 = 10.0;
    let mut places = HashMap::new();
    let mut cells: Vec<(f64, f64)> = Vec::new();
    for (state, log_weight) in posterior {
        let place = *places.entry(state).or_insert(cells.len());
        cells.resize(places.len(), (0.0, 0.0));
        cells[place].0 += log_weight.exp();
    }
    for state in draws {
        let place = places.get(&state);
        cells[*place.unwrap_or_else(|| panic!("{state:?} is no state of the model"))].1 += 1.0;
    }
    let (mass, n_draws) = cells
        .iter()
        .fold((0.0, 0.0), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1));

    // Rare states are pooled with their like, since the statistic needs well-filled cells.
    cells.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut statistic, mut n_pools, mut expected, mut seen) = (0.0, 0.0, 0.0, 0.0);
    for (weight, count) in cells {
        expected += weight / mass * n_draws;
        seen += count;
        if expected >= LEAST_EXPECTED {
            statistic += (seen - expected).powi(2) / expected;
            n_pools += 1.0;
            (expected, seen) = (0.0, 0.0);
        }
    }
    assert!(n_pools >= 4.0, "too few likely states to test anything");

    // Wilson and Hilferty: the cube root of a chi-square variable is nearly normal.
    let freedom: f64 = n_pools - 1.0;
    let variance = 2.0 / (9.0 * freedom);
    ((statistic / freedom).cbrt() - 1.0 + variance) / variance.sqrt()
}

#[test]
fn tells_a_fair_die_from_a_loaded_one() {
    let mut random = crate::random::Random::stream(1, 0, 0);
    let rolls: Vec<_> = (0..20_000).map(|_| vec![random.below(6)]).collect();
    let die = |load: f64| combinations(&[6]).map(move |face| (face.clone(), load * face[0] as f64));
    assert!(excess(die(0.0), rolls.clone()) < LIMIT);
    assert!(excess(die(0.05), rolls) > LIMIT);
}
