//! In the middle of a real fit, each shortcut agrees with the equation.

use fearless_simd::dispatch;

use super::super::author::Author;
use super::super::bounded::{Bounded, LONGEST};
use super::super::long::Long;
use super::super::view::View;
use super::*;
use crate::exactness::{LIMIT, excess};

/// Calls `check` with some tweets of a young chain, their m and a `Bounded` that has read them.
fn visit(corpus: &Corpus, settings: &Settings, mut check: impl FnMut(View, u32, &mut Bounded)) {
    let chain = corpus.chain(settings, &corpus.fit(settings));
    let (Counts { words, totals, .. }, priors) = (&chain.counts, &chain.priors);
    let batch = &chain.layout.batches[0];
    let mut bounded = Bounded::new(settings.k, words.coder.base, totals.v_beta);
    let mut author = Author::new(&priors.alpha);
    author.load_tweets(&batch.tweets, &priors.alpha);
    for (tweet, tokens) in batch.each_tweet().step_by(batch.tweets.len() / 40) {
        let view = View {
            words,
            totals,
            author: &author,
            priors,
            tokens,
            topic: tweet.topic(),
        };
        let m = bounded.read(view, &mut vec![0; tokens.len()]);
        check(view, m, &mut bounded);
    }
}

fn varied_settings() -> impl Iterator<Item = Settings> {
    let priors = [1e-6, 0.01, 1.0, 1e6];
    [1, 5, 33, 150, 300].into_iter().flat_map(move |k| {
        priors.map(|prior| Settings {
            alpha: Some(prior),
            beta: Some(prior),
            ..settings(k, 2)
        })
    })
}

#[test]
fn scores_bound_the_weights() {
    let corpus = Corpus::planted(2000, 6, 1, &[1, 4, 12, 40, LONGEST]);
    for settings in varied_settings() {
        visit(&corpus, &settings, |view, _, bounded| {
            let slack = dispatch!(settings.level, simd => bounded.slack(simd, view));
            assert!(slack.iter().all(|&slack| slack > -1e-6), "{slack:?}");
        });
    }
}

#[test]
fn the_long_path_has_the_weights_of_the_equation() {
    let corpus = Corpus::planted(120, 6, 1, &[1, 12, 150, 1500]);
    for settings in varied_settings() {
        let mut long = Long::new(settings.k);
        visit(&corpus, &settings, |view, m, _| {
            let logs = long.weigh(view, &Control::default()).unwrap();
            for (topic, log) in logs.iter().enumerate().step_by(4) {
                assert!((log - view.log_weight(topic, m)).abs() < 1e-4);
            }
        });
    }
}

#[test]
fn draws_follow_the_weights_through_rejections_and_at_any_heat() {
    let corpus = Corpus::planted(4000, 2, 1, &[3, 20, 40, 100]);
    let settings = Settings {
        beta: Some(1.0),
        ..paper(150, 1)
    };
    let mut random = Random::stream(5, 0, 0);
    let (mut long, control) = (Long::new(settings.k), Control::default());
    let (mut posterior, mut draws) = (Vec::new(), Vec::new());
    let (mut case, mut rejections, mut given_up) = (0, 0, 0);
    visit(&corpus, &settings, |view, m, bounded| {
        case += 1;
        let coolness = Coolness::near([1.0, 0.4][case % 2]);
        let logs = (0..settings.k).map(|topic| view.log_weight(topic, m) * coolness.power());
        let log_total = logs.clone().map(f64::exp).sum::<f64>().ln();
        posterior.extend(
            logs.enumerate()
                .map(|(topic, log)| ((case, topic), log - log_total)),
        );
        for _ in 0..1500 {
            let drawn =
                dispatch!(settings.level, simd => bounded.draw(simd, view, coolness, &mut random));
            given_up += usize::from(drawn.is_none());
            let by_long = || {
                long.draw(view, coolness.power(), &mut random, &control)
                    .unwrap()
            };
            draws.push((case, drawn.unwrap_or_else(by_long)));
        }
        rejections = bounded.rejections;
    });
    assert!(rejections > draws.len(), "{rejections}");
    assert!((1000..draws.len() / 2).contains(&given_up), "{given_up}");
    assert!(excess(posterior, draws) < LIMIT);
}
