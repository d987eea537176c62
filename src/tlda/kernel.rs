//! One pass over a batch: each tweet's topic, then its switches.
//!
//! The draws only read the shared counts, and allow for the tweet's own part in them. What they
//! change is applied after each tweet if there is one shard, and after each round if there are more.

use fearless_simd::{Level, Simd, dispatch};

use super::Priors;
use super::author::Author;
use super::bounded::{Bounded, Coolness, LONGEST};
use super::counts::{Counts, Pending};
use super::layout::{Batch, Token, Tweet};
use super::long::Long;
use super::switches::Switches;
use super::view::View;
use super::words::{Change, Words};
use crate::control::Control;
use crate::error::Result;
use crate::random::Random;
use crate::simd::prefetch;

/// How many tweets ahead the counts are fetched into the cache.
const LOOK_AHEAD: usize = 2;
/// Beyond this many lines of a row, the processor's own prefetcher takes over.
const PREFETCHED_LINES: usize = 8;

/// What holds for a whole sweep.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub priors: &'a Priors,
    pub coolness: Coolness,
    pub level: Level,
    pub control: &'a Control,
}

pub enum Access<'a> {
    Live(&'a mut Counts),
    Frozen(&'a Counts, &'a mut Pending),
}

impl Access<'_> {
    #[inline(always)]
    fn counts(&self) -> &Counts {
        match self {
            Self::Live(counts) => counts,
            Self::Frozen(counts, _) => counts,
        }
    }

    #[inline(always)]
    fn change_words(&mut self, changes: &[Change]) {
        match self {
            Self::Live(counts) => {
                let mut editor = counts.words.edit();
                for &change in changes {
                    editor.apply(change);
                }
            }
            Self::Frozen(counts, pending) => pending.add_words(&counts.parts, changes),
        }
    }

    #[inline(always)]
    fn change_total(&mut self, topic: usize, tokens: i32) {
        match self {
            Self::Live(counts) => counts.totals.add(topic, tokens),
            Self::Frozen(_, pending) => pending.totals[topic] += tokens,
        }
    }
}

/// One shard's random stream and working space, for one sweep.
pub struct Kernel {
    random: Random,
    author: Author,
    bounded: Bounded,
    long: Long,
    held: Vec<u32>,
    changes: Vec<Change>,
}

impl Kernel {
    pub fn new(counts: &Counts, priors: &Priors, random: Random) -> Self {
        let k = priors.alpha.len();
        Self {
            random,
            author: Author::new(&priors.alpha),
            bounded: Bounded::new(k, counts.words.coder.base, counts.totals.v_beta),
            long: Long::new(k),
            held: Vec::new(),
            changes: Vec::new(),
        }
    }

    pub fn sweep(&mut self, batch: &mut Batch, access: Access, rules: Rules) -> Result<()> {
        dispatch!(rules.level, simd => self.sweep_with(simd, batch, access, rules))
    }

    #[inline(always)]
    fn sweep_with<S: Simd>(
        &mut self,
        simd: S,
        batch: &mut Batch,
        mut access: Access,
        rules: Rules,
    ) -> Result<()> {
        let alpha = &rules.priors.alpha[..];
        let (tweets, tokens) = (&mut batch.tweets[..], &mut batch.tokens[..]);
        let mut random = self.random.clone();
        let (mut next, mut start) = (0, 0);
        let mut ahead: usize = tweets
            .iter()
            .take(LOOK_AHEAD)
            .map(|t| t.length as usize)
            .sum();
        for run in &batch.runs {
            let span = next..next + run.tweets as usize;
            next = span.end;
            match run.row {
                Some(row) => self.author.load_row(access.counts().author_row(row), alpha),
                None => self.author.load_tweets(&tweets[span.clone()], alpha),
            }
            for index in span.clone() {
                rules.control.check()?;
                if let Some(later) = tweets.get(index + LOOK_AHEAD) {
                    let length = later.length as usize;
                    let words = &access.counts().words;
                    fetch(
                        words,
                        alpha.len(),
                        later.topic(),
                        &tokens[ahead..][..length],
                    );
                    ahead += length;
                }
                let tweet = &mut tweets[index];
                let own = &mut tokens[start..][..tweet.length as usize];
                start += own.len();
                self.redraw(simd, tweet, own, &mut access, rules, &mut random)?;
            }
            match (run.row, &mut access) {
                (Some(row), Access::Frozen(counts, pending)) => {
                    pending.add_author(counts, row, &self.author.counts);
                    self.author.clear_row(alpha);
                }
                _ => self.author.clear_tweets(&tweets[span], alpha),
            }
        }
        self.random = random;
        Ok(())
    }

