//! Twitter-LDA: a document's distribution is that of its one topic.

use libm::{exp, log};

use super::{Grouped, Rule, Topics, largest, sum};
use crate::chain::BACKGROUND;
use crate::control::Control;
use crate::ensure;
use crate::error::Result;
use crate::priors::log_rising;
use crate::tlda::log_topic_weight;

/// The documents that a model was fitted to: the Gibbs conditional in the chain's last state.
pub struct Fitted<'a> {
    topics: &'a Topics,
    authored: Grouped<'a>,
    assignments: &'a [i16],
    document_topics: &'a [u16],
    /// Row m is each topic's log weight, before any counts, for a document of m topic tokens.
    by_length: Vec<Vec<f64>>,
    /// log(1 + n_kw / beta), laid out as `topics.by_word` is.
    word_gains: Vec<f64>,
    /// log(1 + n_uk / alpha_k), laid out as the authors' counts are.
    author_gains: Vec<f64>,
}

const LONGEST_TABLED: usize = 64;
/// A topic this far below the best, in logs, is lost in the rounding of their sum.
const NEGLIGIBLE: f64 = -40.0;

fn log_start(topics: &Topics, length: usize) -> impl Iterator<Item = f64> {
    (topics.alpha.iter().zip(&topics.totals)).map(move |(&alpha, &n_k)| {
        let total = f64::from(n_k) + topics.v_beta;
        log(alpha) - log_rising(total, length as u32)
    })
}

impl<'a> Fitted<'a> {
    pub fn new(
        topics: &'a Topics,
        authored: Grouped<'a>,
        assignments: &'a [i16],
        document_topics: &'a [u16],
    ) -> Result<Self> {
        ensure!(
            assignments.len() == authored.documents.words().len()
                && document_topics.len() == authored.documents.len()
                && document_topics.iter().all(|&z| usize::from(z) < topics.k()),
            "the assignments do not belong to these documents"
        );
        let gain = |n: u32, prior: f64| log(1.0 + f64::from(n) / prior);
        let of_authors = authored.counts.columns.iter().zip(&authored.counts.values);
        Ok(Self {
            by_length: (0..=LONGEST_TABLED)
                .map(|length| log_start(topics, length).collect())
                .collect(),
            word_gains: (topics.by_word.values.iter())
                .map(|&n| gain(n, topics.beta))
                .collect(),
            author_gains: of_authors
                .map(|(&k, &n)| gain(n, topics.alpha[k as usize]))
                .collect(),
            topics,
            authored,
            assignments,
            document_topics,
        })
    }
}

impl Rule for Fitted<'_> {
    type Scratch = Vec<u32>;

    fn n_documents(&self) -> usize {
        self.document_topics.len()
    }

    fn weigh(&self, d: usize, logs: &mut [f64], own: &mut Vec<u32>, stop: &Control) -> Result<f64> {
        let Topics { by_word, beta, .. } = self.topics;
        let Grouped {
            documents, counts, ..
        } = &self.authored;
        let author = self.authored.groups[d] as usize;
        if documents.get(d).is_empty() || author >= counts.n_rows() {
            return Ok(0.0);
        }
        let tokens = documents.get(d).iter();
        let assigned = tokens.zip(&self.assignments[documents.span(d)]);
        own.clear();
        own.extend(assigned.filter(|&(_, &z)| z != BACKGROUND).map(|t| t.0));
        own.sort_unstable();
        let distinct = || own.chunk_by(|a, b| a == b);

        match self.by_length.get(own.len()) {
            Some(row) => logs.copy_from_slice(row),
            None => (logs.iter_mut().zip(log_start(self.topics, own.len())))
                .for_each(|(cell, start)| *cell = start),
        }
        for ((k, _), gain) in (counts.row(author)).zip(&self.author_gains[counts.span(author)]) {
            logs[k] += gain;
        }
        // What the words give a topic that never drew them; the others gain on top of it.
        let mut unseen = 0.0;
        let log_beta = log(*beta);
        for run in distinct() {
            stop.check()?;
            let word = run[0] as usize;
            if run.len() == 1 {
                unseen += log_beta;
                for ((k, _), gain) in by_word.row(word).zip(&self.word_gains[by_word.span(word)]) {
                    logs[k] += gain;
                }
            } else {
                let floor = log_rising(*beta, run.len() as u32);
                unseen += floor;
                for (k, n) in by_word.row(word) {
                    logs[k] += log_rising(f64::from(n) + beta, run.len() as u32) - floor;
                }
            }
        }

        let z = usize::from(self.document_topics[d]);
        let without_document = distinct().flat_map(|run| {
            let copies = run.len() as u32;
            let n_kw = by_word.get(run[0] as usize, z).saturating_sub(copies);
            (0..copies).map(move |j| (n_kw, j))
        });
        logs[z] = log_topic_weight(
            f64::from(counts.get(author, z).saturating_sub(1)) + self.topics.alpha[z],
            without_document,
            self.topics.totals[z].saturating_sub(own.len() as u32),
            *beta,
            self.topics.v_beta,
        ) - unseen;
        exponentiate(logs);
        Ok(0.0)
    }
}

