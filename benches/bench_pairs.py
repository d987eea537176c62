"""Pair counts beside scipy's sparse product, and the cost of opening and scoring."""

import numpy as np
import pytest
from scipy import sparse

import tmcoh_rs as tm


def scipy_pairs(corpus, min_df):
    """The same counts from the same numbered tokens: X.T @ X of the 0/1 tweet-by-word matrix."""
    ones = np.ones(corpus.n_tokens, np.int32)
    layout = (ones, corpus.words.astype(np.int32), corpus.offsets.astype(np.int32))
    matrix = sparse.csr_array(layout, shape=(corpus.n_documents, len(corpus.vocabulary)))
    matrix.sum_duplicates()
    matrix.data[:] = 1
    matrix = matrix[:, matrix.sum(axis=0) >= min_df]
    return matrix.T.tocsr() @ matrix


@pytest.fixture(scope="module")
def background(tweets):
    return tm.Corpus.from_tweets(tweets, min_df=1, retweets="drop")


@pytest.mark.parametrize("threads", [1, 2])
def test_pair_counts(race, record, background, threads):
    laps = race(
        lambda: tm.PmiTable.build(background, 20, threads=threads),
        {"scipy": lambda: scipy_pairs(background, 20)},
    )
    table, product = laps["tmcoh"].value, laps["scipy"].value
    assert 2 * table.n_pairs + table.n_words == product.nnz
    record("size", tokens=background.n_tokens, words=table.n_words, pairs=table.n_pairs)


@pytest.mark.parametrize("share", [0.01, 1.0])
def test_open(race, record, tweets, tmp_path, share):
    table = tm.PmiTable.build(tweets.sample(fraction=share, seed=1), 2, out=tmp_path / "bg")
    race(lambda: tm.PmiTable.open(tmp_path / "bg"), {}, rounds=50)
    record("size", pairs=table.n_pairs)


@pytest.mark.parametrize("k", [100, 500])
def test_coherence(race, corpus, background, k):
    model = tm.LDA(k, iterations=10).fit(corpus, quiet=True)
    table = tm.PmiTable.build(background)
    race(lambda: tm.coherence(model, table, quiet=True), {}, rounds=10)
