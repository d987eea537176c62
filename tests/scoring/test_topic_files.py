import pytest

import tmcoh_rs as tm

TOPICS = {0: ["@tax", "cut", "1,000"], 1: ["storm", "café"]}


@pytest.mark.parametrize(
    "text",
    [
        "@tax cut 1,000\nstorm  café\n",
        "\ufeff@tax cut 1,000\r\n\r\nstorm café",
        "@tax\tcut\t1,000\nstorm\tcafé\t\n",
        "0\t0.5\t@tax cut 1,000 \n1\t2,5E-4\tstorm café \n",
        '[["@tax", "cut", "1,000"], ["storm", "café"]]',
        '[{"topic": 1, "words": ["storm", "café"]}, {"topic": 0, "words": "@tax cut 1,000"}]',
        'topic,rank,words\n1,1,storm café\n0,2,"\'@tax cut 1,000"\n',
    ],
)
def test_formats(tmp_path, text):
    (tmp_path / "topics").write_bytes(text.encode())
    assert tm.read_topics(tmp_path / "topics") == TOPICS


@pytest.mark.parametrize(
    ("text", "topics"),
    [
        ("climate change, coal\nrain, wind", [["climate change", "coal"], ["rain", "wind"]]),
        ("0\t0.1\t\n1\t0.1\ta b\n", [[], ["a", "b"]]),
        ("2020 2021 vote\n", [["2020", "2021", "vote"]]),
    ],
)
def test_phrases_numbers_and_empty_topics(tmp_path, text, topics):
    (tmp_path / "topics").write_text(text)
    assert tm.read_topics(tmp_path / "topics") == dict(enumerate(topics))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "is empty"),
        (b"tax\ncut\n", "has two words"),
        (b"caf\xe9 tax", "not UTF-8 at byte 3"),
        (b"0\t0.1\ta b\nc d\n", "'c d' is not a number"),
        (b"0\t0.1\ta b\n0\t0.1\tc d\n", "two topics with one number"),
        (b"[[1, 2]]", "record 1 has no list of words"),
        (b'[["a", "\\ud800"]]', "surrogates"),
        (b'[{"topic": 1e999, "words": "a b"}]', "record 1 is not a small whole number"),
        (b'[{"topic": 99999999999999999999, "words": "a b"}]', "not a small whole number"),
        (b"[" * 100_000, "cannot read"),
        (b"topic,words\nx,a b\n", "cannot read"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files(tmp_path, data, message):
    (tmp_path / "topics").write_bytes(data)
    with pytest.raises(tm.InputError, match=message):
        tm.read_topics(tmp_path / "topics")
