use std::collections::{BTreeMap, BTreeSet};

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::checked::BLOCK;
use super::*;
use crate::error::Error;
use crate::workers::with_threads;

type Tweet = Vec<String>;

const AMPLE: usize = 1 << 30;

/// Tweets of up to `longest` words, with repeats, in which low numbers are common.
fn random_tweets(n_tweets: usize, n_words: u64, longest: u64) -> Vec<Tweet> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(n_words);
    let mut below = |limit: u64| random.next_u64() % limit;
    let tweet = |_| {
        let len = below(longest + 1);
        let word = |_| {
            let limit = below(n_words) + 1;
            format!("w{}", below(limit))
        };
        (0..len).map(word).collect()
    };
    (0..n_tweets).map(tweet).collect()
}

fn settings(min_df: u32, min_terms: usize, memory: usize) -> Settings {
    Settings {
        min_df,
        min_terms,
        memory,
        scratch: std::env::temp_dir(),
    }
}

fn counter(tweets: &[Tweet], settings: Settings, part_len: usize) -> Result<Counter> {
    let mut counter = Counter::new(settings);
    for part in tweets.chunks(part_len) {
        let vocabulary = Vec::from_iter(BTreeSet::from_iter(part.iter().flatten()));
        let (mut words, mut offsets) = (Vec::new(), vec![0]);
        for tweet in part {
            let number = |word| vocabulary.binary_search(&word).unwrap() as u32;
            words.extend(tweet.iter().map(number));
            offsets.push(words.len() as u64);
        }
        let documents = Documents::new(&words, &offsets, vocabulary.len())?;
        counter.add(&vocabulary, documents, &Control::default())?;
    }
    Ok(counter)
}

fn build(tweets: &[Tweet], settings: Settings, part_len: usize, threads: usize) -> Result<Table> {
    with_threads(threads, || {
        counter(tweets, settings, part_len)?.finish(None, &Control::default())
    })
}

fn assert_matches_brute_force(tweets: &[Tweet], min_df: u32, min_terms: usize) {
    let table = build(tweets, settings(min_df, min_terms, AMPLE), 100_000, 2).unwrap();
    let mut sets: Vec<BTreeSet<&String>> = tweets.iter().map(BTreeSet::from_iter).collect();
    sets.retain(|set| set.len() >= min_terms);
    let mut frequencies = BTreeMap::new();
    for &word in sets.iter().flatten() {
        *frequencies.entry(word).or_insert(0) += 1;
    }
    for (word, &frequency) in &frequencies {
        assert_eq!(table.number(word).unwrap().is_some(), frequency >= min_df);
    }
    let mut pairs = BTreeMap::new();
    for set in &mut sets {
        set.retain(|word| frequencies[word] >= min_df);
        let numbers = Vec::from_iter(set.iter().map(|word| table.number(word).unwrap().unwrap()));
        for (place, &a) in numbers.iter().enumerate() {
            for &b in &numbers[..=place] {
                *pairs.entry((a.max(b), a.min(b))).or_insert(0) += 1;
            }
        }
    }
    sets.retain(|set| !set.is_empty());
    assert_eq!(table.n_documents, sets.len() as u64);
    assert_eq!(table.n_pairs + table.n_words, pairs.len() as u64);
    for (&(a, b), &count) in &pairs {
        assert_eq!(table.together(a, b).unwrap(), count);
        let expected = pairs.get(&(a, b / 2)).copied().unwrap_or(0);
        assert_eq!(table.together(b / 2, a).unwrap(), expected);
    }
}

#[test]
fn counts_equal_brute_force() {
    for (n_words, longest) in [(3, 4), (40, 12), (700, 20), (3000, 60)] {
        let tweets = random_tweets(400, n_words, longest);
        for (min_df, min_terms) in [(1, 0), (4, 1), (2, 3)] {
            assert_matches_brute_force(&tweets, min_df, min_terms);
        }
    }
}

#[test]
fn counts_and_word_numbers_outgrow_16_bits() {
    let tweet = |n: u32| ["a", "b", &format!("x{n}"), &format!("x{}", n + 1)].map(String::from);
    let tweets = Vec::from_iter((0..66_000).map(|n| tweet(n).to_vec()));
    assert_matches_brute_force(&tweets, 1, 1);
}

#[test]
fn the_file_is_the_same_whatever_the_memory_parts_and_threads() {
    let tweets = random_tweets(200, 300, 40);
    let whole = build(&tweets, settings(3, 2, AMPLE), 200, 1).unwrap();
    for memory in [500, 4000, 30_000, 200_000] {
        for (part_len, threads) in [(1, 1), (37, 2), (200, 7)] {
            let table = build(&tweets, settings(3, 2, memory), part_len, threads).unwrap();
            assert!(table.bytes() == whole.bytes(), "{memory} bytes");
        }
    }
}

#[test]
fn damage_gives_an_error_or_the_right_answer() {
    let whole = build(&random_tweets(300, 200, 20), settings(1, 1, AMPLE), 300, 1).unwrap();
    let answers = |table: &Table| -> Result<Vec<u64>> {
        let mut answers = vec![table.n_documents];
        for a in 0..whole.n_words as u32 {
            answers.push(table.number(whole.word(a)?)?.map_or(u64::MAX, u64::from));
            for b in (0..=a).step_by(3) {
                answers.push(table.together(a, b)?);
            }
        }
        Ok(answers)
    };
    let (expected, len) = (answers(&whole).unwrap(), whole.bytes().len());
    assert!(len > 4 * BLOCK);
    for place in (0..len).step_by(97).chain(len - 32..len) {
        let mut bytes = whole.bytes().to_vec();
        bytes[place] ^= 1 << (place % 8);
        match Table::from_bytes(&bytes).and_then(|table| answers(&table)) {
            Ok(found) => assert!(found == expected),
            Err(error) => assert!(error.to_string().contains("is damaged")),
        }
        let verified = Table::from_bytes(&bytes).and_then(|t| t.verify(&Control::default()));
        assert!(verified.is_err());
        assert!(Table::from_bytes(&bytes[..place]).is_err());
    }
}

#[test]
fn an_enormous_text_is_refused() {
    let text = (0..=MAX_TERMS).map(|n| n.to_string()).collect();
    let error = build(&[text], settings(1, 1, AMPLE), 1, 1).err().unwrap();
    assert!(error.to_string().contains("30001 distinct terms"));
}

#[test]
fn counting_stops_on_request() {
    let counter = counter(&random_tweets(50, 20, 9), settings(1, 1, AMPLE), 50).unwrap();
    let control = Control::default();
    control.stop();
    let outcome = counter.finish(None, &control);
    assert!(matches!(outcome, Err(Error::Interrupted)));
}
