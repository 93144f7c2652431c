"""Other ways to run the same weights, unsteered. Each is used only if it is installed."""

import json
import shutil
import subprocess
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path

import torch
from transformers import AutoTokenizer, GPT2LMHeadModel

from benchmarks.timing import timed

TOKENS = 50
TOP_K = 10

type Prompts = Sequence[Sequence[int]]
type Contender = Callable[[Prompts], float]


def peers(model: GPT2LMHeadModel, base: Path, scratch: Path) -> dict[str, Contender]:
    found = {"transformers.generate, float32": _transformers(model)}
    if model.device.type == "cpu" and find_spec("ctranslate2"):
        found["CTranslate2, int8"] = _ctranslate2(model, base, scratch)
    if model.device.type == "cpu" and find_spec("gguf") and shutil.which("llama-batched-bench"):
        found["llama.cpp, Q8_0"] = _llama_cpp(model, scratch / "model.gguf")
    return found


def _transformers(model: GPT2LMHeadModel) -> Contender:
    generate: Callable[..., torch.Tensor] = model.generate

    def run(prompts: Prompts) -> None:
        longest = max(map(len, prompts))
        padded = [[-1] * (longest - len(prompt)) + list(prompt) for prompt in prompts]
        tokens = torch.tensor(padded, device=model.device)
        generate(
            tokens.clamp(min=0),
            attention_mask=tokens >= 0,
            do_sample=True,
            top_k=TOP_K,
            min_new_tokens=TOKENS,
            max_new_tokens=TOKENS,
            pad_token_id=0,
        ).tolist()

    return timed(run)


def _ctranslate2(model: GPT2LMHeadModel, base: Path, scratch: Path) -> Contender:
    import ctranslate2

    tokenizer = AutoTokenizer.from_pretrained(base)
    tokenizer.save_pretrained(scratch / "merged")
    model.save_pretrained(scratch / "merged")
    converter = ctranslate2.converters.TransformersConverter(str(scratch / "merged"))
    folder = converter.convert(str(scratch / "converted"), quantization="int8")
    generator = ctranslate2.Generator(folder, intra_threads=torch.get_num_threads())

    def run(prompts: Prompts) -> None:
        pieces = [tokenizer.convert_ids_to_tokens(list(prompt)) for prompt in prompts]
        limits = {"min_length": TOKENS, "max_length": TOKENS, "sampling_topk": TOP_K}
        generator.generate_batch(pieces, include_prompt_in_result=False, **limits)

    return timed(run)


def _llama_cpp(model: GPT2LMHeadModel, file: Path) -> Contender:
    """Its own benchmark's time for prompt and text. That draws no tokens, which favours it.

    Build it for this processor. A generic build, such as conda-forge's, may lack even AVX2.
    """
    _write_gguf(model, file)

    def run(prompts: Prompts) -> float:
        threads, length = torch.get_num_threads(), sum(map(len, prompts)) // len(prompts)
        sizes = (
            f"-c 4096 -npp {length} -ntg {TOKENS} -npl {len(prompts)} -t {threads} -tb {threads}"
        )
        command = ["llama-batched-bench", "-m", str(file), "--output-format", "jsonl"]
        done = subprocess.run(
            [*command, *sizes.split()], capture_output=True, check=True, text=True
        )
        result = next(line for line in done.stdout.splitlines() if line.startswith("{"))
        return float(json.loads(result)["t"])

    return run


def _write_gguf(model: GPT2LMHeadModel, file: Path) -> None:
    import gguf

    config, writer = model.config, gguf.GGUFWriter(file, "gpt2")
    writer.add_block_count(config.n_layer)
    writer.add_context_length(config.n_positions)
    writer.add_embedding_length(config.n_embd)
    writer.add_feed_forward_length(4 * config.n_embd)
    writer.add_head_count(config.n_head)
    writer.add_layer_norm_eps(config.layer_norm_epsilon)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    names, q8 = (
        gguf.get_tensor_name_map(gguf.MODEL_ARCH.GPT2, config.n_layer),
        gguf.GGMLQuantizationType.Q8_0,
    )
    for name, tensor in model.named_parameters():
        theirs, weight = names.get_name(name, (".weight", ".bias")), tensor.detach()
        if weight.dim() == 1 or "wpe" in name:
            writer.add_tensor(theirs, weight.numpy())
        else:
            by_output = weight if "wte" in name else weight.T.contiguous()
            writer.add_tensor(theirs, gguf.quantize(by_output.numpy(), q8), raw_dtype=q8)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
