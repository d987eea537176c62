//! Tokenised documents, laid end to end.

use std::ops::Range;

use crate::ensure;
use crate::error::Result;

/// Document `d` is `words[offsets[d]..offsets[d + 1]]`, and may be empty.
#[derive(Clone, Copy)]
pub struct Documents<'a> {
    words: &'a [u32],
    offsets: &'a [u64],
    n_words: usize,
}

impl<'a> Documents<'a> {
    pub fn new(words: &'a [u32], offsets: &'a [u64], n_words: usize) -> Result<Self> {
        ensure!(
            offsets.first() == Some(&0)
                && offsets.last() == Some(&(words.len() as u64))
                && offsets.is_sorted(),
            "the document offsets do not match the {} tokens",
            words.len()
        );
        // Unlike `all`, this is compiled to vector instructions.
        let largest = words.iter().copied().fold(0, u32::max);
        ensure!(
            words.is_empty() || (largest as usize) < n_words,
            "a token lies outside the vocabulary of {n_words} words"
        );
        Ok(Self {
            words,
            offsets,
            n_words,
        })
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The size of the vocabulary.
    pub fn n_words(&self) -> usize {
        self.n_words
    }

    /// Every token, in corpus order.
    pub fn words(&self) -> &'a [u32] {
        self.words
    }

    #[inline]
    pub fn span(&self, document: usize) -> Range<usize> {
        self.offsets[document] as usize..self.offsets[document + 1] as usize
    }

    #[inline]
    pub fn get(&self, document: usize) -> &'a [u32] {
        &self.words[self.span(document)]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a [u32]> + use<'a> {
        let documents = *self;
        (0..self.len()).map(move |document| documents.get(document))
    }
}
