"""The kernel's blocks, against the same weights run through torch."""

import json
from dataclasses import replace

import pytest
import torch
from safetensors.torch import save_file

from generation.engines.gpt2 import linear
from generation.engines.gpt2.block import Positions
from generation.engines.gpt2.decoder import Decoder
from generation.engines.gpt2.int8 import targets
from generation.engines.gpt2.int8.compiled import Kernel
from generation.engines.gpt2.shortlist import OutputLayer
from generation.engines.gpt2.weights import Weights

HOST, CPU = targets.host_target(), torch.device("cpu")
pytestmark = pytest.mark.skipif(not HOST, reason="no kernel for this processor")


def random_gpt2(folder, heads, width, layers=2, seed=0):
    torch.manual_seed(seed)
    tensors = {"wte.weight": torch.randn(2000, width), "wpe.weight": torch.randn(40, width)}
    sizes = {"attn.c_attn": (1, 3), "attn.c_proj": (1, 1), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    for norm in ["ln_f", *(f"h.{n}.ln_{which}" for n in range(layers) for which in (1, 2))]:
        tensors |= {
            f"{norm}.weight": torch.rand(width) + 0.5,
            f"{norm}.bias": torch.randn(width) / 4,
        }
    for n in range(layers):
        for name, (inputs, outputs) in sizes.items():
            weight = torch.randn(inputs * width, outputs * width) / (inputs * width) ** 0.5
            tensors[f"h.{n}.{name}.weight"] = weight
            tensors[f"h.{n}.{name}.bias"] = torch.randn(outputs * width) / 4
    save_file(tensors, folder / "model.safetensors")
    config = {"n_head": heads, "n_embd": width, "n_layer": layers, "layer_norm_epsilon": 1e-5}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


@pytest.fixture(scope="module", params=["this CPU's panels", "AVX-512's panels"])
def decoders(request, tmp_path_factory):
    """In int8 and in float32. Panels of 64 do not divide the second's width, so it is padded."""
    is_wide = request.param.startswith("AVX")
    folder = random_gpt2(tmp_path_factory.mktemp("gpt2"), *((2, 48) if is_wide else (3, 192)))
    with pytest.MonkeyPatch.context() as patch:
        if is_wide:
            kernel = Kernel(replace(HOST, vectors=64 // HOST.lanes, rows=3))
            patch.setattr(linear, "int8_kernel", lambda: kernel)
        low, exact = (Decoder(Weights(folder, None, CPU, low)) for low in (True, False))
    assert low._stack and not exact._stack
    return low, exact


def assert_near(got, exact):
    assert ((got - exact).norm(dim=-1) <= 0.05 * exact.norm(dim=-1)).all()


def tokens(*shape):
    return torch.randint(2000, shape, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize("shape", [(1, 1), (3, 17), (2, 40)])
def test_whole_texts_are_read_as_torch_reads_them(decoders, shape):
    for got, exact in zip(*(decoder.read(tokens(*shape)) for decoder in decoders), strict=True):
        assert_near(got, exact)


def test_a_traced_step_gives_torchs_cache_and_gradients(decoders):
    def step(decoder):
        torch.manual_seed(1)
        cache = torch.randn_like(decoder.new_cache(2, 5, 30))[:, :, :3, :, :20]
        at = Positions(torch.tensor([[19], [1], [16]]), 20, decoder.heads)
        top, traces = decoder.trace(decoder.place(decoder.embed(tokens(3, 1)), at), cache, at)
        for_input, gradients = decoder.backward(torch.randn_like(top), traces, at, to_input=True)
        products = [(g.by_position * g.by_feature).transpose(0, 1).flatten(1) for g in gradients]
        return top, cache, for_input, *products

    for got, exact in zip(*map(step, decoders), strict=True):
        assert_near(got, exact)


def test_neither_other_rows_nor_threads_change_a_row(decoders):
    texts, threads = tokens(7, 6), torch.get_num_threads()
    alone = decoders[0].read(texts[5:6])[-1]
    torch.set_num_threads(3)
    try:
        assert torch.equal(decoders[0].read(texts)[-1][5:6], alone)
    finally:
        torch.set_num_threads(threads)


@pytest.mark.parametrize(
    ("position", "rows", "first"), [(8, 1, 0), (-1, 1, 0), (0, 2, 0), (0, 1, 1), (0, 1, -1)]
)
def test_what_does_not_fit_the_cache_never_reaches_the_kernel(decoders, position, rows, first):
    decoder = decoders[0]
    at = Positions(torch.tensor([[position]]), 8, decoder.heads)
    with pytest.raises(ValueError, match="does not fit"):
        decoder.run(decoder.embed(tokens(1, 1)), decoder.new_cache(2, rows, 8), at, first)


@pytest.mark.parametrize("size", [5, 41, 700, 1999])
def test_the_shortlist_is_the_likeliest_tokens(decoders, size):
    decoder, vocabulary = decoders[1], torch.arange(1, 1 + size)
    top = decoder.embed(tokens(6, 1))
    logits = decoder.final_norm(top)[:, 0] @ decoder.embeddings[vocabulary].T
    listed = OutputLayer(decoder, vocabulary, 40).shortlist(top, None, None).tokens
    assert torch.equal(listed, vocabulary[logits.topk(min(40, size)).indices])
