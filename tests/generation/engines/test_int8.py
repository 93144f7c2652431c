"""The int8 kernel, against float32."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from generation.engines.gpt2 import linear
from generation.engines.gpt2.int8 import blocks, product, targets
from generation.engines.gpt2.int8.compiled import machine_for, optimised
from generation.engines.gpt2.linear import Dense, Int8, frozen_linear, int8_kernel, kernel_name

pytestmark = pytest.mark.skipif(not targets.host_target(), reason="no kernel for this processor")


def random(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


@given(rows=st.integers(0, 70), sixteens=st.integers(1, 9), outputs=st.integers(1, 150))
def test_any_shape_gives_the_product_within_its_rounding(rows, sixteens, outputs):
    weight, bias, x = random(outputs, 16 * sixteens), random(outputs), random(rows, 16 * sixteens)
    layer = frozen_linear(weight, bias, low_precision=True)
    assert isinstance(layer, Int8)
    torch.testing.assert_close(layer(x), x @ weight.T + bias, rtol=0, atol=0.4 * sixteens**0.5)


def test_the_largest_inputs_do_not_overflow_and_zeros_give_the_bias():
    layer = frozen_linear(torch.ones(16, 6400), torch.full([16], 3.0), low_precision=True)
    x = torch.tensor([[1.0], [-1.0], [0.0]]).expand(3, 6400)
    assert layer(x)[:, 0].tolist() == pytest.approx([6403, -6397, 3], rel=1e-4)


@given(st.lists(st.integers(-9, 9), min_size=16, max_size=16), st.integers(0, 2**16 - 1))
def test_no_pattern_of_weights_and_full_inputs_overflows(weights, bits):
    weight = torch.tensor([weights]).float()
    x = torch.tensor([[1.0] * 16, [float(bits >> n & 1) for n in range(16)]])
    layer = frozen_linear(weight, torch.zeros(1), low_precision=True)
    torch.testing.assert_close(layer(x), x @ weight.T, rtol=0, atol=5)


def test_neither_other_rows_nor_threads_change_a_row():
    layer, x = frozen_linear(random(200, 64), random(200), low_precision=True), random(37, 64)
    x[1], x[2] = 1e6, torch.nan
    alone, threads = layer(x[5:6]), torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert torch.equal(layer(x)[5:6], alone)
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize("x", [torch.ones(2, 48), torch.ones(2, 64).half()])
def test_an_input_that_does_not_fit_never_reaches_the_kernel(x):
    with pytest.raises(ValueError, match="float32 rows of 64"):
        frozen_linear(random(8, 64), random(8), low_precision=True)(x)


@pytest.mark.parametrize(
    ("target", "triple", "instruction"),
    [
        (targets.AVX2, "x86_64-linux-gnu", "vpmaddubsw"),
        (targets.AVX_VNNI, "x86_64-linux-gnu", "{vex}\tvpdpbusd"),
        (targets.AVX512_VNNI, "x86_64-linux-gnu", "vpdpbusd"),
        (targets.ARM_DOT, "aarch64-linux-gnu", "sdot"),
        (targets.ARM_DOT, "arm64-apple-darwin", "sdot"),
    ],
)
def test_every_target_compiles_to_its_own_instruction(target, triple, instruction):
    machine = machine_for(target, triple)
    assert instruction in machine.emit_assembly(optimised(product.build(target), machine))
    assert "GOMP_barrier" in machine.emit_assembly(
        optimised(blocks.build(target, blocks.Shape(2, 24, 1e-5)), machine)
    )


def test_a_kernel_that_fails_its_trial_gives_way_to_float32_and_says_so(monkeypatch, caplog):
    assert kernel_name(torch.device("cpu"), True) == f"int8 with {targets.host_target().name}"
    monkeypatch.setattr(Int8, "__call__", lambda _, x: torch.zeros(len(x), 7))
    monkeypatch.setattr(linear, "int8_kernel", int8_kernel.__wrapped__)
    assert isinstance(frozen_linear(random(8, 64), random(8), low_precision=True), Dense)
    assert kernel_name(torch.device("cpu"), True) == "float32"
    assert "wrong answer" in caplog.text
