"""GPT-2's speed against the published PPLM loop and unsteered peers: 50 tokens, the same weights,
prompts, threads and top-k."""

import statistics
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from benchmarks.peers import TOKENS, TOP_K, Contender, Prompts, peers
from benchmarks.timing import Table, medians, seconds, timed
from generation.artifacts.folder import ADAPTER, ModelFolder
from generation.engines.devices import best_device
from generation.engines.gpt2 import reference
from generation.engines.gpt2.attribute import Heads
from generation.engines.gpt2.base import fetch_base
from generation.engines.gpt2.engine import Gpt2Engine
from generation.engines.gpt2.model import Gpt2
from generation.engines.gpt2.stepper import Stepper
from generation.engines.gpt2.texts import Prompt, advance
from generation.options import PUBLISHED_SENTIMENT, Options
from generation.request.resolved import resolve
from generation.request.tasks import Request
from generation.writer.writer import Writer
from training.core.network import merged
from training.evaluation.samples import spread_of_requests

_GOAL = 95
_CROWD = 64


def decoding(model: ModelFolder, runs: int, reference_runs: int) -> Table:
    requests = spread_of_requests(model.lexicon, max(_CROWD, 16 * runs), seed=5)
    steered, unsteered = (
        Gpt2Engine(Gpt2(model, Options())),
        Gpt2Engine(Gpt2(model, Options(steering=None))),
    )
    resolved_requests = [resolve(request, model.lexicon) for request in requests]
    prompts: Prompts = [
        [steered.gpt2.end, *steered.gpt2.prompt(resolved, 1).tokens]
        for resolved in resolved_requests
    ]
    base = fetch_base(model.manifest.base)
    stock, heads = (
        merged(base, model.path / ADAPTER),
        Heads.load(model.path, best_device()),
    )

    def published(prompt: Sequence[int]) -> None:
        def choose(log_probs: Tensor) -> int:
            return int(_sample(log_probs[None]))

        tokens = reference.generate(stock, heads, prompt, choose, PUBLISHED_SENTIMENT, _GOAL)
        list(islice(tokens, TOKENS))

    writer, alone = Writer(model), iter(requests)
    writer.load("gpt2")
    with tempfile.TemporaryDirectory() as scratch:
        contenders: dict[str, Contender] = peers(stock, base, Path(scratch)) | {
            "Sommelier, unsteered": timed(partial(_decode, unsteered.stepper)),
            "Sommelier, steered": timed(partial(_decode, steered.stepper)),
        }
        pour: dict[str, Contender] = {"A default pour": lambda _: _pour(writer, [next(alone)])}
        one = medians({**contenders, **pour}, ([prompt] for prompt in prompts[:runs]))
        sixteen = medians(contenders, (prompts[16 * n : 16 * n + 16] for n in range(runs // 2 + 1)))
    one[f"A default pour, {_CROWD} waiting"] = _pour(writer, requests[:_CROWD])
    if reference_runs:
        one = medians({"Published PPLM loop": timed(published)}, prompts[:reference_runs]) | one
    weights = sum(w.numel() for w in stock.transformer.h.parameters())
    weights += len(heads.vocabulary) * stock.config.n_embd
    one["Floor: a byte a weight from memory"] = TOKENS * weights / _bytes_a_second()

    slowest = next(iter(one.values()))
    return [
        {
            "50 tokens": name,
            "1 row, s": time,
            "× first": slowest / time,
            "16 rows, s": sixteen.get(name),
        }
        for name, time in one.items()
    ]


def _sample(log_probs: Tensor) -> Tensor:
    likeliest, places = log_probs.topk(TOP_K)
    return places.gather(1, likeliest.exp().multinomial(1))


@torch.inference_mode()
def _decode(stepper: Stepper, prompts: Prompts) -> None:
    ordered = sorted(prompts, key=len)
    texts = stepper.read([Prompt(prompt[1:], _GOAL) for prompt in ordered], 0)
    moving, longest = torch.ones_like(texts.last, dtype=torch.bool), len(ordered[-1])
    stepper.cache.reach(longest + TOKENS)
    for step in range(TOKENS):
        choices = stepper.predict(texts, longest + step)
        advance(texts, choices, choices.tokens.gather(1, _sample(choices.log_probs))[:, 0], moving)
    texts.last.tolist()  # waits for a GPU


def _pour(writer: Writer, requests: Sequence[Request]) -> float:
    """Seconds for 50 returned tokens, with every draft, retry and guard included."""
    tokens: list[int] = []
    spent = seconds(lambda: tokens.extend(f.result().tokens for f in writer.pour(requests)))
    return TOKENS * spent / sum(tokens)


def _bytes_a_second() -> float:
    block = torch.ones(100_000_000, device=best_device())
    return block.nbytes / statistics.median(seconds(lambda: float(block.sum())) for _ in range(9))
