//! What makes a proposal exact, though it was drawn without the group's other tokens.
//!
//! They have other pools, so `n_dk` was right. Any copies of the token's word were missing from
//! `n_kw`, and their mass is added to the proposal's. Up to 15 tokens were missing from `n_k`, so
//! the masses are then bounds just above the conditional. The topic is accepted with probability
//! conditional / bound, and a token that is refused draws from the conditional itself.

use super::LANES;
use super::proposals::Terms;
use super::rows::Count;
use crate::lda::shards::Round;
use crate::lda::{conditional, draw_plainly};
use crate::simd::ones;

/// The counts when it is the turn of `lane`. They have the earlier lanes, and lack the later ones.
pub struct Correction<'a, C> {
    pub lane: usize,
    pub pool: &'a [C],
    pub word: &'a [f32],
    pub totals: &'a [u32],
    pub topics: &'a [u8; LANES],
    /// A bit for each other lane that has this lane's word.
    pub copies: u64,
    pub terms: &'a Terms,
    pub round: &'a Round<'a>,
}

impl<C: Count> Correction<'_, C> {
    /// `proposed`, whose draw had masses of that `total`, or else the topic of one of the copies.
    #[inline(never)]
    pub fn with_copies(&self, proposed: u8, total: f32, uniform: f64) -> u8 {
        let topics = || ones(self.copies).map(|lane| self.topics[lane % LANES]);
        let mass = |topic: u8| {
            let topic = usize::from(topic);
            let n_dk: f32 = self.pool.get(topic).map_or(0.0, |&n_dk| n_dk.into());
            f64::from((n_dk + self.terms.alpha[topic]) * self.terms.scales[topic])
        };
        let of_copies: f64 = topics().map(mass).sum();
        let mut rest = uniform * (of_copies + f64::from(total));
        if rest >= of_copies {
            return proposed;
        }
        let reached = topics().find(|&topic| {
            rest -= mass(topic);
            rest < 0.0
        });
        reached.unwrap_or(proposed)
    }

    #[inline(always)]
    pub fn refuses(&self, topic: u8, uniform: f64) -> bool {
        let v_beta = self.round.n_words as f64 * self.round.priors.beta;
        let scale = f64::from(self.terms.scales[usize::from(topic)]);
        (1.0 - uniform) * scale * (self.n_k(topic) + v_beta) > 1.0
    }

    #[cold]
    #[inline(never)]
    pub fn redraw(&self, uniform: f64) -> u8 {
        let (priors, v) = (self.round.priors, self.round.n_words as f64);
        let counts = self.pool.iter().zip(self.word).zip(&priors.alpha).zip(0..);
        let masses = counts.map(|(((&n_dk, &n_kw), &alpha), topic)| {
            let n_kw = f64::from(n_kw) + self.waiting(self.copies, topic);
            conditional(
                n_dk.into().into(),
                n_kw,
                self.n_k(topic),
                alpha,
                priors.beta,
                v,
            )
        });
        draw_plainly(masses.collect(), uniform) as u8
    }

    #[inline(always)]
    fn n_k(&self, topic: u8) -> f64 {
        f64::from(self.totals[usize::from(topic)]) + self.waiting(u64::MAX, topic)
    }

    /// How many of the later `lanes` have `topic`.
    #[inline(always)]
    fn waiting(&self, lanes: u64, topic: u8) -> f64 {
        let with_topic =
            (self.topics.iter()).rfold(0, |bits, &other| bits << 1 | u64::from(other == topic));
        ((with_topic & lanes) >> (self.lane + 1))
            .count_ones()
            .into()
    }
}
