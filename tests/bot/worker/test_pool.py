"""The thread that runs models, without the server around it."""

import gc
import logging
import shutil
import threading
import weakref

import pytest
import torch

from bot.worker import pool as pool_module
from bot.worker.pool import WriterPool
from generation.artifacts.folder import HOUSE, ModelFolder, ModelStore
from generation.engines.gpt2.batch import Batch
from generation.engines.gpt2.model import Gpt2
from generation.errors import SommelierError
from generation.options import Options
from generation.request.parsing.parser import Parser
from generation.request.tasks import ReviewRequest
from generation.writer.writer import Writer

MARKOV = ReviewRequest(engine="markov")


@pytest.fixture
def pool(tiny_model, tmp_path):
    for version in ("old", "new"):
        shutil.copytree(tiny_model.path, tmp_path / version)
    return WriterPool(ModelStore(tmp_path), Options())


def test_each_request_gets_its_own_version_and_a_bad_one_fails_alone(pool):
    old, missing, new = (pool.submit(version, MARKOV) for version in ("old", "gone", "new"))
    assert (old.result(60).model, new.result(60).model) == ("old", "new")
    assert isinstance(missing.exception(60), SommelierError)
    assert pool.taken == {"old": 1, "new": 1}


def test_the_log_names_the_device_and_the_kernel_once(pool, caplog):
    with caplog.at_level(logging.INFO):
        for request in (ReviewRequest(), ReviewRequest(), MARKOV):
            pool.submit("old", request).result(60)
    assert pool.runtime.startswith("GPT-2 runs on ") and caplog.text.count(pool.runtime) == 1


def test_a_model_replaced_during_a_pour_finishes_it_and_leaves_memory(pool, monkeypatch):
    loaded, load = weakref.WeakSet(), Gpt2.__init__
    monkeypatch.setattr(Gpt2, "__init__", lambda self, *a: (loaded.add(self), load(self, *a))[1])
    pours = [pool.submit(version, ReviewRequest(seed=1)) for version in ("old", "new")]
    assert [future.result(60).model for future in pours] == ["old", "new"]
    pool.submit("missing", ReviewRequest()).exception(60)  # by now the last step is over
    assert [gpt2.folder.version for gpt2 in loaded] == ["new"]


def test_markov_and_facts_do_not_wait_while_gpt2_loads(pool, monkeypatch):
    loading, go_on, load = threading.Event(), threading.Event(), Gpt2.__init__
    monkeypatch.setattr(Gpt2, "__init__", lambda *a: (loading.set(), go_on.wait(60), load(*a))[2])
    slow = pool.submit("old", ReviewRequest())
    assert loading.wait(60)
    fact = Parser(ModelFolder(HOUSE).lexicon).parse("what is barolo?")
    quick = [pool.submit("old", request).result(30).engine for request in (MARKOV, fact)]
    assert quick == ["markov", "facts"] and not slow.done()
    go_on.set()
    assert slow.result(60).engine == "gpt2"


def test_why_gpt2_does_not_load_is_told_on_its_own(pool, monkeypatch):
    def refuse(*_):
        raise OSError("No room. None at all.")

    monkeypatch.setattr(Gpt2, "__init__", refuse)
    assert pool.submit("old", ReviewRequest()).result(60).engine == "markov"
    assert pool.gpt2_failure == "No room. None at all."


def test_a_writer_that_is_let_go_leaves_memory_without_a_collection(tiny_model):
    gc.disable()
    try:
        writer = Writer(tiny_model)
        assert all(future.result().text for future in writer.pour([ReviewRequest(), MARKOV]))
        parts = weakref.WeakSet([writer._loaded.gpt2, writer._loaded.chain])
        del writer
        assert not parts
    finally:
        gc.enable()


def test_a_stuck_step_shows_and_a_fatal_gpu_error_ends_the_process(pool, monkeypatch):
    stepping, go_on, exited, statuses = *(threading.Event() for _ in range(3)), []

    def step(_):
        stepping.set()
        go_on.wait(60)
        raise torch.AcceleratorError("CUDA error: unspecified launch failure")

    monkeypatch.setattr(Batch, "step", step)
    monkeypatch.setattr(pool_module.os, "_exit", lambda n: (statuses.append(n), exited.set()))
    assert pool.stalled_seconds == 0
    future = pool.submit("old", ReviewRequest())
    assert stepping.wait(60) and pool.stalled_seconds > 0
    go_on.set()
    assert exited.wait(60) and statuses == [1]
    assert not future.done(), "the bot is to ask the next worker, not to post a failure"
