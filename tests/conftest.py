import os

import pytest
import torch
from hypothesis import settings

from generation.artifacts.folder import HOUSE, ModelFolder, ModelStore
from generation.writer.writer import Writer
from tests.support.cellar import kaggle_rows, make_tiny_gpt2
from tests.support.home import make_home
from training.core.loop import Schedule
from training.data.corpus import Corpora
from training.data.presets import WINE
from training.evaluation.samples import spread_of_requests
from training.finetune.train import Recipe, train

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("no CUDA device")


@pytest.fixture(scope="session", autouse=True)
def away_from_real_settings(tmp_path_factory, pytestconfig):
    """No test may see the developer's tokens, .env, bot.toml or home folder."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SOMMELIER_", "SLACK_", "DISCORD_")):
                patch.delenv(name)
        patch.setenv("SOMMELIER_HOME", str(tmp_path_factory.mktemp("unused-home")))
        # So wide that one batch settles the gate, whatever its luck. test_gate has the real margin.
        patch.setenv("SOMMELIER_LEARNING__MOOD_MARGIN", "25")
        # A deprecation fails a test in a child process too.
        patch.setenv("PYTHONWARNINGS", ",".join(pytestconfig.getini("filterwarnings")))
        patch.chdir(tmp_path_factory.mktemp("working-folder"))
        yield


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny-gpt2")
    make_tiny_gpt2(folder)
    return folder


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    kaggle_rows(700).to_csv(folder / "wine.csv")
    Corpora(folder).add("wine", [folder / "wine.csv"], WINE)
    return Corpora(folder).load("wine")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, tiny_base, corpus):
    folder = tmp_path_factory.mktemp("tiny-model")
    recipe = Recipe("wine", WINE, Schedule(passes=6), str(tiny_base), synthetic=300)
    return train(corpus, recipe, ModelStore(folder), folder / "runs", lambda *_: None)


@pytest.fixture(scope="session")
def tiny_writer(tiny_model):
    return Writer(tiny_model)


@pytest.fixture(scope="session")
def tiny_reviews(tiny_writer):
    requests = spread_of_requests(tiny_writer.model.lexicon, 240, seed=9)
    return [future.result() for future in tiny_writer.pour(requests)]


@pytest.fixture(scope="session")
def house():
    return ModelFolder(HOUSE)


@pytest.fixture
def home(tmp_path, tiny_model, monkeypatch):
    """SOMMELIER_HOME, with the tiny model active."""
    monkeypatch.setenv("SOMMELIER_HOME", str(make_home(tmp_path / "home", tiny_model)))
    return tmp_path / "home"
