"""Options and fixtures of the benchmarks, and the table of ratios printed after them."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import polars as pl
import pytest

import tmcoh_rs as tm
from corpora import zipf_tweets

FIGURES = pytest.StashKey[list[str]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--corpus", help="a file of tweets to use in place of generated ones")
    parser.addoption("--tweets", type=int, help="how many tweets to generate, or to sample")


@pytest.fixture(scope="session")
def tweets(pytestconfig: pytest.Config) -> pl.DataFrame:
    path, size = pytestconfig.getoption("--corpus"), pytestconfig.getoption("--tweets")
    if path is None:
        return zipf_tweets(size or 50_000)
    table = tm.read_tweets(path)
    return table.sample(size, seed=1) if size and size < table.height else table


@pytest.fixture(scope="session")
def corpus(tweets: pl.DataFrame) -> tm.Corpus:
    return tm.Corpus.from_tweets(tweets)


@pytest.fixture
def record(request: pytest.FixtureRequest, benchmark: Any) -> Callable[..., None]:
    """`record(name, figure=value, ...)` adds a line to the closing table and the saved JSON."""

    def add(name: str, **figures: float) -> None:
        benchmark.extra_info.setdefault(name, {}).update(figures)
        cells = "  ".join(f"{key} {value:.5g}" for key, value in figures.items())
        line = f"{request.node.name:<44} {name:<16} {cells}"
        request.config.stash.setdefault(FIGURES, []).append(line)

    return add


class Lap(NamedTuple):
    seconds: float
    value: Any


@pytest.fixture
def race(benchmark: Any, record: Callable[..., None]) -> Callable[..., dict[str, Lap]]:
    """`race(ours, {"peer": call})` times each call, and records how many times longer peers take.

    It returns each one's best time and last value, ours under "tmcoh".
    """

    def run(
        ours: Callable[[], Any], peers: Mapping[str, Callable[[], Any]], rounds: int = 3
    ) -> dict[str, Lap]:
        value = benchmark.pedantic(ours, rounds=rounds)
        laps = {"tmcoh": Lap(benchmark.stats.stats.min, value)}
        laps |= {name: _best_lap(call, rounds) for name, call in peers.items()}
        for name, lap in laps.items():
            record(name, seconds=lap.seconds, ratio=lap.seconds / laps["tmcoh"].seconds)
        return laps

    return run


def _best_lap(call: Callable[[], Any], rounds: int) -> Lap:
    seconds = []
    for _ in range(rounds):
        started = time.perf_counter()
        value = call()
        seconds.append(time.perf_counter() - started)
    return Lap(min(seconds), value)


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    if lines := config.stash.get(FIGURES, []):
        terminalreporter.section("side by side")
        for line in lines:
            terminalreporter.line(line)
