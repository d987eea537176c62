//! Drawing, for each token of a tweet, whether it comes from the tweet's topic or the background.
//!
//! ```text
//! p(x=1) / p(x=0) = (n_zw + beta) / (n_Bw + beta_b) * odds
//! odds = (N1 + gamma) (N0 + V beta_b) / ((N0 + gamma) (n_z + V beta))
//! ```
//!
//! The totals in `odds` depend on t, the number of the tweet's other tokens that are in its topic,
//! so each draw would have to wait for the one before. Bounds on `odds` over every t settle nearly
//! all draws without waiting, and give the same results.

use super::Priors;
use super::layout::Token;
use super::words::Change;
use crate::random::Random;

/// What a tweet's switches depend on. The totals leave the tweet out, and the word counts do not.
pub struct Switches<'a> {
    pub priors: &'a Priors,
    pub topic: u16,
    pub n0: u32,
    pub n1: u32,
    pub n_z: u32,
    /// Each token's count in the topic.
    pub held: &'a [u32],
    /// Each word's count in the background.
    pub background: &'a [u32],
}

impl Switches<'_> {
    /// `odds` with t = `above` in the factors that rise with t, and `below` in those that fall.
    #[inline(always)]
    fn odds(&self, others: u32, above: u32, below: u32) -> f64 {
        let Priors { gamma, v, .. } = *self.priors;
        let n0 = |t: u32| f64::from(self.n0 + others - t);
        (f64::from(self.n1 + above) + gamma) * (n0(below) + v * self.priors.background_beta)
            / ((n0(above) + gamma) * (f64::from(self.n_z + below) + v * self.priors.beta))
    }

    /// Redraws `tokens`, of which `m` are in the topic. Returns the new m, and how many of
    /// `changes` it filled.
    #[inline(always)]
    pub fn draw(
        &self,
        tokens: &mut [Token],
        mut m: u32,
        changes: &mut [Change],
        random: &mut Random,
    ) -> (u32, usize) {
        let (beta, background_beta) = (self.priors.beta, self.priors.background_beta);
        let others = tokens.len() as u32 - 1;
        let (least, most) = (self.odds(others, 0, others), self.odds(others, others, 0));
        let (mut n_zw, mut n_bw, mut n_changes) = (0, 0, 0);
        for (token, &held) in tokens.iter_mut().zip(self.held) {
            if !token.repeats() {
                (n_zw, n_bw) = (held as i32, self.background[token.word()] as i32);
            }
            let old = token.switch();
            let unit = random.unit();
            let for_topic = unit * (f64::from(n_zw - old as i32) + beta);
            let against = (1.0 - unit) * (f64::from(n_bw - 1 + old as i32) + background_beta);
            let mut new = for_topic * least > against;
            if new != (for_topic * most > against) {
                new = for_topic * self.exact_odds(others, m - old) > against;
            }
            let step = i32::from(new) - old as i32;
            token.set_switch(new.into());
            (n_zw, n_bw, m) = (n_zw + step, n_bw - step, m.wrapping_add_signed(step));
            changes[n_changes] = Change {
                word: token.word() as u32,
                topic: self.topic,
                in_topic: step as i8,
                in_background: -step as i8,
            };
            n_changes += (step & 1) as usize;
        }
        (m, n_changes)
    }

    #[cold]
    fn exact_odds(&self, others: u32, t: u32) -> f64 {
        self.odds(others, t, t)
    }
}
