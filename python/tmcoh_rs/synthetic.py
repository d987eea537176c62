"""Invented tweets whose topics are known, for the demo and for checking a method."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
from numpy.typing import NDArray

from .errors import InputError
from .forks import require_polars

GROUP_SIZE = 3
"""Topics 0-2 are related, as are 3-5 and so on: the same authors write about them."""

MAX_TWEETS = 50_000_000
MAX_TOPICS = 100_000
MAX_AUTHORS = MAX_TWEETS

_SUBJECTS = (
    "hospital nurses doctors patients #health clinic vaccine surgery ward medicine ambulance "
    "pharmacy treatment diagnosis therapy midwives",
    "school teachers pupils exams #education classroom homework lessons university tuition "
    "library curriculum graduates textbooks campus scholarship",
    "rent housing tenants landlords #homes mortgage eviction apartments lease builders "
    "homeless deposit property zoning bedrooms shelter",
    "tax budget deficit spending #economy inflation treasury debt revenue growth "
    "recession borrowing prices savings pensions banks",
    "workers wages union strike #jobs factory overtime hiring layoffs salary "
    "picket contract employers shifts apprentices payroll",
    "trains railway buses commuters #transport station tickets delays fares platform "
    "timetable tram traffic tunnel motorway cycling",
    "climate carbon emissions solar #netzero turbines coal renewable warming pollution "
    "batteries glaciers methane fossil grid insulation",
    "storm flood rain wind #weather forecast river evacuation thunder sandbags "
    "lightning hail gusts downpour rescue blizzard",
    "farmers harvest wheat cattle #farming drought crops dairy tractor soil "
    "orchard barley livestock irrigation fertiliser pasture",
    "football goal striker league #matchday penalty keeper stadium referee coach "
    "midfield trophy derby transfer offside supporters",
    "album concert guitar singer #music band tour festival drummer lyrics "
    "vinyl chorus melody encore piano playlist",
    "recipe oven garlic butter #cooking pasta bread sauce dinner flour "
    "soup onions cheese roast pepper dessert",
)
_WORDS_PER_TOPIC = 16
_HASHTAG_PLACE = 4
_SYLLABLES = tuple(consonant + vowel for consonant in "bdgklmprtvz" for vowel in "aeiou")
_FILLER = "today people week news great time morning story thanks friends update tonight"
_FUNCTION_WORDS = "the and of to in for with about is on"
_FILLER_SHARE = 0.15
_FUNCTION_WORD_SHARE = 0.2
_SHORTEST, _LONGEST = 9, 16
_START = datetime(2024, 3, 1, tzinfo=UTC)
_DAYS = 28
_DAY = 86_400
_FIRST_ID = 1_763_000_000_000_000_001


def planted_words(n_topics: int = 8) -> list[list[str]]:
    """Each planted topic's words, the most frequent first. No two topics share a word."""
    _check_range("n_topics", n_topics, MAX_TOPICS)
    english = [subject.split() for subject in _SUBJECTS[:n_topics]]
    return english + [_invented_words(topic) for topic in range(len(english), n_topics)]


def planted_tweets(
    n_tweets: int = 3000,
    n_topics: int = 8,
    *,
    n_authors: int = 60,
    seed: int = 0,
    retweet_share: float = 0.1,
) -> pl.DataFrame:
    """Four weeks of invented tweets, in order of time, each about one of `n_topics` topics.

    The columns are id, author, time, text, retweet_count, party and planted (the true topic).
    Each author has a favourite topic and also writes about its group (see `GROUP_SIZE`); a
    party leans to every other group; each topic peaks on a day of its own. Every seed has the
    same topics, so one seed's tweets can be the background of another's.
    """
    require_polars("making tweets")
    _check_range("n_tweets", n_tweets, MAX_TWEETS)
    _check_range("n_authors", n_authors, MAX_AUTHORS)
    if not 0 <= retweet_share < 1:
        raise InputError(f"retweet_share must be at least 0 and below 1, not {retweet_share}")
    if seed < 0:
        raise InputError(f"seed must be 0 or more, not {seed}")
    words = planted_words(n_topics)
    random = np.random.default_rng(seed)
    n_retweets = int(n_tweets * retweet_share)

    authors = random.integers(n_authors, size=n_tweets - n_retweets)
    topics = _topics(random, authors, n_topics, n_authors)
    originals = pl.DataFrame(
        {
            "account": authors,
            "second": _seconds(random, topics),
            "text": _texts(random, topics, words),
            "retweet_count": random.pareto(1.2, len(topics)).astype(np.int64),
            "planted": topics,
        }
    )
    tweets = pl.concat(_with_retweets(random, originals, n_retweets, n_authors))
    group = pl.col("account") % n_topics // GROUP_SIZE
    is_rebel = pl.col("account") % 7 == 6
    return tweets.sort("second", maintain_order=True).select(
        id=(pl.int_range(pl.len()) + _FIRST_ID).cast(pl.String),
        author=_handle(),
        time=pl.lit(_START) + pl.duration(seconds="second"),
        text="text",
        retweet_count="retweet_count",
        party=pl.when((group % 2 == 0) ^ is_rebel).then(pl.lit("Amber")).otherwise(pl.lit("Teal")),
        planted="planted",
    )


