"""Small corpora and grids that the tests of sweeps and reports share."""

from functools import cache

import tmcoh_rs as tm

GRID = {"k": [4, 8, 12], "repeats": 2, "iterations": 20}


@cache
def small_corpus():
    return tm.Corpus.from_tweets(tm.planted_tweets(600, 8, seed=1))


@cache
def small_table(seed=2):
    return tm.PmiTable.build(tm.planted_tweets(3000, 8, seed=seed), min_df=5)


def small_sweep(out=None, **changes):
    arguments = {"corpus": small_corpus(), "table": small_table(), **GRID, **changes}
    return tm.sweep(out=out, **arguments)
