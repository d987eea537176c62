//! For each untagged document, the most similar tagged one.
//!
//! Tagged documents are indexed by word, and a search reads the lists of its own words from the
//! rarest on. A document that shares none of the words read so far has a cosine of at most the
//! norm of the unread ones, so the search ends when that cannot beat the best cosine yet. It also
//! ends after `MOST_CANDIDATES`, which keeps the whole job linear; until then it is exact.

use rayon::prelude::*;

use crate::control::Control;
use crate::documents::Documents;
use crate::ensure;
use crate::error::Result;

const MOST_CANDIDATES: usize = 400;

/// A document's distinct words in order, each with its count over the document's norm.
type Bag = Vec<(u32, f32)>;

fn bag(words: &[u32]) -> Bag {
    let mut words = words.to_vec();
    words.sort_unstable();
    let mut bag: Bag = words
        .chunk_by(u32::eq)
        .map(|run| (run[0], run.len() as f32))
        .collect();
    let norm = bag
        .iter()
        .map(|&(_, count)| f64::from(count * count))
        .sum::<f64>()
        .sqrt();
    bag.iter_mut().for_each(|(_, count)| *count /= norm as f32);
    bag
}

struct Index {
    bags: Vec<Bag>,
    holders: Vec<Vec<u32>>,
}

impl Index {
    /// `weights` has a zero for every word, before and after.
    fn nearest(&self, words: &[u32], threshold: f32, weights: &mut [f32]) -> Option<u32> {
        let mut query = bag(words);
        query.retain(|&(word, _)| !self.holders[word as usize].is_empty());
        query.sort_by_key(|&(word, _)| self.holders[word as usize].len());
        query
            .iter()
            .for_each(|&(word, weight)| weights[word as usize] = weight);

        let mut unread: f32 = query.iter().map(|&(_, weight)| weight * weight).sum();
        let (mut best, mut to_beat) = (None, threshold + 1e-6);
        let mut allowance = MOST_CANDIDATES;
        for &(word, weight) in &query {
            if unread <= to_beat * to_beat {
                break;
            }
            for &candidate in self.holders[word as usize].iter().take(allowance) {
                let cosine = dot(&query, weights, &self.bags[candidate as usize]);
                if cosine > to_beat {
                    (best, to_beat) = (Some(candidate), cosine);
                }
                allowance -= 1;
            }
            unread -= weight * weight;
        }
        query
            .iter()
            .for_each(|&(word, _)| weights[word as usize] = 0.0);
        best
    }
}

/// `weights` is `query` spread out by word.
fn dot(query: &Bag, weights: &[f32], other: &Bag) -> f32 {
    if other.len() <= 16 * query.len() {
        return other
            .iter()
            .map(|&(word, weight)| weights[word as usize] * weight)
            .sum();
    }
    // One huge document must not cost every search its whole length.
    let shared = query.iter().filter_map(|&(word, weight)| {
        let at = other.binary_search_by_key(&word, |entry| entry.0).ok()?;
        Some(weight * other[at].1)
    });
    shared.sum()
}

/// For each untagged document, the tagged one whose cosine over word counts is highest and above
/// `threshold`, or else -1. A tagged document gets itself. Runs on the current thread pool.
pub fn nearest_tagged(
    documents: Documents,
    tagged: &[bool],
    threshold: f32,
    control: &Control,
) -> Result<Vec<i64>> {
    ensure!(
        tagged.len() == documents.len(),
        "each document must be tagged or not"
    );
    let mut index = Index {
        bags: vec![Bag::new(); documents.len()],
        holders: vec![Vec::new(); documents.n_words()],
    };
    for document in (0..documents.len()).filter(|&document| tagged[document]) {
        control.check()?;
        index.bags[document] = bag(documents.get(document));
        for &(word, _) in &index.bags[document] {
            index.holders[word as usize].push(document as u32);
        }
    }
    let search = |weights: &mut Vec<f32>, document: usize| {
        control.check()?;
        control.advance(1);
        if tagged[document] {
            return Ok(document as i64);
        }
        let nearest = index.nearest(documents.get(document), threshold, weights);
        Ok(nearest.map_or(-1, i64::from))
    };
    let all = (0..documents.len()).into_par_iter().with_min_len(1024);
    all.map_init(|| vec![0.0; documents.n_words()], search)
        .collect()
}
