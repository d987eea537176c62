//! The topic counts of the author whose tweets are being drawn.
//!
//! Tweets are visited author by author, so one row serves them all, however many they are.

use super::layout::Tweet;
use super::steps;
use super::words::LINE_TOPICS;

/// The code of a lane past the last topic, far below that of any alpha.
const NO_TOPIC: i16 = -1000;

pub struct Author {
    pub counts: Vec<u32>,
    /// An upper bound on each `n_uk + alpha_k`, in steps.
    pub codes: Vec<i16>,
}

impl Author {
    /// An author without tweets.
    pub fn new(alpha: &[f64]) -> Self {
        let mut codes: Vec<_> = alpha
            .iter()
            .map(|&prior| steps::quickly_above(prior as f32))
            .collect();
        codes.resize(alpha.len().next_multiple_of(LINE_TOPICS), NO_TOPIC);
        Self {
            counts: vec![0; alpha.len()],
            codes,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, topic: usize, count: u32, alpha: &[f64]) {
        self.counts[topic] = count;
        self.codes[topic] = steps::quickly_above((f64::from(count) + alpha[topic]) as f32);
    }

    pub fn load_row(&mut self, row: &[u32], alpha: &[f64]) {
        for (topic, &count) in row.iter().enumerate() {
            if self.counts[topic] != count {
                self.set(topic, count, alpha);
            }
        }
    }

    pub fn clear_row(&mut self, alpha: &[f64]) {
        for topic in 0..alpha.len() {
            if self.counts[topic] != 0 {
                self.set(topic, 0, alpha);
            }
        }
    }

    #[inline(always)]
    pub fn load_tweets(&mut self, tweets: &[Tweet], alpha: &[f64]) {
        for topic in tweets.iter().map(Tweet::topic) {
            self.set(topic, self.counts[topic] + 1, alpha);
        }
    }

    #[inline(always)]
    pub fn clear_tweets(&mut self, tweets: &[Tweet], alpha: &[f64]) {
        for topic in tweets.iter().map(Tweet::topic) {
            self.set(topic, 0, alpha);
        }
    }
}