/// Turns logs into weights whose largest is 1, and returns the largest log.
fn exponentiate(logs: &mut [f64]) -> f64 {
    let best = largest(logs);
    for cell in logs {
        let below = *cell - best;
        *cell = if below < NEGLIGIBLE { 0.0 } else { exp(below) };
    }
    best
}

/// New documents, with each token's choice of topic or background summed out:
///
/// ```text
/// p(z=k, words) = p(k | author) prod_w (p(x=0) p(w | background) + p(x=1) p(w | k))
/// ```
pub struct Unseen<'a> {
    topics: &'a Topics,
    authored: Grouped<'a>,
    /// p(x=0) p(w | background), for each word.
    background: &'a [f64],
    /// p(x=1) / (n_k + V beta).
    scale: Vec<f64>,
}

impl<'a> Unseen<'a> {
    pub fn new(topics: &'a Topics, authored: Grouped<'a>, background: &'a [f64]) -> Result<Self> {
        let topical = 1.0 - sum(background);
        ensure!(
            background.len() == topics.n_words() && topical > 0.0,
            "the background does not belong to these topics"
        );
        Ok(Self {
            scale: topics.scale.iter().map(|scale| scale * topical).collect(),
            topics,
            authored,
            background,
        })
    }
}

/// Products move into logs before they can underflow.
const SMALLEST_PRODUCT: f64 = 1e-250;

impl Rule for Unseen<'_> {
    type Scratch = Vec<f64>;

    fn n_documents(&self) -> usize {
        self.authored.documents.len()
    }

    fn weigh(
        &self,
        d: usize,
        weights: &mut [f64],
        logs: &mut Vec<f64>,
        stop: &Control,
    ) -> Result<f64> {
        let words = self.authored.documents.get(d);
        if words.is_empty() {
            return Ok(0.0);
        }
        let beta = self.topics.beta;
        weights.copy_from_slice(&self.topics.alpha);
        for (k, n) in self.authored.counts_for(d) {
            weights[k] += f64::from(n);
        }
        let mut log_likelihood = -log(sum(weights));
        let into_logs = |weights: &mut [f64], logs: &mut Vec<f64>| {
            logs.resize(weights.len(), 0.0);
            for (weight, cell) in weights.iter_mut().zip(logs) {
                *cell += log(std::mem::replace(weight, 1.0));
            }
        };
        logs.clear();
        let mut lower_bound = 1.0;
        for &word in words {
            stop.check()?;
            let background = self.background[word as usize];
            if lower_bound * background < SMALLEST_PRODUCT {
                into_logs(weights, logs);
                lower_bound = 1.0;
            }
            lower_bound *= background;
            for (weight, scale) in weights.iter_mut().zip(&self.scale) {
                *weight *= background + beta * scale;
            }
            for (k, n) in self.topics.by_word.row(word as usize) {
                let scale = self.scale[k];
                weights[k] *= 1.0 + f64::from(n) * scale / (background + beta * scale);
            }
        }
        if !logs.is_empty() {
            into_logs(weights, logs);
            weights.copy_from_slice(logs);
            log_likelihood += exponentiate(weights);
        }
        Ok(log_likelihood + log(sum(weights)))
    }
}
