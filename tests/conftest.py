import gc
import os
import pickle

import pytest
import torch
from hypothesis import settings

from bot.commands import router
from generation.artifacts.folder import HOUSE, ModelFolder, ModelStore
from generation.writer.writer import Writer
from tests.support.cellar import kaggle_rows, make_tiny_gpt2
from tests.support.home import make_home
from tests.support.once import made_once
from tests.support.patience import DEADLINES
from tests.support.running import sabotage
from training.core.loop import Schedule
from training.data.corpus import Corpora
from training.data.presets import WINE
from training.evaluation.samples import spread_of_requests
from training.finetune.train import Recipe, train

gc.set_threshold(50_000)  # as in the command, since each collection looks through all of torch
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

_BE_PATIENT = "import sys, tests.support.patience as p; p.be_patient(sys.orig_argv)"
# Files are handed to workers in this order. The first trains the tiny model, while the next two
# begin without it. The slow ones that follow would otherwise be left running alone at the end.
_FIRST = (
    "test_retraining",
    "test_store",
    "test_house_parts",
    "test_faults",
    "test_votes",
    "test_parts",
)


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(_FIRST)}
    items.sort(key=lambda item: places.get(item.path.stem, len(places)))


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
        for name, seconds in DEADLINES.items():
            patch.setattr(router, name, seconds)
        patch.setenv(
            "PYTHONPATH", sabotage(tmp_path_factory.mktemp("site"), _BE_PATIENT)["PYTHONPATH"]
        )
        patch.chdir(tmp_path_factory.mktemp("working-folder"))
        yield


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    return made_once(tmp_path_factory, "tiny-gpt2", make_tiny_gpt2)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    kaggle_rows(700).to_csv(folder / "wine.csv")
    Corpora(folder).add("wine", [folder / "wine.csv"], WINE)
    return Corpora(folder).load("wine")


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory, tiny_base, corpus):
    def make(folder):
        recipe = Recipe("wine", WINE, Schedule(passes=6), str(tiny_base), synthetic=300)
        train(corpus, recipe, ModelStore(folder), folder / "runs", lambda *_: None)

    return ModelFolder(*made_once(tmp_path_factory, "tiny-model", make).glob("wine-*"))


@pytest.fixture(scope="session")
def tiny_writer(tiny_model):
    return Writer(tiny_model)


@pytest.fixture(scope="session")
def tiny_reviews(tmp_path_factory, tiny_writer):
    def make(folder):
        requests = spread_of_requests(tiny_writer.model.lexicon, 240, seed=9)
        reviews = [future.result() for future in tiny_writer.pour(requests)]
        (folder / "reviews").write_bytes(pickle.dumps(reviews))

    return pickle.loads(
        (made_once(tmp_path_factory, "tiny-reviews", make) / "reviews").read_bytes()
    )


@pytest.fixture(scope="session")
def house():
    return ModelFolder(HOUSE)


@pytest.fixture
def home(tmp_path, tiny_model, monkeypatch):
    """SOMMELIER_HOME, with the tiny model active."""
    monkeypatch.setenv("SOMMELIER_HOME", str(make_home(tmp_path / "home", tiny_model)))
    return tmp_path / "home"
