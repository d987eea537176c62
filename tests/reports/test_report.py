import shutil
from xml.etree import ElementTree

import polars as pl
import pytest

import tmcoh_rs as tm
from browser import MARKUP, open_page
from commands import tmcoh
from sweep_data import small_sweep, small_table
from tmcoh_rs.pictures import chart_spec
from tmcoh_rs.reports import make_figures, methods_paragraph

FIGURES = {
    "choosing-k",
    "topics-above-baseline",
    "coherence-by-k",
    "coherence-bins",
    "top-tenth",
    "top-share",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """A run with markup in every tweet and in its folder's name."""
    tweets = tm.planted_tweets(1200, 8, seed=1).with_columns(pl.col("text") + " " + MARKUP)
    noise = tm.Tokenizer().tokenize(MARKUP)
    tokenizer = tm.Tokenizer(stop_words=noise)
    corpus = tm.Corpus.from_tweets(tweets, tokenizer=tokenizer)
    out = tmp_path_factory.mktemp("report") / "my <b id=injected>run"
    return tm.sweep(corpus, k=[4, 8, 12, 16], repeats=3, iterations=50, n=5, out=out)


def test_each_figure_is_svg_png_csv_and_a_chart(run):
    charts = run.charts(5)
    assert set(charts) == FIGURES
    for name, chart in charts.items():
        path = run.path / "figures" / name
        texts = {*ElementTree.parse(f"{path}.svg").getroot().itertext()}
        assert {"K, the number of topics", "Scored against the modelled tweets themselves"} <= texts
        assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
        (drawn,) = chart_spec(chart)["datasets"].values()
        assert [row["k"] for row in drawn] == pl.read_csv(path.with_suffix(".csv"), glob=False)[
            "k"
        ].to_list()


def test_figure_one_draws_the_scores_and_their_spread(run):
    data = make_figures(run)["coherence-by-k"].data
    row = data.filter(model="tlda", k=12, measure="coherence@10").row(0, named=True)
    scores = run.scores.filter(model="tlda", k=12)["at_10"]
    assert (row["lowest"], row["highest"]) == (scores.min(), scores.max())
    assert row["mean"] == pytest.approx(scores.mean())
    assert row["mean"] == pytest.approx(run.summary().filter(model="tlda", k=12)["at_10"].item())
    assert set(data["measure"]) == {"average", "coherence@5", "coherence@10", "shuffled, @10"}


def test_the_means_leave_out_shuffled_fits(run):
    means = run.scores.group_by("model", "k", maintain_order=True).agg(pl.mean("average"))
    assert run.summary()["average"].to_list() == pytest.approx(means["average"])


def test_the_page_works_alone_and_offline(run, tmp_path):
    answer = run.recommend(5)
    with open_page(shutil.copy(run.path / "report.html", tmp_path)) as page:
        assert page.locator("h2").first.inner_text() == answer.headline
        assert answer.headline.startswith("Use ")
        assert f"tmcoh topics '{run.path}:{answer.model}:{answer.k}" in page.inner_text("#answer")
        assert "no background" in page.inner_text("#notes")
        drawn = page.evaluate("[...document.images].filter((i) => i.naturalWidth > 300).length")
        assert drawn == len(FIGURES)
        assert page.locator("#topic-table tbody tr").count() == 5
        quotes = page.locator("blockquote").all_inner_texts()
        assert len(quotes) == 10 and all(quote.endswith(MARKUP) for quote in quotes)

        page.select_option("#model", "plda")
        page.select_option("#k", "16")
        page.select_option("#count", "20")
        repeat = run.summary(5).filter(model="plda", k=16)["best_repeat"].item()
        topics = run.topics("plda", 16, repeat)
        shown = page.locator(".words > span:first-child").all_inner_texts()
        assert shown == topics["words"].list.join(" ").to_list()
        recurs = page.locator("#topic-table td:last-child").all_inner_texts()
        assert recurs == [f"{count} of 3" for count in topics["recurs"]]
        assert "near-duplicate of topic" in page.inner_text("#topic-table")

        with page.expect_download() as download:
            page.click("#top-tenth a[download$=csv]")
        assert (
            download.value.path().read_bytes() == (run.path / "figures/top-tenth.csv").read_bytes()
        )
        page.set_viewport_size({"width": 380, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_the_tweets_can_be_left_out(run, tmp_path):
    assert "onerror" in (run.path / "report.html").read_text(encoding="utf-8")
    tmcoh("report", run.path, "-n", 5, "--no-tweets", "--metric", "npmi", "--out", tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "onerror" not in page
    assert "--metric npmi</code>" in page


def test_markup_in_a_word_stays_text(tmp_path):
    corpus = tm.Corpus.from_tokens([[MARKUP, "plain"], ["bell\x07", "other"]] * 10)
    tm.sweep(corpus, models=["lda"], k=1, repeats=1, out=tmp_path / "run")
    with open_page(tmp_path / "run" / "report.html") as page:
        assert MARKUP in page.inner_text(".words")
        assert page.inner_text("#answer h2").startswith("No recommendation")


def test_an_unfinished_run_has_a_report_at_any_stage(run, tmp_path):
    folder = shutil.copytree(run.path, tmp_path / "run")
    for pattern, phrase in (
        ("[lp]*", "with 28 fits to go"),
        ("*shuffled*", "not been fitted yet"),
        ("*", "42 fits to go"),
    ):
        for path in (folder / "fits").glob(pattern):
            path.unlink()
        assert phrase in tm.report(folder).read_text(encoding="utf-8")
    assert pl.read_csv(folder / "scores.csv").is_empty()


def test_the_methods_name_what_was_done():
    corpus = tm.Corpus.from_tweets(tm.planted_tweets(600, 8, seed=1), min_df=3, retweets="keep")
    run = small_sweep(corpus=corpus, k="4:12:2", repeats=1, priors="paper", beta=0.1, seed=9)
    text = methods_paragraph(run)
    for fact in (
        "600 tweets by 60 accounts",
        "Retweets were kept",
        "at least 3 texts",
        f"{corpus.n_tokens:,} tokens of {len(corpus.vocabulary)} distinct words",
        "K = 4 to 12 in steps of 2, 1 repeat each",
        f"tmcoh-rs {tm.__version__}",
        "20 sweeps",
        "the seed 9",
        "pools by author:6h",
        "we fixed α = 50/K per topic, β = 0.1 and γ = 20",
        f"a background of {small_table().n_documents:,} original tweets",
    ):
        assert fact in text
