//! Collapsed Gibbs sampling for LDA and pooled LDA.
//!
//! `conditional` is the distribution that each token's topic is drawn from, and `kernel` is a fast
//! way to draw from it. `layout` cuts the tokens into blocks, one for each pair of a document shard
//! and a word shard. A sweep has as many rounds as shards, and the blocks of a round share no
//! document and no word. Only the topic totals are stale within a round, so one shard is exact.

mod bounds;
mod kernel;
mod layout;
mod merging;
mod pick;
mod pools;
#[cfg(test)]
mod tests;

use rayon::prelude::*;

use crate::chain::{self, Chain, Settings, State};
use crate::control::Control;
use crate::documents::Documents;
use crate::ensure;
use crate::error::Result;
use crate::priors::{AsymmetricCounts, Histogram, SymmetricCounts};
use crate::random::Random;
use crate::workers::with_threads;
use kernel::Sampler;
use layout::Layout;

/// Pads documents, and marks a token that has not been drawn yet.
const NO_TOPIC: u16 = u16::MAX;
/// The sum of alpha, and beta. Learned priors start high, so that early choices are easy to undo.
const PAPER_PRIORS: (f64, f64) = (50.0, 0.01);
const FIRST_LEARNED_PRIORS: (f64, f64) = (10.0, 0.1);

/// p(z = k) up to a constant, from counts that leave out the token being drawn.
pub fn conditional(n_dk: f64, n_kw: f64, n_k: f64, alpha_k: f64, beta: f64, v: f64) -> f64 {
    (n_dk + alpha_k) * (n_kw + beta) / (n_k + v * beta)
}

/// Fits LDA to the pools that `groups` puts the documents in, carrying on from `start` if given.
pub fn fit(
    documents: Documents,
    groups: &[u32],
    settings: &Settings,
    start: Option<&State>,
    control: &Control,
) -> Result<State> {
    settings.check(documents, groups, start)?;
    ensure!(
        start.is_none_or(|state| state.assignments.iter().all(|&topic| topic >= 0)),
        "the saved chain is not one of LDA"
    );
    with_threads(settings.threads, || {
        let merged = merging::start(documents, groups, settings, start, control)?;
        let start = merged.as_ref().or(start);
        let mut lda = Lda::new(documents, groups, settings.k, settings, start, control)?;
        chain::run(&mut lda, start, settings.iterations, control)
    })
}

struct Lda<'a> {
    settings: &'a Settings,
    documents: Documents<'a>,
    layout: Layout,
    /// Working space, one for each document shard.
    samplers: Vec<Sampler>,
    totals: Vec<u32>,
    priors: Priors,
}

struct Priors {
    alpha: Vec<f64>,
    beta: f64,
}

impl<'a> Lda<'a> {
    fn new(
        documents: Documents<'a>,
        groups: &[u32],
        k: usize,
        settings: &'a Settings,
        start: Option<&State>,
        control: &Control,
    ) -> Result<Self> {
        let (alpha_sum, beta) = match settings.learned {
            true => FIRST_LEARNED_PRIORS,
            false => PAPER_PRIORS,
        };
        let mut lda = Self {
            settings,
            documents,
            layout: Layout::new(documents, groups, k, settings.shards, control)?,
            samplers: (0..settings.shards).map(|_| Sampler::new(k)).collect(),
            totals: vec![0; k],
            priors: Priors {
                alpha: vec![settings.alpha.unwrap_or(alpha_sum / k as f64); k],
                beta: settings.beta.unwrap_or(beta),
            },
        };
        if let Some(state) = start {
            lda.priors.alpha.clone_from(&state.alpha);
            lda.priors.beta = state.beta;
            lda.assign(&state.assignments, control)?;
        } else if settings.learned {
            // Drawing each token given those before it saves about ten sweeps.
            (&mut lda).sweep(0, control)?;
        } else {
            let mut random = Random::stream(settings.seed, 0, 0);
            let topics: Vec<i16> = (documents.words().iter())
                .map(|_| random.below(k) as i16)
                .collect();
            lda.assign(&topics, control)?;
        }
        Ok(lda)
    }

    fn assign(&mut self, topics: &[i16], control: &Control) -> Result<()> {
        for &topic in topics {
            self.totals[topic as usize] += 1;
        }
        self.layout.assign(self.documents, topics, control)
    }

    fn counts(&self) -> (AsymmetricCounts, SymmetricCounts) {
        let by_shard: Vec<_> = (self.layout.document_shards.par_iter())
            .map(|shard| shard.topic_histograms())
            .collect();
        let mut by_topic = vec![Histogram::default(); self.totals.len()];
        for shard in &by_shard {
            for (all, part) in by_topic.iter_mut().zip(shard) {
                all.merge(part);
            }
        }
        let of_documents = AsymmetricCounts {
            by_topic,
            row_totals: self.layout.pool_lengths.clone(),
        };
        let by_word_shard: Vec<_> = (self.layout.word_shards.par_iter())
            .map(|shard| Histogram::of(shard.words().flatten().map(|entry| entry.count())))
            .collect();
        let mut cells = Histogram::default();
        by_word_shard.iter().for_each(|part| cells.merge(part));
        let of_words = SymmetricCounts {
            cells,
            row_totals: Histogram::of(self.totals.iter().copied()),
            columns: self.documents.n_words(),
        };
        (of_documents, of_words)
    }
}

impl Chain for &mut Lda<'_> {
    fn sweep(&mut self, number: u32, control: &Control) -> Result<()> {
        let shards = self.settings.shards;
        for (shard, sampler) in (0..).zip(&mut self.samplers) {
            sampler.random = Random::stream(self.settings.seed, number, shard);
        }
        let (level, n_words) = (self.settings.level, self.documents.n_words());
        for round in 0..shards {
            let (wrapped, first) = self.layout.word_shards.split_at_mut(round);
            let blocks = (
                &mut self.samplers,
                &mut self.layout.document_shards,
                first.par_iter_mut().chain(wrapped),
            );
            (blocks.into_par_iter().with_max_len(1)).try_for_each(
                |(sampler, documents, words)| {
                    sampler.bounds.start(
                        &self.totals,
                        &self.priors,
                        n_words,
                        documents.longest_pool,
                    );
                    match number {
                        0 => sampler.sweep::<true>(level, documents, words, control),
                        _ => sampler.sweep::<false>(level, documents, words, control),
                    }
                },
            )?;
            for (topic, total) in self.totals.iter_mut().enumerate() {
                let changes =
                    (self.samplers.iter()).map(|s| s.bounds.total(topic).wrapping_sub(*total));
                *total = changes.fold(*total, u32::wrapping_add);
            }
        }
        Ok(())
    }

    fn review(&mut self, learn_after: Option<u32>) -> f64 {
        let (of_documents, of_words) = self.counts();
        if self.settings.learned && learn_after.is_some() {
            if self.settings.alpha.is_none() {
                of_documents.learn(&mut self.priors.alpha);
            }
            if self.settings.beta.is_none() {
                self.priors.beta = of_words.learn(self.priors.beta);
            }
        }
        (of_documents.log_likelihood(&self.priors.alpha)
            + of_words.log_likelihood(self.priors.beta))
            / self.documents.words().len() as f64
    }

    fn into_state(self, sweeps: u32, trace: Vec<f64>, log_likelihood: f64) -> State {
        State {
            sweeps,
            assignments: self.layout.assignments(self.documents),
            document_topics: Vec::new(),
            alpha: self.priors.alpha.clone(),
            beta: self.priors.beta,
            background_beta: 1.0,
            gamma: 1.0,
            trace,
            log_likelihood,
        }
    }
}
