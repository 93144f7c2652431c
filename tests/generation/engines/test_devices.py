"""Choosing a device, and what happens when it fails. The GPU and its errors are injected."""

import pytest
import torch

from generation.engines import devices
from generation.engines.gpt2 import model
from generation.engines.gpt2.batch import Batch
from generation.engines.gpt2.shrinking import ShrinkingEngine
from generation.engines.loaded import LoadedModel
from generation.errors import DeviceLost, SommelierError
from generation.options import DEVICE_VARIABLE, Options, Shortcuts, Steering
from generation.request.tasks import ReviewRequest
from generation.writer.writer import Writer
from training.core.network import Network

TOO_OLD = torch.AcceleratorError("CUDA error: no kernel image is available\nFor debugging…")
FULL = torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20 MiB")
FATAL = torch.AcceleratorError("CUDA error: an illegal memory access was encountered")
EXACT = Options(drafts=2, steering=Steering(step=1.0), shortcuts=Shortcuts(low_precision=False))


def raising(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.fixture
def gpu(monkeypatch):
    """Puts in a GPU whose trial raises an error, or none."""

    def install(error=None, cuda=True, mps=False):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(devices, "exercise", raising(error) if error else lambda *_: None)
        devices.fall_back.cache_clear()

    return install


def pour(writer, count=1):
    return [f.result() for f in writer.pour(ReviewRequest(seed=n) for n in range(count))]


@pytest.mark.parametrize(
    ("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_the_best_device_is_chosen(gpu, cuda, mps, chosen):
    gpu(cuda=cuda, mps=mps)
    assert devices.best_device().type == chosen


@pytest.mark.parametrize("name", ["cpu", "mps", "cuda:1"])
def test_a_named_device_is_used(gpu, monkeypatch, name):
    gpu()
    monkeypatch.setenv(DEVICE_VARIABLE, name)
    assert devices.best_device() == torch.device(name)


def test_a_named_device_that_is_not_there_is_an_error(tiny_model, monkeypatch):
    monkeypatch.setenv(DEVICE_VARIABLE, "cuda:63")
    with pytest.raises(SommelierError, match=r"worker\.device is cuda:63, which cannot be used"):
        pour(Writer(tiny_model))


@pytest.mark.parametrize(("error", "why"), [(TOO_OLD, "no kernel image"), (FULL, "out of memory")])
def test_a_card_that_fails_its_trial_gives_gpt2_on_the_cpu(
    gpu, tiny_model, tiny_base, caplog, error, why
):
    gpu(error)
    writer = Writer(tiny_model)
    assert pour(writer)[0].engine == "gpt2"
    assert writer.runtime.startswith("GPT-2 runs on cpu") and why in writer.runtime
    assert Network(tiny_base).device.type == "cpu"
    assert caplog.text.count(why) == 1


def test_a_card_that_fills_up_while_loading_gives_gpt2_on_the_cpu(gpu, tiny_model, monkeypatch):
    gpu()
    weights = model.Weights
    monkeypatch.setattr(
        model, "Weights", lambda *a: raising(FULL)() if a[2].type == "cuda" else weights(*a)
    )
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _: (9, 0))
    writer = Writer(tiny_model)
    assert pour(writer)[0].engine == "gpt2"
    assert "on cpu" in writer.runtime and "run out of memory" in writer.runtime


def test_running_out_of_memory_shrinks_the_batch_and_loses_nothing(tiny_model, monkeypatch, caplog):
    expected, step = [review.text for review in pour(Writer(tiny_model, EXACT), 6)], Batch.step

    def within_four_rows(batch):
        return raising(FULL)() if batch._capacity - batch.room > 4 else step(batch)

    monkeypatch.setattr(Batch, "step", within_four_rows)
    assert [review.text for review in pour(Writer(tiny_model, EXACT), 6)] == expected
    assert "now writes 4 drafts at once" in caplog.text


def test_with_no_room_for_one_request_it_moves_to_the_cpu_or_says_so(tiny_model, monkeypatch):
    loaded = LoadedModel(tiny_model, Options(rows=4))
    engine = ShrinkingEngine(loaded)
    loaded.gpt2.device = torch.device("cuda")
    engine._shrink()
    assert loaded.gpt2.device.type == "cpu" and "run out of memory" in loaded.runtime

    monkeypatch.setattr(Batch, "step", raising(FULL))
    with pytest.raises(SommelierError, match="run out of memory"):
        pour(Writer(tiny_model, Options(rows=4)))


@pytest.mark.parametrize(("owner", "name"), [(Batch, "step"), (Batch, "add"), (model, "Weights")])
def test_a_fatal_error_is_never_covered_up_by_markov(tiny_model, monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, raising(FATAL))
    with pytest.raises(DeviceLost, match="illegal memory access"):
        pour(Writer(tiny_model))
