"""Packed weights that are kept between runs."""

import json
import os

import pytest
import torch
from safetensors.torch import save_file

from generation.engines.gpt2 import linear
from generation.engines.gpt2.int8 import disk_cache, targets
from generation.engines.gpt2.int8.disk_cache import cached
from generation.engines.gpt2.weights import Weights
from tests.generation.engines.test_int8_blocks import CPU, random_gpt2

LAYER = "h.0.mlp.c_fc"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_cache, "folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def keep(key, value):
    """What comes back when this value would be made."""
    content = cached(key, lambda: torch.full([100], value, dtype=torch.uint8))
    assert len(content) == 100 and len(content.unique()) == 1
    return int(content[0])


def test_each_key_is_made_once():
    assert [keep("a", 1), keep("b", 2), keep("a", 3), keep("b", 4)] == [1, 2, 1, 2]


@pytest.mark.parametrize(
    "damage",
    [
        lambda _: b"",
        lambda data: data[:3],
        lambda data: data[:-1],
        lambda data: b"\7" + data[1:],
        lambda data: bytes(len(data)),
    ],
)
def test_a_damaged_file_is_made_again(folder, damage):
    keep("a", 1)
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert [keep("a", 2), keep("a", 3)] == [2, 2]


def test_a_file_under_anothers_name_is_not_believed(folder):
    keep("a", 1), keep("b", 2)
    first, second = folder.iterdir()
    both = first.read_bytes(), second.read_bytes()
    second.write_bytes(both[0]), first.write_bytes(both[1])
    assert [keep("a", 3), keep("b", 4)] == [3, 4]


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.touch()
    assert [keep("a", 1), keep("a", 2)] == [1, 2]


def test_what_has_gone_unused_the_longest_makes_room(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "MOST_BYTES", 250)
    keep("a", 1), keep("b", 2)
    for file in folder.iterdir():
        os.utime(file, (0, 0))
    keep("a", 0), keep("c", 3)
    assert len(list(folder.iterdir())) == 2
    assert [keep("a", 0), keep("c", 0), keep("b", 0)] == [1, 3, 0]


@pytest.mark.skipif(not targets.host_target(), reason="no kernel for this processor")
def test_weights_are_packed_again_only_when_the_base_or_the_adapter_changes(tmp_path, monkeypatch):
    x, packed, pack = torch.ones(1, 256), [], linear.pack
    linear.int8_kernel()
    monkeypatch.setattr(linear, "pack", lambda *args: packed.append(args) or pack(*args))

    def adapt(value, alpha):
        lora = {"A": torch.full([1, 256], value), "B": torch.ones(1024, 1)}
        named = {f"{LAYER}.lora_{part}.weight": weight for part, weight in lora.items()}
        save_file(named, tmp_path / "adapter_model.safetensors")
        (tmp_path / "adapter_config.json").write_text(json.dumps({"lora_alpha": alpha, "r": 1}))

    def assert_packed_once(adapter):
        packed.clear()
        cold, warm, exact = (
            Weights(tmp_path, adapter, CPU, low).linear(LAYER)(x) for low in (True, True, False)
        )
        assert len(packed) == 1 and torch.equal(cold, warm)
        torch.testing.assert_close(warm, exact, atol=0.2, rtol=0)

    for seed in (0, 1):
        random_gpt2(tmp_path, 4, 256, layers=1, seed=seed)
        assert_packed_once(None)
    for value, alpha in [(0.01, 1), (0.02, 1), (0.02, 2)]:
        adapt(value, alpha)
        assert_packed_once(tmp_path)
