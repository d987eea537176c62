//! Tweets as sorted sets of word numbers.
//!
//! They are stored in *pieces*: runs of tweets, each tweet as its length followed by its words.

use std::borrow::Cow;
use std::ops::Range;
use std::path::Path;
use std::sync::Mutex;

use rayon::prelude::*;

use super::split;
use super::spool::Spool;
use super::vocabulary::DROPPED;
use crate::control::Control;
use crate::documents::Documents;
use crate::ensure;
use crate::error::Result;

/// The most terms in one text. So many make 450 million pairs, more than the paper's whole table.
pub const MAX_TERMS: usize = 30_000;

const PIECE_TOKENS: u64 = if cfg!(test) { 64 } else { 1 << 17 };

pub fn tweets_of(mut piece: &[u32]) -> impl Iterator<Item = &[u32]> {
    std::iter::from_fn(move || {
        let (&len, rest) = piece.split_first()?;
        let tweet;
        (tweet, piece) = rest.split_at(len as usize);
        Some(tweet)
    })
}

/// Pieces of the documents without their repeated words, and how many documents hold each word.
pub fn distinct(
    documents: Documents,
    min_terms: usize,
    control: &Control,
) -> Result<(Vec<Vec<u32>>, Vec<u32>)> {
    let cost = |document| documents.span(document).len() as u64 + 1;
    let runs = split(0..documents.len(), PIECE_TOKENS, cost);
    let frequencies = Mutex::new(vec![0; documents.n_words()]);
    let groups = runs
        .par_chunks(runs.len().div_ceil(rayon::current_num_threads()).max(1))
        .map(|runs| {
            let mut tallies = vec![Tally::default(); documents.n_words()];
            let pieces = runs.iter().map(|run| {
                control.check()?;
                Ok(distinct_piece(
                    documents,
                    run.clone(),
                    min_terms,
                    &mut tallies,
                ))
            });
            let pieces = pieces.collect::<Result<Vec<_>>>()?;
            let mut frequencies = frequencies.lock().expect("no worker panics");
            for (total, tally) in frequencies.iter_mut().zip(tallies) {
                *total += tally.frequency;
            }
            Ok(pieces)
        })
        .collect::<Result<Vec<_>>>()?;
    let frequencies = frequencies.into_inner().expect("no worker panics");
    Ok((groups.into_iter().flatten().collect(), frequencies))
}

#[derive(Clone, Default)]
struct Tally {
    frequency: u32,
    /// The last document that held the word, counting from 1.
    last_seen: u32,
}

fn distinct_piece(
    documents: Documents,
    run: Range<usize>,
    min_terms: usize,
    tallies: &mut [Tally],
) -> Vec<u32> {
    let n_tokens = documents.span(run.end - 1).end - documents.span(run.start).start;
    let mut piece = vec![0; n_tokens + run.len()];
    let mut start = 0;
    for document in run {
        let stamp = document as u32 + 1;
        let mut end = start + 1;
        for &word in documents.get(document) {
            let tally = &mut tallies[word as usize];
            let is_new = std::mem::replace(&mut tally.last_seen, stamp) != stamp;
            tally.frequency += u32::from(is_new);
            piece[end] = word;
            end += usize::from(is_new);
        }
        let terms = &piece[start + 1..end];
        if terms.len() >= min_terms.max(1) {
            piece[start] = terms.len() as u32;
            start = end;
        } else {
            for &word in terms {
                tallies[word as usize].frequency -= 1;
            }
        }
    }
    piece.truncate(start);
    piece
}

/// The tweets that have a term left, in the table's word numbers.
pub struct SortedTweets {
    pieces: Spool<u32>,
    neighbours: Vec<u64>,
    n_tweets: u64,
    n_terms: u64,
}

impl SortedTweets {
    pub fn new(n_words: usize, room: usize, scratch: &Path) -> Self {
        Self {
            pieces: Spool::new(room, scratch),
            neighbours: vec![0; n_words],
            n_tweets: 0,
            n_terms: 0,
        }
    }

    pub fn len(&self) -> u64 {
        self.n_tweets
    }

    pub fn n_terms(&self) -> u64 {
        self.n_terms
    }

    /// For each word, the words before it, summed over its tweets: the work of counting its row.
    pub fn neighbours(&self) -> &[u64] {
        &self.neighbours
    }

    pub fn n_pieces(&self) -> usize {
        self.pieces.len()
    }

    pub fn piece(&self, index: usize) -> Result<Cow<'_, [u32]>> {
        self.pieces.get(index)
    }

    /// Takes `pieces` from `source`, whose words become `numbers[word]`.
    pub fn add(
        &mut self,
        source: &mut Spool<u32>,
        pieces: Range<usize>,
        numbers: &[u32],
        control: &Control,
    ) -> Result<()> {
        let (this, source) = (Mutex::new(self), Mutex::new(source));
        // The order in which the pieces arrive has no effect on the counts.
        pieces.into_par_iter().try_for_each(|index| {
            control.check()?;
            let mut piece = source.lock().expect("no worker panics").take(index)?;
            sort_piece(&mut piece, numbers)?;
            this.lock().expect("no worker panics").push(piece)
        })
    }

    fn push(&mut self, piece: Vec<u32>) -> Result<()> {
        for tweet in tweets_of(&piece) {
            self.n_tweets += 1;
            self.n_terms += tweet.len() as u64;
            for (&word, before) in tweet.iter().zip(0..) {
                self.neighbours[word as usize] += before;
            }
        }
        self.pieces.push(piece)
    }
}

fn sort_piece(piece: &mut Vec<u32>, numbers: &[u32]) -> Result<()> {
    let sorted = &mut piece[..];
    let (mut read, mut start) = (0, 0);
    while let Some(&len) = sorted.get(read) {
        let tweet = read + 1..read + 1 + len as usize;
        read = tweet.end;
        let mut end = start + 1;
        for at in tweet {
            let number = numbers[sorted[at] as usize];
            sorted[end] = number;
            end += usize::from(number != DROPPED);
        }
        let terms = &mut sorted[start + 1..end];
        match terms.len() {
            0 => continue,
            1..=16 => sort_by_ranks::<16>(terms),
            17..=32 => sort_by_ranks::<32>(terms),
            len => {
                ensure!(
                    len <= MAX_TERMS,
                    "a text has {len} distinct terms, and pairs are counted for at most \
                     {MAX_TERMS}; split such texts into shorter ones"
                );
                terms.sort_unstable();
            }
        }
        sorted[start] = (end - start - 1) as u32;
        start = end;
    }
    piece.truncate(start);
    Ok(())
}

/// Sorts up to `N` distinct words with no branch on their values: each goes to the place given by
/// how many are smaller. The compiler turns the inner loop into vector comparisons.
fn sort_by_ranks<const N: usize>(words: &mut [u32]) {
    let mut lanes = [0; N];
    lanes[..words.len()].copy_from_slice(words);
    let mut ranks = [0u32; N];
    for &word in &*words {
        for (rank, &lane) in ranks.iter_mut().zip(&lanes) {
            *rank += u32::from(word < lane);
        }
    }
    for (&rank, &word) in ranks.iter().zip(&lanes).take(words.len()) {
        words[rank as usize] = word;
    }
}
