"""Time and peak memory of `tmcoh pmi` on generated tweets, at the size of the paper's background.

    python benches/paper_background.py [--tweets 30000000] [--folder DIR]

At full size the folder needs about 10 GB. Tweets already generated there are used again.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

TWEETS_PER_FILE = 1_000_000
WORDS_PER_TWEET = 12


def generate(file: Path, n_tweets: int, n_words: int, seed: int) -> None:
    import polars as pl

    from corpora import zipf_tweets

    tweets = zipf_tweets(n_tweets, WORDS_PER_TWEET, n_words=n_words, n_topics=1000, seed=seed)
    # As in real tweets, most distinct words are names that are used once.
    name = pl.when(pl.int_range(pl.len()) % 2 == 0).then(" @n" + pl.col("id")).otherwise(pl.lit(""))
    draft = file.with_suffix(".partial")
    tweets.select(pl.col("text") + name).write_parquet(draft)
    draft.rename(file)


def measure(folder: Path, n_tweets: int, n_words: int, options: list[str]) -> None:
    starts = range(0, n_tweets, TWEETS_PER_FILE)
    files = [folder / f"{n_tweets}-{n_words}-{start}.parquet" for start in starts]
    # A child inherits its parent's peak memory, so this process must stay small.
    with ProcessPoolExecutor(1, get_context("spawn")) as generator:
        for seed, (start, file) in enumerate(zip(starts, files, strict=True)):
            if not file.exists():
                size = min(TWEETS_PER_FILE, n_tweets - start)
                generator.submit(generate, file, size, n_words, seed).result()
                print(f"generated {start + size:,} tweets", file=sys.stderr)
        # The generator is still alive, so it is not among the children that are measured.
        table = folder / "table"
        command = [sys.executable, "-m", "tmcoh_rs", "pmi", *files, "--out", table, "--overwrite"]
        started = time.perf_counter()
        subprocess.run([*command, *options], check=True)
        seconds = time.perf_counter() - started
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"time: {seconds:.1f} s ({usage.ru_utime + usage.ru_stime:.1f} s of CPU)")
    print(f"peak memory: {peak_bytes / 1e9:.2f} GB")
    print(f"on disk: {sum(part.stat().st_size for part in table.iterdir()) / 1e9:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to tmcoh pmi.")
    parser.add_argument("--tweets", type=int, default=30_000_000)
    parser.add_argument("--words", type=int, help="the vocabulary [default: 1 per 50 tweets]")
    parser.add_argument("--folder", type=Path, help="where to work [default: a temporary folder]")
    arguments, options = parser.parse_known_args()
    n_words = arguments.words or max(1000, arguments.tweets // 50)
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        measure(folder, arguments.tweets, n_words, options)


if __name__ == "__main__":
    main()
