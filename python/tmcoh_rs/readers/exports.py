"""Where each platform and collecting tool keeps the parts of a tweet.

A field's name is its JSON keys joined by dots, which is also how tools flatten JSON into CSV.
"""

from dataclasses import dataclass, field

import polars as pl

from ..tables import flatten
from .columns import SCHEMA
from .source import NO_TEXT, Source, optional

# Mastodon's own number for a post, by which its replies name it.
LOCAL_ID = "#local_id"


@dataclass(frozen=True)
class Export:
    """A format. Each string lists fields, the best first.

    Attributes:
        marks: A record is of this format if it has a text and a field of each of these lists.
        fields: By role. `original_text` and `original_author` are those of a retweet's original.
    """

    name: str
    marks: tuple[str, ...]
    fields: dict[str, str] = field(repr=False)

    def paths(self) -> list[str]:
        return " ".join([*self.marks, *self.fields.values()]).split()


def _under(prefix: str, names: str) -> str:
    return " ".join(f"{prefix}.{name}" for name in names.split())


_V1_TEXT = "extended_tweet.full_text full_text text"
_V1_FIELDS = {
    "id": "id_str id",
    "author": "user.screen_name user.id_str user.id",
    "time": "created_at",
    "text": _V1_TEXT,
    "retweet_of": "retweeted_status.id_str retweeted_status.id",
    "original_text": _under("retweeted_status", _V1_TEXT),
    "original_author": "retweeted_status.user.screen_name",
    "retweet_count": "retweet_count",
    "reply_to": "in_reply_to_status_id_str in_reply_to_status_id",
    "lang": "lang",
}
V2_TEXT = "note_tweet.text note_post.text text"
_WEB_TEXT = "note_tweet.note_tweet_results.result.text legacy.full_text"
_WEB_AUTHOR = _under("core.user_results.result", "core.screen_name legacy.screen_name")
_WEB_ORIGINAL = "legacy.retweeted_status_result.result"
_SCRAPED_TEXT = "rawContent content"


def _web_original(names: str) -> str:
    # A tweet with limited visibility is wrapped once more.
    return f"{_under(_WEB_ORIGINAL, names)} {_under(f'{_WEB_ORIGINAL}.tweet', names)}"


ARCHIVE = Export("personal archive", (), _V1_FIELDS)
V1 = Export(
    "X API v1.1",
    (
        "user.screen_name user.id_str user.id",
        "id_str retweeted_status.id in_reply_to_status_id",
    ),
    _V1_FIELDS,
)
V2 = Export(
    "X API v2",
    (
        "id",
        "edit_history_tweet_ids edit_history_post_ids public_metrics.retweet_count "
        "public_metrics.repost_count note_tweet.text note_post.text author.username "
        "referenced_tweets.retweeted.id referenced_tweets.replied_to.id",
    ),
    {
        "id": "id",
        "author": "author.username author_id",
        "time": "created_at",
        "text": V2_TEXT,
        "retweet_of": "referenced_tweets.retweeted.id",
        "original_text": _under("referenced_tweets.retweeted", V2_TEXT),
        "original_author": "referenced_tweets.retweeted.author.username retweeted_username",
        "retweet_count": "public_metrics.retweet_count public_metrics.repost_count",
        "reply_to": "referenced_tweets.replied_to.id",
        "conversation": "conversation_id",
        "lang": "lang",
    },
)
SNSCRAPE = Export(
    "snscrape",
    ("user.username", "date"),
    {
        "id": "id",
        "author": "user.username",
        "time": "date",
        "text": _SCRAPED_TEXT,
        "retweet_of": "retweetedTweet.id",
        "original_text": _under("retweetedTweet", _SCRAPED_TEXT),
        "original_author": "retweetedTweet.user.username",
        "retweet_count": "retweetCount",
        "reply_to": "inReplyToTweetId",
        "conversation": "conversationId",
        "lang": "lang",
    },
)
ZEESCHUIMER = Export(
    "Zeeschuimer",
    ("rest_id",),
    {
        "id": "rest_id",
        "author": f"{_WEB_AUTHOR} legacy.user_id_str",
        "time": "legacy.created_at",
        "text": _WEB_TEXT,
        "retweet_of": _web_original("rest_id"),
        "original_text": _web_original(_WEB_TEXT),
        "original_author": _web_original(_WEB_AUTHOR),
        "retweet_count": "legacy.retweet_count",
        "reply_to": "legacy.in_reply_to_status_id_str",
        "conversation": "legacy.conversation_id_str",
        "lang": "legacy.lang",
    },
)
BLUESKY = Export(
    "Bluesky API",
    ("uri",),
    {
        "id": "uri",
        "author": "author.handle author.did",
        "time": "record.createdAt record.created_at indexedAt",
        "text": "record.text",
        "retweet_count": "repostCount repost_count",
        "reply_to": "record.reply.parent.uri",
        "conversation": "record.reply.root.uri",
        "lang": "record.langs",
    },
)
JETSTREAM = Export(
    "Bluesky Jetstream",
    ("did", "commit.operation", "commit.collection"),
    {
        "id": "commit.rkey",
        "author": "did",
        "time": "time_us",
        "text": "commit.record.text",
        "reply_to": "commit.record.reply.parent.uri",
        "conversation": "commit.record.reply.root.uri",
        "lang": "commit.record.langs",
    },
)
MASTODON = Export(
    "Mastodon",
    ("account.acct",),
    {
        "id": "uri id",
        LOCAL_ID: "id",
        "author": "account.acct",
        "time": "created_at",
        "text": "content",
        "retweet_of": "reblog.uri",
        "original_text": "reblog.content",
        "original_author": "reblog.account.acct",
        "retweet_count": "reblogs_count",
        "reply_to": "in_reply_to_id",
        "lang": "language reblog.language",
    },
)
EXPORTS = (ZEESCHUIMER, JETSTREAM, BLUESKY, MASTODON, SNSCRAPE, V1, V2)