    #[inline(always)]
    fn redraw<S: Simd>(
        &mut self,
        simd: S,
        tweet: &mut Tweet,
        tokens: &mut [Token],
        access: &mut Access,
        rules: Rules,
        random: &mut Random,
    ) -> Result<()> {
        if self.held.len() < tokens.len() {
            self.held.resize(tokens.len(), 0);
            self.changes.resize(3 * tokens.len(), Change::default());
        }
        let (Counts { words, totals, .. }, old) = (access.counts(), tweet.topic());
        let view = View {
            words,
            totals,
            author: &self.author,
            priors: rules.priors,
            tokens,
            topic: old,
        };
        let m = self.bounded.read(view, &mut self.held);
        let drawn = match m as usize {
            ..=LONGEST => self.bounded.draw(simd, view, rules.coolness, random),
            _ => None,
        };
        let new = match drawn {
            Some(topic) => topic,
            None => (self.long).draw(view, rules.coolness.power(), random, rules.control)?,
        };

        let (mut n_changes, mut n_z) = (0, totals.by_topic[new].wrapping_sub(m));
        if new != old {
            tweet.topic = new as u16;
            n_z = totals.by_topic[new];
            n_changes = self.move_tweet(words, tokens, old, new, &rules.priors.alpha);
        }
        let switches = Switches {
            priors: rules.priors,
            topic: tweet.topic,
            n0: totals.background - (tweet.length - m),
            n1: totals.tokens - totals.background - m,
            n_z,
            held: &self.held,
            background: &words.background,
        };
        let (new_m, flips) = switches.draw(tokens, m, &mut self.changes[n_changes..], random);

        access.change_words(&self.changes[..n_changes + flips]);
        if new == old {
            access.change_total(new, new_m as i32 - m as i32);
        } else {
            access.change_total(old, -(m as i32));
            access.change_total(new, new_m as i32);
        }
        Ok(())
    }

    /// Brings `author` and `held` up to date, and returns how many of `changes` it filled.
    #[inline(never)]
    fn move_tweet(
        &mut self,
        words: &Words,
        tokens: &[Token],
        old: usize,
        new: usize,
        alpha: &[f64],
    ) -> usize {
        self.author.set(old, self.author.counts[old] - 1, alpha);
        self.author.set(new, self.author.counts[new] + 1, alpha);
        let (mut first, mut n_changes) = (0, 0);
        for (index, token) in tokens.iter().enumerate() {
            if !token.repeats() {
                first = index;
                self.held[first] = words.count(token.word(), new);
            }
            self.held[first] += token.switch();
            let changes = Change::of_move(token.word(), old, new);
            self.changes[n_changes..][..2].copy_from_slice(&changes);
            n_changes += 2 * token.switch() as usize;
        }
        n_changes
    }
}

/// Asks for what a later tweet will read.
#[inline(always)]
fn fetch(words: &Words, k: usize, topic: usize, tokens: &[Token]) {
    let (counts, codes) = (words.counts.as_ptr(), words.codes.as_ptr());
    let lines = words.width.min(PREFETCHED_LINES);
    for token in tokens {
        let word = token.word();
        if word >= words.common {
            prefetch(words.list_address(word));
            continue;
        }
        prefetch(counts.wrapping_add(word * k + topic));
        // A background token asks for row 0, which is cheaper than a branch.
        let row = codes.wrapping_add(word * words.width * token.switch() as usize);
        for line in 0..lines {
            prefetch(row.wrapping_add(line));
        }
    }
}
