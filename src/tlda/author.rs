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
    /// The codes of an author without tweets.
    blank: Vec<i16>,
}

impl Author {
    /// An author without tweets.
    pub fn new(alpha: &[f64]) -> Self {
        let mut codes: Vec<_> = alpha.iter().map(|&prior| code_of(0, prior)).collect();
        codes.resize(alpha.len().next_multiple_of(LINE_TOPICS), NO_TOPIC);
        Self {
            counts: vec![0; alpha.len()],
            blank: codes.clone(),
            codes,
        }
    }

    #[inline(always)]
    pub fn set(&mut self, topic: usize, count: u32, alpha: &[f64]) {
        self.counts[topic] = count;
        self.codes[topic] = code_of(count, alpha[topic]);
    }

    #[inline(always)]
    pub fn load_row(&mut self, row: &[u32], alpha: &[f64]) {
        self.counts.copy_from_slice(row);
        for ((code, &count), &prior) in self.codes.iter_mut().zip(row).zip(alpha) {
            *code = code_of(count, prior);
        }
    }

    #[inline(always)]
    pub fn clear_row(&mut self) {
        self.counts.fill(0);
        self.codes.copy_from_slice(&self.blank);
    }

    #[inline(always)]
    pub fn load_tweets(&mut self, tweets: &[Tweet], alpha: &[f64]) {
        for topic in tweets.iter().map(Tweet::topic) {
            self.set(topic, self.counts[topic] + 1, alpha);
        }
    }

    #[inline(always)]
    pub fn clear_tweets(&mut self, tweets: &[Tweet]) {
        for topic in tweets.iter().map(Tweet::topic) {
            (self.counts[topic], self.codes[topic]) = (0, self.blank[topic]);
        }
    }
}

#[inline(always)]
fn code_of(count: u32, prior: f64) -> i16 {
    steps::quickly_above((f64::from(count as i32) + prior) as f32)
}
