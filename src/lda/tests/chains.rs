use super::*;
use crate::error::Error;

/// Empty, short and long documents.
fn mixed() -> Corpus {
    Corpus::planted(
        [3, 0, 9, 17, 1, 26, 40, 5, 90, 12, 7]
            .into_iter()
            .cycle()
            .take(150),
    )
}

#[test]
fn threads_and_instruction_sets_give_one_model() {
    let corpus = mixed();
    for (learned, shards) in [(false, 1), (false, 3), (true, 8)] {
        let mut settings = settings(19, learned, 80);
        settings.shards = shards;
        let first = corpus.fit(&settings, None);
        for threads in [2, 7] {
            settings.threads = threads;
            assert_eq!(corpus.fit(&settings, None), first);
        }
        for (name, level) in crate::simd::available() {
            settings.level = level;
            assert_eq!(corpus.fit(&settings, None), first, "{name}");
        }
        settings.seed = 2;
        assert_ne!(corpus.fit(&settings, None).assignments, first.assignments);
    }
}

/// A change here needs a new `SAMPLER_VERSION`.
#[test]
fn a_seed_gives_the_pinned_model() {
    let long = [4, 5, 6, 4, 0].repeat(11);
    let corpus = Corpus::of(&[vec![0, 1, 2, 0], vec![3, 4, 5], vec![1, 2, 6, 7, 1], long]);
    let pinned = [
        (
            false,
            1,
            "1331120333332032120321203212032120321203212032120321203212032120321",
        ),
        (
            true,
            2,
            "2222333222223333333333333333333333333333333333333333333333333333333",
        ),
    ];
    for (learned, shards, expected) in pinned {
        let mut settings = settings(4, learned, 80);
        settings.shards = shards;
        let topics = corpus.fit(&settings, None).assignments;
        assert_eq!(
            topics.iter().map(i16::to_string).collect::<String>(),
            expected
        );
    }
}

#[test]
fn counts_equal_a_recount_under_any_settings() {
    let (mut corpus, mut random) = (mixed(), Random::stream(3, 0, 0));
    let priors = [None, None, Some(1e-6), Some(0.3), Some(1e6)];
    for _ in 0..60 {
        let k = [1, 2, 8, 9, 33, 250][random.below(6)];
        let mut settings = settings(k, random.below(2) == 0, random.below(35) as u32);
        (settings.alpha, settings.beta) = (priors[random.below(5)], priors[random.below(5)]);
        settings.shards = [1, 2, 5, 70][random.below(4)];
        let pools = 1 + random.below(150);
        corpus.groups.fill_with(|| random.below(pools) as u32);

        // The likelihood comes from the kept counts, and depends on every one of them.
        let state = corpus.fit(&settings, None);
        let (alpha, beta) = (state.alpha, state.beta);
        assert_eq!(alpha.len(), k);
        let recounted = corpus.log_joint(&numbers(&state.assignments), &Priors { alpha, beta });
        let kept = state.log_likelihood * corpus.words.len() as f64;
        assert!(
            (kept - recounted).abs() < 1e-3,
            "{kept} against {recounted}"
        );
    }
}

#[test]
fn a_continued_chain_equals_an_unbroken_one() {
    let corpus = mixed();
    for learned in [false, true] {
        let until = |sweeps| Settings {
            shards: 3,
            ..settings(9, learned, sweeps)
        };
        let unbroken = corpus.fit(&until(95), None);
        for stop in [1, 10, 20, 25, 70, 71, 80] {
            let stopped = corpus.fit(&until(stop), None);
            assert_eq!(corpus.fit(&until(95), Some(&stopped)), unbroken, "{stop}");
        }
    }
}

#[test]
fn every_seed_finds_the_planted_topics() {
    let corpus = Corpus::planted([8, 12, 10, 70, 9].into_iter().cycle().take(300));
    for seed in 0..10 {
        let mut settings = settings(6, true, 100);
        settings.seed = seed;
        let mut table = [[0; 6]; 6];
        for (&word, &topic) in corpus
            .words
            .iter()
            .zip(&corpus.fit(&settings, None).assignments)
        {
            table[topic as usize][word as usize / 10] += 1;
        }
        let agreeing: usize = table.iter().map(|row| row.iter().max().unwrap()).sum();
        assert!(agreeing * 100 > corpus.words.len() * 88, "{table:?}");
    }
}

#[test]
fn a_stopped_fit_gives_no_model() {
    let (corpus, control) = (mixed(), Control::default());
    control.stop();
    let settings = settings(5, true, 10);
    let outcome = fit(
        corpus.documents(),
        &corpus.groups,
        &settings,
        None,
        &control,
    );
    assert!(matches!(outcome, Err(Error::Interrupted)));
}
