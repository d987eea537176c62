//! One numbering for the words of many documents, and counts over it.

use rayon::prelude::*;

use super::lexicon::Lexicon;
use crate::control::Control;
use crate::documents::Documents;
use crate::ensure;
use crate::error::Result;

/// Consecutive documents in one thread's own numbering.
pub(super) struct Part {
    pub lexicon: Lexicon,
    pub words: Vec<u32>,
    pub ends: Vec<u64>,
}

/// Documents whose words are numbered by falling count and then by spelling.
pub struct Numbered {
    pub vocabulary: Vec<String>,
    pub words: Vec<u32>,
    pub offsets: Vec<u64>,
}

impl Numbered {
    pub(super) fn merge(mut parts: Vec<Part>, control: &Control) -> Result<Self> {
        let mut shared = Lexicon::default();
        let mut totals: Vec<u64> = Vec::new();
        let mut shared_numbers = Vec::new();
        let counts: Vec<Vec<u64>> = parts.par_iter().map(Part::counts).collect();
        for (part, counts) in parts.iter().zip(counts) {
            let mut numbers = vec![0; counts.len()];
            for (own, count) in (0..).zip(counts).filter(|&(_, count)| count > 0) {
                control.check()?;
                let number = shared.number(part.lexicon.word(own)) as usize;
                totals.resize(shared.len(), 0);
                totals[number] += count;
                numbers[own as usize] = number;
            }
            shared_numbers.push(numbers);
        }

        let mut order: Vec<_> = (0..)
            .zip(totals)
            .map(|(n, total)| (!total, shared.word(n), n))
            .collect();
        order.par_sort_unstable();
        control.check()?;
        let mut ranks = vec![0; order.len().max(1)];
        for (rank, &(_, _, number)) in (0..).zip(&order) {
            ranks[number as usize] = rank;
        }
        parts
            .par_iter_mut()
            .zip(shared_numbers)
            .for_each(|(part, numbers)| {
                let own_ranks: Vec<u32> = numbers.iter().map(|&number| ranks[number]).collect();
                part.words
                    .iter_mut()
                    .for_each(|word| *word = own_ranks[*word as usize]);
            });

        let (mut words, mut offsets) = (Vec::new(), vec![0]);
        for mut part in parts {
            offsets.extend(part.ends.iter().map(|end| words.len() as u64 + end));
            if words.is_empty() {
                words = part.words;
            } else {
                words.append(&mut part.words);
            }
        }
        let vocabulary = order.iter().map(|&(_, word, _)| word.into()).collect();
        Ok(Self {
            vocabulary,
            words,
            offsets,
        })
    }
}

impl Part {
    fn counts(&self) -> Vec<u64> {
        let mut counts = vec![0; self.lexicon.len()];
        self.words
            .iter()
            .for_each(|&word| counts[word as usize] += 1);
        counts
    }
}

/// For each word, the number of documents that hold it.
pub fn document_counts(documents: Documents, control: &Control) -> Result<Vec<u32>> {
    let mut counts_and_last = vec![(0, u32::MAX); documents.n_words()];
    for (document, words) in (0..).zip(documents.iter()) {
        control.check()?;
        for &word in words {
            let (count, last) = &mut counts_and_last[word as usize];
            *count += u32::from(*last != document);
            *last = document;
        }
    }
    Ok(counts_and_last
        .into_iter()
        .map(|(count, _)| count)
        .collect())
}

/// The words and offsets with each word `w` replaced by `numbers[w]`, or left out if that is negative.
pub fn renumber(
    documents: Documents,
    numbers: &[i32],
    control: &Control,
) -> Result<(Vec<u32>, Vec<u64>)> {
    ensure!(
        numbers.len() == documents.n_words(),
        "each word needs a new number"
    );
    let mut words = vec![0; documents.words().len()];
    let mut offsets = Vec::with_capacity(documents.len() + 1);
    let mut length = 0;
    offsets.push(0);
    for document in documents.iter() {
        control.check()?;
        for &word in document {
            let number = numbers[word as usize];
            words[length] = number as u32;
            length += usize::from(number >= 0);
        }
        offsets.push(length as u64);
    }
    words.truncate(length);
    words.shrink_to_fit();
    Ok((words, offsets))
}