def _check_range(name: str, value: int, largest: int) -> None:
    if not 1 <= value <= largest:
        raise InputError(f"{name} must be from 1 to {largest:,}, not {value}")


def _invented_words(topic: int) -> list[str]:
    base = len(_SYLLABLES)
    stem = "".join(_SYLLABLES[topic // base**place % base] for place in range(3))
    words = [stem + ending for ending in _SYLLABLES[::3][:_WORDS_PER_TOPIC]]
    words[_HASHTAG_PLACE] = "#" + words[_HASHTAG_PLACE]
    return words


def _handle() -> pl.Expr:
    return "user" + pl.col("account").cast(pl.String).str.zfill(3)


def _topics(
    random: np.random.Generator, authors: NDArray[np.int64], n_topics: int, n_authors: int
) -> NDArray[np.int64]:
    size = len(authors)
    # With fewer authors than topics each has several favourites, so that no topic goes unused.
    n_favourites = np.maximum(1, (n_topics - authors + n_authors - 1) // n_authors)
    favourite = (authors + n_authors * random.integers(n_favourites)) % n_topics
    first = favourite - favourite % GROUP_SIZE
    related = random.integers(first, np.minimum(first + GROUP_SIZE, n_topics))
    choices = [favourite, related, random.integers(n_topics, size=size)]
    return np.choose(random.choice(3, size, p=[0.25, 0.65, 0.1]), choices)


def _seconds(random: np.random.Generator, topics: NDArray[np.int64]) -> NDArray[np.int64]:
    # Steps of the golden ratio spread any number of peaks evenly.
    peak = 0.1 + 0.8 * (topics * 0.618034 % 1)
    near_peak = random.normal(peak, 0.06)
    in_burst = (random.random(len(topics)) < 0.5) & (near_peak >= 0) & (near_peak < 1)
    moment = np.where(in_burst, near_peak, random.random(len(topics)))
    return np.asarray(moment * _DAYS * _DAY, dtype=np.int64)


def _texts(
    random: np.random.Generator, topics: NDArray[np.int64], words: list[list[str]]
) -> pl.Series:
    function_words, filler = _FUNCTION_WORDS.split(), _FILLER.split()
    common = function_words + filler
    vocabulary = pl.Series(common + [word for topic in words for word in topic])
    shape = (len(topics), _LONGEST)
    weights = 1 / np.arange(3, _WORDS_PER_TOPIC + 3)
    chances = np.concatenate(
        [
            np.full(len(function_words), _FUNCTION_WORD_SHARE / len(function_words)),
            np.full(len(filler), _FILLER_SHARE / len(filler)),
            weights / weights.sum() * (1 - _FUNCTION_WORD_SHARE - _FILLER_SHARE),
        ]
    )
    drawn = random.choice(len(chances), shape, p=chances)
    drawn += (drawn >= len(common)) * topics[:, None] * _WORDS_PER_TOPIC
    lengths = pl.Series(random.integers(_SHORTEST, _LONGEST + 1, len(topics)))
    tokens = vocabulary.gather(drawn.ravel()).reshape(shape).arr.to_list()
    return tokens.list.head(pl.lit(lengths)).list.join(" ")


def _with_retweets(
    random: np.random.Generator, originals: pl.DataFrame, n_retweets: int, n_authors: int
) -> list[pl.DataFrame]:
    """The originals and their retweets, which repeat the original's count as Twitter's do."""
    appeal = np.sqrt(originals["retweet_count"].to_numpy() + 0.2)
    sources = random.choice(len(originals), n_retweets, p=appeal / appeal.sum())
    copies = pl.Series(np.bincount(sources, minlength=len(originals)))
    originals = originals.with_columns(pl.col("retweet_count") + copies)
    delays = pl.Series(random.integers(1, 3 * 3600, n_retweets))
    retweets = originals[sources].with_columns(
        account=pl.Series(random.integers(n_authors, size=n_retweets)),
        second=(pl.col("second") + delays).clip(upper_bound=_DAYS * _DAY - 1),
        text="RT @" + _handle() + ": " + pl.col("text"),
    )
    return [originals, retweets]
