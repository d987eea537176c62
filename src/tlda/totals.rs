//! How many tokens each topic holds, and what that costs each token of a tweet.

use super::steps;
use super::words::LINE_TOPICS;

/// The largest cost, in steps. Lanes past the last topic have it.
const MOST: i16 = 255;

#[derive(Clone)]
pub struct Totals {
    pub by_topic: Vec<u32>,
    pub background: u32,
    pub tokens: u32,
    pub v_beta: f64,
    /// 1 / (V beta).
    per_token: f64,
    /// `steps::rough` of `(n_k + V beta) / (V beta)`.
    pub costs: Vec<f64>,
    /// A lower bound on each cost, in whole steps and 256ths of a step.
    pub whole: Vec<i16>,
    pub fraction: Vec<i16>,
}

impl Totals {
    /// The tokens that are in no topic are the background's.
    pub fn new(by_topic: Vec<u32>, tokens: u32, v_beta: f64) -> Self {
        let k = by_topic.len();
        let mut totals = Self {
            background: tokens - by_topic.iter().sum::<u32>(),
            by_topic,
            tokens,
            v_beta,
            per_token: 1.0 / v_beta,
            costs: vec![0.0; k],
            whole: vec![MOST; k.next_multiple_of(LINE_TOPICS)],
            fraction: vec![0; k.next_multiple_of(LINE_TOPICS)],
        };
        (0..k).for_each(|topic| totals.add(topic, 0));
        totals
    }

    /// Moves tokens from the background to a topic.
    #[inline(always)]
    pub fn add(&mut self, topic: usize, tokens: i32) {
        let total = self.by_topic[topic].wrapping_add_signed(tokens);
        self.by_topic[topic] = total;
        self.background = self.background.wrapping_add_signed(-tokens);
        let cost = steps::rough(f64::from(total) * self.per_token + 1.0);
        self.costs[topic] = cost;
        let fine = (((cost - steps::ERROR) * 256.0) as i32).clamp(0, i32::from(MOST) << 8);
        (self.whole[topic], self.fraction[topic]) = ((fine >> 8) as i16, (fine & 0xff) as i16);
    }
}
