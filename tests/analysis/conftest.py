import pytest

import tmcoh_rs as tm


@pytest.fixture(scope="package")
def planted():
    return tm.planted_tweets(1000, 4, seed=2)


@pytest.fixture(scope="package")
def saved(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "model"
    tm.TwitterLDA(4, iterations=50).fit(planted).name_topics({1: "=Named"}).save(path)
    return path


@pytest.fixture
def model(saved):
    return tm.load_model(saved)
