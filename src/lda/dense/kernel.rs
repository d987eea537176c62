//! Draws from `conditional` for a group of tokens at once, and exactly.
//!
//! The group's tokens leave the counts together. They share no pool and no word, so only `n_k` is
//! then too low for each, by at most 15, and its K masses are bounds just above the conditional.
//! Each token proposes a topic from those. One after another, the proposals are accepted with
//! probability conditional / bound, and a token that is refused draws from the conditional itself.

use fearless_simd::{dispatch, prelude::*};

use super::LANES;
use super::groups::{Group, Starts};
use super::proposals::{ByTopic, Chances, Columns, Terms};
use super::rows::Count;
use crate::error::Result;
use crate::lda::shards::{Round, Stream};
use crate::lda::{conditional, draw_plainly};

/// Draws the tokens of `groups`, whose rows are in the cells of `pools` and `words`.
pub fn sweep<C: Count>(
    groups: &mut [Group],
    pools: &mut [C],
    words: &mut [f32],
    stream: &mut Stream,
    round: &Round,
) -> Result<()> {
    dispatch!(round.level, simd => sweep_with(simd, groups, pools, words, stream, round))
}

#[inline(always)]
fn sweep_with<S: Simd, C: Count>(
    simd: S,
    groups: &mut [Group],
    pools: &mut [C],
    words: &mut [f32],
    stream: &mut Stream,
    round: &Round,
) -> Result<()> {
    let (k, mut random) = (stream.totals.len(), stream.random.clone());
    let mut totals: ByTopic<u32> = [0; _];
    totals[..k].copy_from_slice(&stream.totals);
    let (mut terms, mut columns) = (Terms::new(round), Columns::new(simd));
    let Some(mut next) = groups.first().map(|group| group.starts(k)) else {
        return Ok(());
    };
    for number in 0..groups.len() {
        round.control.check()?;
        let starts = next;
        if let Some(group) = groups.get(number + 1) {
            next = group.starts(k);
        }
        let group = &mut groups[number];
        if !round.is_first {
            for (lane, &topic) in group.topics.iter().enumerate() {
                count(&starts, lane, topic, -1, pools, words, &mut totals);
            }
        }
        terms.set_totals(simd, &totals);
        let chances = Chances::new(simd, &mut random);
        columns.draw(&starts, &next, pools, words, &terms, &chances);

        for lane in 0..LANES {
            let mut topic = columns.proposal(lane);
            if chances.refusal[lane] < terms.scales[usize::from(topic)] {
                let doubt = Doubt {
                    pool: &pools[starts.pools[lane] as usize..],
                    word: &words[starts.words[lane] as usize..],
                    totals: &totals,
                    waiting: &group.topics[lane + 1..],
                    round,
                };
                let refusal = chances.finer_refusal(lane, random.unit());
                if doubt.refuses(topic, terms.scales[usize::from(topic)], refusal) {
                    topic = doubt.redraw(random.unit());
                }
            }
            count(&starts, lane, topic, 1, pools, words, &mut totals);
            group.topics[lane] = topic;
        }
    }
    stream.random = random;
    stream.totals.copy_from_slice(&totals[..k]);
    Ok(())
}

#[inline(always)]
fn count<C: Count>(
    starts: &Starts,
    lane: usize,
    topic: u8,
    step: i8,
    pools: &mut [C],
    words: &mut [f32],
    totals: &mut ByTopic<u32>,
) {
    C::change(pools, starts.pools[lane], topic, step);
    f32::change(words, starts.words[lane], topic, step);
    let total = &mut totals[usize::from(topic)];
    *total = total.wrapping_add_signed(step.into());
}

/// The true counts of a token whose proposal may have to be refused.
struct Doubt<'a, C> {
    pool: &'a [C],
    word: &'a [f32],
    /// These lack the tokens that are still `waiting` for their turn.
    totals: &'a [u32],
    waiting: &'a [u8],
    round: &'a Round<'a>,
}

impl<C: Count> Doubt<'_, C> {
    fn n_k(&self, topic: u8) -> f64 {
        let waiting = self.waiting.iter().filter(|&&other| other == topic);
        f64::from(self.totals[usize::from(topic)]) + waiting.count() as f64
    }

    #[cold]
    #[inline(never)]
    fn refuses(&self, topic: u8, scale: f32, uniform: f64) -> bool {
        let v_beta = self.round.n_words as f64 * self.round.priors.beta;
        (1.0 - uniform) * f64::from(scale) * (self.n_k(topic) + v_beta) > 1.0
    }

    #[cold]
    #[inline(never)]
    fn redraw(&self, uniform: f64) -> u8 {
        let (priors, v) = (self.round.priors, self.round.n_words as f64);
        let counts = self.pool.iter().zip(self.word).zip(&priors.alpha).zip(0..);
        let masses = counts.map(|(((&n_dk, &n_kw), &alpha), topic)| {
            let (n_dk, n_k) = (n_dk.into().into(), self.n_k(topic));
            conditional(n_dk, n_kw.into(), n_k, alpha, priors.beta, v)
        });
        draw_plainly(masses.collect(), uniform) as u8
    }
}