_BLUESKY_POST = "app.bsky.feed.post"
_ENTITIES = {
    **{"&lt;": "<", "&gt;": ">", "&quot;": '"', "&#39;": "'", "&apos;": "'", "&nbsp;": " "},
    "&amp;": "&",
}


def recognises(export: Export, table: pl.DataFrame, *, marked: bool = True) -> pl.Expr | None:
    """Which rows are tweets of `export`; None if the table lacks the fields."""
    wanted = (*(export.marks if marked else ()), export.fields["text"])
    needed = [[name for name in names.split() if name in table] for names in wanted]
    if not all(needed):
        return None
    is_tweet = pl.all_horizontal(pl.any_horizontal(pl.col(n).is_not_null()) for n in needed)
    if export is JETSTREAM:
        is_created = pl.col("commit.operation") == "create"
        is_tweet &= is_created & (pl.col("commit.collection") == _BLUESKY_POST)
    return is_tweet.fill_null(False)


def roles(export: Export, table: pl.DataFrame, source: Source) -> dict[str, pl.Expr]:
    """An expression for each role that `export` fills."""
    found = {role: optional(table, *names.split()) for role, names in export.fields.items()}
    if export is JETSTREAM:
        found["id"] = pl.format(f"at://{{}}/{_BLUESKY_POST}/{{}}", found["author"], found["id"])
    if export is BLUESKY:
        # A client may claim any time at all, such as the year 0.
        is_likely = found["time"].str.contains(r"^(19|20)\d\d-")
        found["time"] = (
            pl.when(is_likely).then(found["time"]).otherwise(optional(table, "indexedAt"))
        )
    if export in (BLUESKY, JETSTREAM):
        found["lang"] = found["lang"].str.extract(r"([\w-]+)")
    if "original_text" in found:
        found["text"] = _retweet_text(
            found["text"], found.pop("original_text"), found.pop("original_author")
        )
    if export is MASTODON:
        found["text"] = _without_markup(found["text"])
    found["text"] = found["text"].fill_null("")
    for role, names in export.fields.items():
        if role in SCHEMA and (held := [name for name in names.split() if name in table]):
            source.columns.setdefault(role, held[0])
    for role, name in source.options.named.items():
        found[role] = optional(table, name) if name else NO_TEXT
        source.columns.pop(role, None)
        source.columns.update({role: name} if name and name in table else {})
    return found


def from_flattened_export(table: pl.DataFrame, source: Source) -> pl.DataFrame | None:
    """The table with its roles filled, if its columns are the fields of an export."""
    if set(SCHEMA) <= set(table.columns):
        return None
    if not all(name in table for name in source.options.named.values() if name):
        return None
    fields = table
    while nested := [name for name, dtype in fields.schema.items() if dtype == pl.Struct]:
        try:
            fields = fields.unnest(nested, separator=".")
        except pl.exceptions.DuplicateError:
            return None
    export = next((e for e in EXPORTS if recognises(e, fields) is not None), None)
    if export is None:
        return None
    source.export = export.name
    lists = [n for n in export.paths() if n in fields and fields.schema[n].is_nested()]
    fields = fields.with_columns(flatten(fields.select(set(lists))))
    found = roles(export, fields, source)
    if export is V2 and "referenced_tweets.retweeted.id" in fields:
        source.export = "twarc-csv"
        found["text"] = found["text"].str.replace_all("\\n", "\n", literal=True)
    tweets = fields.with_columns(**found).select(*found)
    used = {*source.columns.values(), *export.fields["text"].split(), *found}
    return tweets.hstack(table.drop(used, strict=False))


def link_replies(tweets: pl.DataFrame) -> pl.DataFrame:
    """Turn the local number of a Mastodon reply's parent into its id, if the parent is here."""
    if LOCAL_ID not in tweets:
        return tweets
    posts = tweets.select(LOCAL_ID, "id").drop_nulls().unique(LOCAL_ID, keep="first")
    parent = pl.col("reply_to").replace(posts[LOCAL_ID], posts["id"])
    is_mastodon = pl.col(LOCAL_ID).is_not_null()
    return tweets.with_columns(pl.when(is_mastodon).then(parent).otherwise("reply_to")).drop(
        LOCAL_ID
    )


def _retweet_text(text: pl.Expr, original: pl.Expr, author: pl.Expr) -> pl.Expr:
    """`RT @name: ` and the original's whole text, which the retweet's own is cut short of."""
    prefix = r"^RT @([^\s:]+): "
    # Most rows need neither search, and a null is passed over quickly.
    name = pl.coalesce(author, pl.when(author.is_null()).then(text).str.extract(prefix))
    own_text = pl.when(name.is_not_null() & original.is_null()).then(text)
    whole = pl.coalesce(original, own_text.str.replace(prefix, ""))
    return pl.coalesce(pl.format("RT @{}: {}", name, whole), original, text)


def _without_markup(html: pl.Expr) -> pl.Expr:
    return (
        html.str.replace_all(r"(?i)<br\s*/?>|</(p|li|blockquote|h\d)>", "\n")
        .str.replace_all(r"<[^>]*>", "")
        # The tokenizer unescapes once more, so a written-out entity keeps its escape.
        .str.replace_all(r"&amp;(#?\w+;)", "&amp;amp;${1}")
        .str.replace_many(_ENTITIES)
        .str.strip_chars_end()
    )
