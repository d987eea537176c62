"""How well the default models find known labels, beside the peers: NMI, the mean of 5 seeds.

`--corpus` needs a column named `label`, and K is its number of values. Every program gets the
same tokens and sweeps, and documents with no token are left out.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import pytest
from scipy.sparse import coo_array
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score

import peers
import tmcoh_rs as tm
from corpora import zipf_tweets

SEEDS = range(1, 6)
SWEEPS = 200
# GSDMM's default, and the paper's beta.
GSDMM_BETAS = (0.1, 0.01)

# Takes a corpus, K and a seed, and gives a topic for each document that has tokens.
Method = Callable[[tm.Corpus, int, int], np.ndarray]


def commonest_topics(job: peers.Job, assignments: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Each document's largest n_dk + alpha_k: one rule for every LDA program."""
    n_dk = coo_array((np.ones(len(assignments)), (job.owners(), assignments))).toarray()
    return (n_dk + alpha[: n_dk.shape[1]]).argmax(axis=1)[n_dk.any(axis=1)]


def our_lda(corpus: tm.Corpus, k: int, seed: int) -> np.ndarray:
    model = tm.LDA(k, seed=seed, iterations=SWEEPS).fit(corpus, quiet=True)
    return commonest_topics(peers.Job(corpus.numbered, k), model.assignments_, model.alpha_)


def peer_lda(name: str, corpus: tm.Corpus, k: int, seed: int) -> np.ndarray:
    job = peers.Job(corpus.numbered, k, sweeps=SWEEPS, seed=seed, learned=True)
    fit = peers.PEERS[name](job)
    return commonest_topics(job, fit.assignments, fit.alpha)


def our_twitter_lda(priors: str, corpus: tm.Corpus, k: int, seed: int) -> np.ndarray:
    model = tm.TwitterLDA(k, seed=seed, iterations=SWEEPS, priors=priors).fit(corpus, quiet=True)
    return model.document_topics()["topic"].drop_nulls().to_numpy()


def gsdmm(beta: float, corpus: tm.Corpus, k: int, seed: int) -> np.ndarray:
    """Its soft assignment is the counterpart of our `document_topics`."""
    model = pytest.importorskip("topica").GSDMM(k, beta=beta, seed=seed)
    model.fit(peers.Job(corpus.numbered, k).token_lists().to_list(), iters=SWEEPS)
    return np.argmax(model.doc_topic, axis=1)


METHODS: dict[str, Method] = {
    "lda": our_lda,
    "mallet": partial(peer_lda, "mallet"),
    "tomotopy": partial(peer_lda, "tomotopy"),
    "tlda": partial(our_twitter_lda, "learned"),
    "tlda-paper": partial(our_twitter_lda, "paper"),
    **{f"gsdmm-{beta}": partial(gsdmm, beta) for beta in GSDMM_BETAS},
}


@pytest.fixture(scope="module")
def labelled(pytestconfig: pytest.Config, request: pytest.FixtureRequest) -> tm.Corpus:
    """By default a hard case: a hundred small clusters, five words a text and no authors."""
    if pytestconfig.getoption("--corpus") is None:
        size = pytestconfig.getoption("--tweets") or 5_000
        return tm.Corpus.from_tweets(zipf_tweets(size, 5, n_words=3_000).drop("author"))
    tweets: pl.DataFrame = request.getfixturevalue("tweets")
    if "label" not in tweets.columns:
        pytest.skip("the corpus has no column named label")
    return tm.Corpus.from_tweets(tweets)


@pytest.mark.filterwarnings("ignore:GSDMM used")
@pytest.mark.parametrize("method", METHODS)
def test_nmi(labelled: tm.Corpus, method: str, benchmark: Any, record: Callable[..., None]) -> None:
    labels = labelled.documents["label"].filter(np.diff(labelled.offsets) > 0)
    k = labels.n_unique()
    found = benchmark.pedantic(lambda: [METHODS[method](labelled, k, seed) for seed in SEEDS])
    scores = [normalized_mutual_info_score(labels, topics) for topics in found]
    # With many small clusters even random topics have a high NMI. The adjusted score gives them 0.
    ami = np.mean([adjusted_mutual_info_score(labels, topics) for topics in found])
    record(method, k=k, nmi=np.mean(scores), least=min(scores), most=max(scores), ami=ami)
