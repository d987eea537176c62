"""Reading API JSON Lines beside a `json.loads` loop, and at two sizes."""

import json
from datetime import UTC, datetime

import polars as pl
import pytest

import tmcoh_rs as tm

FIELDS = ["id", "author", "text", "retweet_of", "retweet_count", "reply_to", "lang"]


def user(name):
    """A profile of the size that API v1.1 sends with every tweet."""
    counts = ("followers", "friends", "listed", "favourites", "statuses")
    flags = ("protected", "verified", "geo_enabled", "is_translator", "default_profile")
    looks = ("background", "link", "text", "sidebar_border", "sidebar_fill")
    images = ("image_url", "image_url_https", "banner_url", "background_image_url")
    return {
        **{"id": 4815162342, "id_str": "4815162342", "name": name.title(), "screen_name": name},
        "description": "Writes about harbours, ferries and the weather. Views are my own. ⛵",
        "created_at": "Mon Jan 05 09:00:00 +0000 2015",
        "entities": {"description": {"urls": []}},
        **dict.fromkeys(("location", "url", "utc_offset", "time_zone", "lang", "following")),
        **{f"{count}_count": 1234 for count in counts},
        **dict.fromkeys(flags, False),
        **{f"profile_{look}_color": "1DA1F2" for look in looks},
        **{f"profile_{image}": f"https://example.org/images/{name}/normal.jpg" for image in images},
    }


def status(number, author, time, text):
    link = {"url": "https://t.co/abcdefghij", "expanded_url": "https://example.org/a/story"}
    unset = ("status_id", "status_id_str", "user_id", "user_id_str", "screen_name")
    return {
        "created_at": f"{time:%a %b %d %H:%M:%S +0000 %Y}",
        **{"id": 10**18 + number, "id_str": str(10**18 + number), "full_text": text},
        "display_text_range": [0, len(text)],
        "entities": {"hashtags": [], "user_mentions": [], "urls": [link | {"indices": [9, 32]}]},
        "source": '<a href="https://example.org/app" rel="nofollow">An app</a>',
        **{f"in_reply_to_{key}": None for key in unset},
        "user": user(author),
        **dict.fromkeys(("geo", "coordinates", "place", "contributors")),
        **dict.fromkeys(("truncated", "is_quote_status", "favorited", "retweeted"), False),
        **{"retweet_count": number % 50, "favorite_count": 7, "lang": "en"},
    }


def write_api_lines(tweets, path):
    """The tweets as API v1.1 gives them, every second one being a retweet."""
    noon = datetime(2020, 1, 1, 12, tzinfo=UTC)
    with path.open("w") as file:
        for number, row in enumerate(tweets.iter_rows(named=True)):
            time, text = row.get("time") or noon, row["text"] or ""
            record = status(number, row.get("author") or "ana", time, text)
            if number % 2:
                record["retweeted_status"] = status(number + tweets.height, "bo", time, text)
                record["full_text"] = f"RT @bo: {text[:130]}…"
            file.write(json.dumps(record) + "\n")
    return path


def loads_loop(path):
    """What a researcher would write. It leaves the times as text and keeps repeats."""
    rows = []
    with path.open(encoding="utf-8") as file:
        for line in file:
            tweet = json.loads(line)
            text, original = tweet["full_text"], tweet.get("retweeted_status")
            if original:
                text = f"RT @{original['user']['screen_name']}: {original['full_text']}"
            who = tweet["id_str"], tweet["user"]["screen_name"]
            retweet = original and original["id_str"], tweet["retweet_count"]
            reply = tweet["in_reply_to_status_id_str"]
            rows.append((*who, text, *retweet, reply, tweet["lang"], tweet["created_at"]))
    return rows


def test_api_lines_against_json_loads(tweets, race, tmp_path):
    path = write_api_lines(tweets.head(100_000), tmp_path / "api.jsonl")
    laps = race(lambda: tm.read_tweets(path), {"json.loads": lambda: loads_loop(path)})
    path.unlink()
    assert laps["tmcoh"].value.select(FIELDS).rows() == [r[:-1] for r in laps["json.loads"].value]


@pytest.mark.parametrize("name", ["api.jsonl", "table.jsonl", "table.csv", "table.parquet"])
def test_ten_times_the_input(tweets, race, tmp_path, name):
    write = write_api_lines if name == "api.jsonl" else tm.write_table
    size = 10_000 if name == "api.jsonl" else 50_000
    large = tweets.sample(10 * size, with_replacement=True, seed=1).with_columns(
        id=pl.int_range(pl.len()).cast(pl.String)
    )
    small_path, large_path = tmp_path / name, tmp_path / f"large-{name}"
    write(large.head(size), small_path)
    write(large, large_path)
    laps = race(
        lambda: tm.read_tweets(small_path), {"10 times": lambda: tm.read_tweets(large_path)}
    )
    large_path.unlink()
    assert laps["10 times"].value.height == 10 * laps["tmcoh"].value.height
