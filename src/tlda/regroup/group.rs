//! A set of tweets seen as one topic, and its part in the log-likelihood.

use libm::lgamma;

use crate::priors::Histogram;
use crate::tlda::Priors;
use crate::tlda::words::Words;

/// How many of a group's commonest words are used to find groups like it.
const TOP_WORDS: usize = 32;

/// The likelihood's terms under the current priors.
pub struct Terms<'a> {
    pub priors: &'a Priors,
    /// Whether alpha is learned, so that a topic's alpha can be divided and added as its tweets are.
    pub alpha_follows: bool,
    /// `lgamma(beta + n)` for small n.
    small: Vec<f64>,
}

impl<'a> Terms<'a> {
    pub fn new(priors: &'a Priors, alpha_follows: bool) -> Self {
        let small = (0..2048).map(|n| lgamma(priors.beta + f64::from(n)));
        Self {
            priors,
            alpha_follows,
            small: small.collect(),
        }
    }

    /// The gain from adding `more` copies of a word to a topic that holds `held`.
    fn word(&self, held: u32, more: u32) -> f64 {
        let at = |n: u32| match self.small.get(n as usize) {
            Some(&known) => known,
            None => lgamma(self.priors.beta + f64::from(n)),
        };
        at(held + more) - at(held)
    }

    /// The loss from adding `more` tokens to a topic that holds `held`.
    fn total(&self, held: u32, more: u32) -> f64 {
        let from = self.priors.v * self.priors.beta + f64::from(held);
        lgamma(from + f64::from(more)) - lgamma(from)
    }
}

pub struct Group {
    /// Each word and its count, the commonest first.
    words: Vec<(u32, u32)>,
    /// Each author and their number of tweets, in order of author.
    authors: Vec<(u32, u32)>,
    by_author: Histogram,
    tokens: u32,
    pub tweets: u32,
    pub alpha: f64,
    of_words: f64,
    of_authors: f64,
}

impl Group {
    /// `authors` has each tweet's author, in order.
    pub fn new(
        words: impl Iterator<Item = (u32, u32)>,
        authors: &[u32],
        alpha: f64,
        terms: &Terms,
    ) -> Self {
        let mut words: Vec<_> = words.filter(|&(_, count)| count > 0).collect();
        let of_cells: f64 = words.iter().map(|&(_, count)| terms.word(0, count)).sum();
        let tokens = words.iter().map(|&(_, count)| count).sum();
        let runs = authors.chunk_by(u32::eq);
        let counts: Vec<_> = runs.map(|run| (run[0], run.len() as u32)).collect();
        let by_author = Histogram::of(counts.iter().map(|&(_, tweets)| tweets));
        words.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        Self {
            of_words: of_cells - terms.total(0, tokens),
            of_authors: by_author.log_rising(alpha),
            words,
            authors: counts,
            by_author,
            tokens,
            tweets: authors.len() as u32,
            alpha,
        }
    }

    pub fn log_likelihood(&self) -> f64 {
        self.of_words + self.of_authors
    }

    /// The commonest words, each with the square root of its share.
    pub fn profile(&self) -> impl Iterator<Item = (u32, f32)> {
        let root = |&(word, count): &(u32, u32)| (word, (count as f32 / self.tokens as f32).sqrt());
        self.words.iter().take(TOP_WORDS).map(root)
    }

    /// What the likelihood gains if this group joins `host`, which is all of `topic`.
    pub fn gain_in(&self, host: &Self, topic: usize, words: &Words, terms: &Terms) -> f64 {
        let cell =
            |&(word, count): &(u32, u32)| terms.word(words.count(word as usize, topic), count);
        let of_words =
            self.words.iter().map(cell).sum::<f64>() - terms.total(host.tokens, self.tokens);

        let alpha = host.alpha + if terms.alpha_follows { self.alpha } else { 0.0 };
        let (mut before, mut after) = (Histogram::default(), Histogram::default());
        for &(author, tweets) in &self.authors {
            let place = host.authors.binary_search_by_key(&author, |entry| entry.0);
            let held = place.map_or(0, |place| host.authors[place].1);
            before.add(held);
            after.add(held + tweets);
        }
        let of_authors =
            host.by_author.log_rising(alpha) + after.log_rising(alpha) - before.log_rising(alpha);
        of_words + of_authors - host.of_authors - self.log_likelihood()
    }
}
