//! Twitter-LDA: one topic per tweet, and a background distribution that any token may come from.

mod conditional;

pub use conditional::log_topic_weight;

use crate::chain::{self, BACKGROUND, Chain, Settings, State};
use crate::control::Control;
use crate::documents::Documents;
use crate::ensure;
use crate::error::Result;
use crate::priors::{AsymmetricCounts, Histogram, SymmetricCounts};
use crate::random::Random;

/// An empty document takes no part in the model; its entry in `document_topics` is 0.
pub fn fit(
    documents: Documents,
    authors: &[u32],
    settings: &Settings,
    start: Option<&State>,
    control: &Control,
) -> Result<State> {
    settings.check(documents, authors, start)?;
    let (k, v) = (settings.k, documents.n_words());
    let state = start
        .cloned()
        .unwrap_or_else(|| first_state(documents, settings));
    ensure!(
        state.document_topics.len() == documents.len(),
        "the saved chain does not belong to this corpus"
    );
    let n_authors = authors.iter().max().map_or(0, |&a| a as usize + 1);
    let mut chain = Plain {
        documents,
        authors,
        settings,
        state,
        words: vec![0; v * (k + 1)],
        totals: vec![0; k + 1],
        by_author: vec![0; n_authors * k],
    };
    (0..documents.len()).for_each(|d| chain.count(d, 1));
    chain::run(chain, start, settings.iterations, control)
}

fn first_state(documents: Documents, settings: &Settings) -> State {
    let k = settings.k;
    let mut random = Random::stream(settings.seed, 0, 0);
    let document_topics: Vec<_> = documents
        .iter()
        .map(|d| {
            if d.is_empty() {
                0
            } else {
                random.below(k) as u16
            }
        })
        .collect();
    let assignments = documents
        .iter()
        .zip(&document_topics)
        .flat_map(|(d, &z)| std::iter::repeat_n(z as i16, d.len()))
        .collect();
    let (alpha_sum, beta) = if settings.learned {
        (1.0, 0.1)
    } else {
        (50.0, 0.01)
    };
    let beta = settings.beta.unwrap_or(beta);
    State {
        sweeps: 0,
        assignments,
        document_topics,
        alpha: vec![settings.alpha.unwrap_or(alpha_sum / k as f64); k],
        beta,
        background_beta: beta,
        gamma: settings.gamma.unwrap_or(20.0),
        trace: Vec::new(),
        log_likelihood: 0.0,
    }
}

struct Plain<'a> {
    documents: Documents<'a>,
    authors: &'a [u32],
    settings: &'a Settings,
    state: State,
    words: Vec<u32>,
    totals: Vec<u32>,
    by_author: Vec<u32>,
}

impl Plain<'_> {
    fn count_token(&mut self, token: usize, step: i32) {
        let k = self.settings.k;
        let topic = usize::try_from(self.state.assignments[token]).unwrap_or(k);
        let cell = self.documents.words()[token] as usize * (k + 1) + topic;
        self.words[cell] = self.words[cell].wrapping_add_signed(step);
        self.totals[topic] = self.totals[topic].wrapping_add_signed(step);
    }

    fn count(&mut self, d: usize, step: i32) {
        if !self.documents.get(d).is_empty() {
            self.documents
                .span(d)
                .for_each(|token| self.count_token(token, step));
            let cell = self.authors[d] as usize * self.settings.k
                + usize::from(self.state.document_topics[d]);
            self.by_author[cell] = self.by_author[cell].wrapping_add_signed(step);
        }
    }
}

