import pytest

import tmcoh_rs as tm
from tmcoh_rs import analysis, forks

CALLS = {
    "topics_table": tm.topics_table,
    "trends": tm.trends,
    "with_topics": tm.with_topics,
    "author_topics": tm.author_topics,
    "typical_tweets": analysis.typical_tweets,
    "most_retweeted": analysis.most_retweeted,
    "export": lambda model: tm.export(model, "mallet", "out"),
    "write_table": lambda model: tm.write_table(model.rows_, "out.csv"),
    "tokenize": lambda model: model.tokenizer_.tokenize("rent"),
    "planted_tweets": lambda model: tm.planted_tweets(100, 2),
}


@pytest.mark.parametrize("call", CALLS)
def test_table_work_is_refused_where_a_fork_has_stopped_polars(call, monkeypatch, tmp_path):
    model = tm.LDA(2, iterations=1).fit(["rent"] * 5)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(forks, "_IMPORTED_BY", -1)
    monkeypatch.setattr(forks, "_polars_answers", lambda process: False)
    with pytest.raises(tm.InputError, match="spawn"):
        CALLS[call](model)
