//! For each untagged document, the most similar tagged one.
//!
//! Tagged documents are listed under each of their words, those in which it weighs most first. A
//! search reads the lists of its own words and adds up each listed document's share of the cosine.
//! It reads `MOST_ENTRIES` in all, which keeps the whole job linear, and then compares the
//! `FINALISTS` with the highest sums in full. A search that reads all its lists is exact.

use rayon::prelude::*;

use crate::control::Control;
use crate::documents::Documents;
use crate::ensure;
use crate::error::Result;

const MOST_ENTRIES: usize = 2048;
const FINALISTS: usize = 16;
const SEARCHES_PER_TASK: usize = 4096;
/// Keeps rounding from lifting a cosine that equals the threshold above it.
const MARGIN: f32 = 1e-6;

/// A document's distinct words in order, each with its count over the document's norm.
type Bag = Vec<(u32, f32)>;

fn bag(words: &[u32]) -> Bag {
    let mut words = words.to_vec();
    words.sort_unstable();
    let runs = words.chunk_by(u32::eq);
    let norm = runs
        .clone()
        .map(|run| (run.len() as f64).powi(2))
        .sum::<f64>()
        .sqrt();
    runs.map(|run| (run[0], (run.len() as f64 / norm) as f32))
        .collect()
}

/// Looks the shorter bag's words up in the longer, so that one huge document slows no search.
fn cosine(a: &Bag, b: &Bag) -> f32 {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    let shared = short.iter().filter_map(|&(word, weight)| {
        let at = long.binary_search_by_key(&word, |entry| entry.0).ok()?;
        Some(weight * long[at].1)
    });
    shared.sum()
}

struct Index {
    /// Each tagged document's number and words. Its place here is its slot.
    tagged: Vec<(usize, Bag)>,
    /// For each word, the slots that hold it, with its weight there.
    holders: Vec<Vec<(u32, f32)>>,
}

impl Index {
    /// `sums` has a zero for every slot, before and after.
    fn nearest(&self, words: &[u32], threshold: f32, sums: &mut [f32]) -> Option<usize> {
        let query = bag(words);
        let list = |&(word, weight): &(u32, f32)| (&self.holders[word as usize][..], weight);
        let mut lists: Vec<_> = query.iter().map(list).collect();
        lists.sort_by_key(|(list, _)| list.len());
        let mut allowance = MOST_ENTRIES;
        for (lists_left, (list, weight)) in (1..=query.len()).rev().zip(&mut lists) {
            *list = &list[..list.len().min(allowance.div_ceil(lists_left))];
            allowance -= list.len();
            for &(slot, other) in *list {
                sums[slot as usize] += *weight * other;
            }
        }

        let mut finalists = [(0.0, 0); FINALISTS];
        for &(slot, _) in lists.iter().flat_map(|(list, _)| *list) {
            let sum = std::mem::take(&mut sums[slot as usize]);
            if sum > finalists[FINALISTS - 1].0 {
                let place = finalists.partition_point(|finalist| finalist.0 >= sum);
                finalists.copy_within(place..FINALISTS - 1, place + 1);
                finalists[place] = (sum, slot as usize);
            }
        }
        let (mut best, mut to_beat) = (None, threshold + MARGIN);
        for &(_, slot) in finalists.iter().filter(|finalist| finalist.0 > 0.0) {
            let (document, other) = &self.tagged[slot];
            let cosine = cosine(&query, other);
            if cosine > to_beat {
                (best, to_beat) = (Some(*document), cosine);
            }
        }
        best
    }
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
        tagged: Vec::new(),
        holders: vec![Vec::new(); documents.n_words()],
    };
    for (slot, document) in (0..).zip((0..documents.len()).filter(|&document| tagged[document])) {
        control.check()?;
        let bag = bag(documents.get(document));
        for &(word, weight) in &bag {
            index.holders[word as usize].push((slot, weight));
        }
        index.tagged.push((document, bag));
    }
    let heaviest_first = |list: &mut Vec<(u32, f32)>| list.sort_by(|a, b| b.1.total_cmp(&a.1));
    index.holders.par_iter_mut().for_each(heaviest_first);
    let search = |sums: &mut Vec<f32>, document: usize| {
        control.check()?;
        if document % SEARCHES_PER_TASK == SEARCHES_PER_TASK - 1 {
            control.advance(SEARCHES_PER_TASK as u64);
        }
        if tagged[document] {
            return Ok(document as i64);
        }
        let nearest = index.nearest(documents.get(document), threshold, sums);
        Ok(nearest.map_or(-1, |nearest| nearest as i64))
    };
    let all = (0..documents.len())
        .into_par_iter()
        .with_min_len(SEARCHES_PER_TASK);
    all.map_init(|| vec![0.0; index.tagged.len()], search)
        .collect()
}