impl Chain for Plain<'_> {
    fn sweep(&mut self, number: u32, control: &Control) -> Result<()> {
        let (k, v) = (self.settings.k, self.documents.n_words() as f64);
        let mut random = Random::stream(self.settings.seed, number, 0);
        let (beta, beta_b, gamma) = (
            self.state.beta,
            self.state.background_beta,
            self.state.gamma,
        );
        let words = self.documents.words();
        for d in (0..self.documents.len())
            .filter(|&d| !self.documents.get(d).is_empty())
            .collect::<Vec<_>>()
        {
            control.check()?;
            self.count(d, -1);
            let span = self.documents.span(d);
            let mut own: Vec<_> = span
                .clone()
                .filter(|&t| self.state.assignments[t] != BACKGROUND)
                .map(|t| (words[t] as usize, 0))
                .collect();
            own.sort_unstable();
            for i in 1..own.len() {
                own[i].1 = if own[i].0 == own[i - 1].0 {
                    own[i - 1].1 + 1
                } else {
                    0
                };
            }
            let logs: Vec<_> = (0..k)
                .map(|z| {
                    log_topic_weight(
                        f64::from(self.by_author[self.authors[d] as usize * k + z])
                            + self.state.alpha[z],
                        own.iter().map(|&(w, j)| (self.words[w * (k + 1) + z], j)),
                        self.totals[z],
                        beta,
                        v * beta,
                    )
                })
                .collect();
            let best = logs.iter().copied().fold(f64::MIN, f64::max);
            let weights: Vec<_> = logs
                .iter()
                .map(|l| {
                    if l - best < -30.0 {
                        0.0
                    } else {
                        libm::exp(l - best)
                    }
                })
                .collect();
            let mut left = random.unit() * weights.iter().sum::<f64>();
            let z = weights
                .iter()
                .position(|w| {
                    left -= w;
                    left < 0.0
                })
                .unwrap_or(k - 1);
            self.state.document_topics[d] = z as u16;
            self.state.assignments[span.clone()]
                .iter_mut()
                .filter(|a| **a != BACKGROUND)
                .for_each(|a| *a = z as i16);
            self.count(d, 1);
            for token in span {
                self.count_token(token, -1);
                let row = &self.words[words[token] as usize * (k + 1)..];
                let n0 = f64::from(self.totals[k]);
                let n1 = words.len() as f64 - 1.0 - n0;
                let background = (n0 + gamma) * (f64::from(row[k]) + beta_b) / (n0 + v * beta_b);
                let topic = (n1 + gamma) * (f64::from(row[z]) + beta)
                    / (f64::from(self.totals[z]) + v * beta);
                self.state.assignments[token] = if random.unit() * (background + topic) < background
                {
                    BACKGROUND
                } else {
                    z as i16
                };
                self.count_token(token, 1);
            }
        }
        Ok(())
    }

    fn review(&mut self, learn_after: Option<u32>) -> f64 {
        let (k, columns) = (self.settings.k, self.documents.n_words());
        let side = |range: std::ops::Range<usize>| SymmetricCounts {
            cells: Histogram::of(
                self.words
                    .chunks(k + 1)
                    .flat_map(|row| &row[range.clone()])
                    .copied(),
            ),
            row_totals: Histogram::of(self.totals[range].iter().copied()),
            columns,
        };
        let (topics, background) = (side(0..k), side(k..k + 1));
        let authors = AsymmetricCounts {
            by_topic: (0..k)
                .map(|z| Histogram::of(self.by_author.chunks(k).map(|row| row[z])))
                .collect(),
            row_totals: Histogram::of(self.by_author.chunks(k).map(|row| row.iter().sum())),
        };
        let tokens = self.documents.words().len() as u32;
        let switches = SymmetricCounts {
            cells: Histogram::of([self.totals[k], tokens - self.totals[k]]),
            row_totals: Histogram::of([tokens]),
            columns: 2,
        };
        let state = &mut self.state;
        if learn_after.is_some() && self.settings.learned {
            if self.settings.alpha.is_none() {
                authors.learn(&mut state.alpha);
            }
            if self.settings.beta.is_none() {
                state.beta = topics.learn(state.beta);
                state.background_beta = background.learn(state.background_beta);
            }
        }
        (topics.log_likelihood(state.beta)
            + background.log_likelihood(state.background_beta)
            + authors.log_likelihood(&state.alpha)
            + switches.log_likelihood(state.gamma))
            / f64::from(tokens)
    }

    fn into_state(self, sweeps: u32, trace: Vec<f64>, log_likelihood: f64) -> State {
        State {
            sweeps,
            trace,
            log_likelihood,
            ..self.state
        }
    }
}
