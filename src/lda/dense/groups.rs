//! The order of the tokens: in groups, within which no pool and no word repeats.

use std::ops::Range;

use super::rows::{SPARE_ROW, row_number, row_start};
use super::{LANES, NO_TOPIC};
use crate::control::Control;
use crate::error::Result;
use crate::lda::deal::{Deal, Hand};

/// A group takes its tokens from the first unfinished pools, and looks at no more than this many.
const MOST_OPEN_POOLS: usize = 4 * LANES;

/// For each lane, a token's two rows and its topic. Empty lanes come last.
#[derive(Clone, Copy)]
pub struct Group {
    pub pools: [u32; LANES],
    pub words: [u32; LANES],
    pub topics: [u8; LANES],
}

impl Group {
    const EMPTY: Self = Self {
        pools: [SPARE_ROW; LANES],
        words: [SPARE_ROW; LANES],
        topics: [NO_TOPIC; LANES],
    };

    pub fn filled_lanes(&self) -> Range<usize> {
        0..self.pools.iter().filter(|&&row| row != SPARE_ROW).count()
    }
}

/// The tokens that some pools have of one word shard.
pub struct Block<'a> {
    deal: &'a Deal<'a>,
    word_shard: usize,
    k: usize,
    /// Places in the corpus, pool after pool.
    tokens: Vec<u32>,
    /// Where each pool's tokens start, and then their number.
    starts: Vec<u32>,
}

impl<'a> Block<'a> {
    pub fn of_each_word_shard(
        deal: &'a Deal,
        hand: &'a Hand,
        pools: Range<usize>,
        k: usize,
    ) -> impl Iterator<Item = Self> + use<'a> {
        let blocks = (0..deal.vocabularies.len()).map(|word_shard| Self {
            deal,
            word_shard,
            k,
            tokens: Vec::new(),
            starts: vec![0],
        });
        let mut blocks: Vec<_> = blocks.collect();
        let words = deal.documents.words();
        for pool in pools {
            deal.tokens(hand, pool).for_each(|token| {
                let (word_shard, _) = deal.homes[words[token] as usize];
                blocks[word_shard as usize].tokens.push(token as u32);
            });
            for block in &mut blocks {
                block.starts.push(block.tokens.len() as u32);
            }
        }
        blocks.into_iter()
    }

    /// Each pool's tokens keep their order, which is how `into_tokens` finds them again.
    pub fn into_groups(mut self, control: &Control) -> Result<Vec<Group>> {
        let words = self.deal.documents.words();
        for token in &mut self.tokens {
            (_, *token) = self.deal.homes[words[*token as usize] as usize];
        }
        let pools = self.starts.windows(2).enumerate();
        let mut unopened = (pools.filter(|(_, ends)| ends[0] < ends[1]))
            .map(|(pool, ends)| (row_start(pool, self.k), ends[0]..ends[1]));
        let mut open: Vec<(u32, Range<u32>)> = Vec::new();
        let mut last_groups = vec![usize::MAX; self.deal.vocabularies[self.word_shard].len()];
        let mut groups = Vec::with_capacity(self.tokens.len() / LANES * 33 / 32);
        loop {
            control.check()?;
            open.extend(unopened.by_ref().take(MOST_OPEN_POOLS - open.len()));
            if open.is_empty() {
                groups.shrink_to_fit();
                return Ok(groups);
            }
            let (mut group, mut lane) = (Group::EMPTY, 0);
            for (pool, left) in &mut open {
                let word = self.tokens[left.start as usize] as usize;
                if std::mem::replace(&mut last_groups[word], groups.len()) != groups.len() {
                    (group.pools[lane], group.words[lane]) = (*pool, row_start(word, self.k));
                    left.start += 1;
                    lane += 1;
                    if lane == LANES {
                        break;
                    }
                }
            }
            groups.push(group);
            open.retain(|(_, left)| !left.is_empty());
        }
    }

    /// A function from a pool's row to the place in the corpus of its next token.
    pub fn into_tokens(mut self) -> impl FnMut(u32) -> usize + use<'a> {
        move |row| {
            let next = &mut self.starts[row_number(row, self.k)];
            *next += 1;
            self.tokens[*next as usize - 1] as usize
        }
    }
}
