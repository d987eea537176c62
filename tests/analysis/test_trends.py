from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import tmcoh_rs as tm
from commands import tmcoh
from tmcoh_rs.analysis import trends_chart
from tmcoh_rs.analysis.prevalence import leading_groups
from tmcoh_rs.pictures import chart_svg


@pytest.mark.parametrize("retweets", [False, True])
@pytest.mark.parametrize(("by", "every"), [(None, "day"), ("party", None), ("party", "1d")])
def test_trends_equal_a_count(model, planted, by, every, retweets):
    rows = planted.with_columns(model.tweet_topics()["topic"]).to_dicts()
    rows = [row for row in rows if retweets or not row["text"].startswith("RT @")]
    for row in rows:
        row["time"] = row["time"].replace(hour=0, minute=0, second=0)
    keys = ["time"] * bool(every) + [by] * bool(by)
    totals = Counter(tuple(row[key] for key in keys) for row in rows)
    counts = Counter((*(row[key] for key in keys), row["topic"]) for row in rows)
    expected = [
        (*cell, topic, label, counts[*cell, topic], counts[*cell, topic] / totals[cell])
        for cell in sorted(totals)
        for topic, label in enumerate(model.labels)
    ]
    table = tm.trends(model, by, every=every, retweets=retweets)
    assert table.columns == [*keys, "topic", "label", "tweets", "share"]
    assert table.rows() == expected


def spread_over(step, n=200, **columns):
    times = [datetime(2024, 1, 1, tzinfo=UTC) + step * number for number in range(n)]
    return tm.LDA(2, iterations=1).fit(pl.DataFrame({"text": "rent", "time": times, **columns}))


@pytest.mark.parametrize(
    ("step", "every"),
    [(timedelta(seconds=20), "minute"), (timedelta(hours=4), "1 day"), (timedelta(5), "1mo")],
)
def test_the_period_follows_the_span(step, every):
    model = spread_over(step)
    assert tm.trends(model).equals(tm.trends(model, every=every))


def test_days_begin_in_the_given_zone():
    table = tm.trends(
        spread_over(timedelta(hours=1), 24), every="day", time_zone="America/New_York"
    )
    days = table.group_by(pl.col("time").dt.day()).agg(pl.sum("tweets"))
    assert dict(days.rows()) == {31: 5, 1: 19}


def test_awkward_groups_and_missing_times(planted, caplog):
    model = spread_over(timedelta(1), 10, label=["a", None] * 5)
    assert tm.trends(model, "label")["group"].to_list() == ["a", "a", None, None]
    tweets = planted.with_columns(time=pl.when(pl.col("retweet_count") > 0).then("time"))
    model = tm.LDA(2, iterations=1).fit(tweets)
    assert tm.trends(model, retweets=True)["tweets"].sum() == tweets["time"].count()
    assert "no time are left out" in caplog.text


def test_bad_requests(model):
    for options, message in (
        ({"by": "colour"}, "choose from .*party"),
        ({"every": "fortnight"}, "cannot read the period"),
        ({"every": "0d"}, "cannot read the period"),
        ({"time_zone": "Mars/Olympus"}, "zone"),
    ):
        with pytest.raises(tm.InputError, match=message):
            tm.trends(model, **options)
    with pytest.raises(tm.InputError, match="time"):
        tm.trends(tm.LDA(2, iterations=1).fit(["rent"] * 5))
    with pytest.raises(tm.InputError, match="a topic"):
        trends_chart(model, tm.trends(model), [4])


@pytest.mark.parametrize(("by", "every"), [(None, None), ("a.b[0]", None), ("a.b[0]", "week")])
def test_charts_show_names_and_groups_as_text(planted, by, every):
    tweets = planted.with_columns(("<i>" + pl.col("party")).alias("a.b[0]"))
    model = tm.LDA(14, iterations=5).fit(tweets).name_topics({13: "<b>'Homes'"})
    svg = chart_svg(trends_chart(model, tm.trends(model, by, every=every)))
    assert "13: &lt;b&gt;'Homes'" in svg
    assert "12 of the 14 topics" in svg
    assert ("&lt;i&gt;Amber" in svg) == bool(by)


def test_of_many_groups_those_where_a_topic_is_largest_are_shown(planted):
    kinds = pl.format("kind{}-{}", "planted", pl.int_range(pl.len()) % 3)
    tweets = planted.with_columns(kind=pl.when(pl.int_range(pl.len()) > 0).then(kinds))
    model = tm.LDA(4, iterations=50).fit(tweets)
    table = tm.trends(model, "kind")
    leaders = leading_groups(table, 2)
    for topic in range(4):
        best = table.filter(topic=topic).drop_nulls("kind")["share"].top_k(2).sort(descending=True)
        assert leaders.filter(topic=topic)["share"].equals(best)
    assert not leaders["kind"].has_nulls()
    assert leaders["kind"][0] in chart_svg(trends_chart(model, table, [0]))


def test_a_barely_begun_period_draws_no_peak(tmp_path):
    days = [1] * 100 + [2] * 100 + [3] * 100 + [4] * 2
    times = [datetime(2024, 1, day, 12, tzinfo=UTC) for day in days]
    model = tm.LDA(2, iterations=1).fit(pl.DataFrame({"text": "rent", "time": times}))
    table = tm.trends(model, every="day")
    assert table["tweets"].sum() == 302
    chart = trends_chart(model, table)
    assert chart.data["time"].max() == "2024-01-03T00:00:00Z"
    assert "1 period with too few tweets (2 in all)" in " ".join(chart.title.subtitle)
    model.save(tmp_path / "model")
    printed = tmcoh("trends", tmp_path / "model", "--every", "day").stdout
    assert "3 periods, from 2024-01-01 to 2024-01-03" in printed
    assert "too few tweets" in printed


def test_one_old_tweet_does_not_set_the_period():
    times = [datetime(2024, 1, 1, 20, minute % 60, tzinfo=UTC) for minute in range(300)]
    times[0] = datetime(2012, 5, 5, tzinfo=UTC)
    model = tm.LDA(2, iterations=1).fit(pl.DataFrame({"text": "rent", "time": times}))
    assert tm.trends(model).equals(tm.trends(model, every="minute"))
