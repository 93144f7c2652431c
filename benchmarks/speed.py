"""Steered text on the fast path, against the published PPLM loop and unsteered transformers.

    python -m benchmarks.speed

All run the house model's weights, on the same prompts, with the same threads, for 50 tokens.
"""

import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Annotated

import torch
import typer
from torch import Tensor

from bot.cli.shared import print_rows
from generation.folder import ADAPTER, HOUSE, ModelFolder
from generation.gpt2 import reference
from generation.gpt2.attribute import Heads
from generation.gpt2.base import best_device, fetch_base
from generation.gpt2.batch import Batch, Row
from generation.gpt2.engine import Gpt2Engine
from generation.options import PUBLISHED_SENTIMENT, Options
from generation.request import make_brief
from generation.writer import Writer
from training.network import Network
from training.samples import spread_of_requests

TOKENS = 50
TOP_K = 10


def sample(log_probs: Tensor) -> int:
    likeliest, tokens = log_probs.topk(TOP_K)
    return int(tokens[likeliest.exp().multinomial(1)])


def run_fast_path(batch: Batch, prompt: list[int], score: int) -> None:
    row = Row(list(prompt), score)
    batch.add([row])
    for _ in range(TOKENS):
        choices = batch.step()
        row.tokens.append(int(choices.tokens[0, sample(choices.log_probs[0])]))
    batch.remove(row)


def median_seconds(work: Callable[..., object], cases: Sequence[Sequence[object]]) -> float:
    times = []
    for case in cases:
        started = time.perf_counter()
        work(*case)
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main(
    runs: Annotated[int, typer.Option(min=1)] = 9,
    reference_runs: Annotated[int, typer.Option(min=1, help="Each takes minutes.")] = 1,
) -> None:
    model = ModelFolder(HOUSE)
    requests = spread_of_requests(model.lexicon, max(64, runs, reference_runs), seed=3)
    briefs = [make_brief(request, model.lexicon) for request in requests]
    engine = Gpt2Engine(model, Options())
    cases = [(engine.prompt(brief), brief.score) for brief in briefs]
    stock = Network(fetch_base(model.manifest.base), model.path / ADAPTER).merged()
    heads = Heads.load(model.path, best_device())

    def run_reference(prompt: list[int], score: int) -> None:
        tokens = reference.generate(stock, heads, prompt, sample, PUBLISHED_SENTIMENT, score)
        list(islice(tokens, TOKENS))

    def run_transformers(prompt: list[int], _: int) -> None:
        tokens = torch.tensor([prompt], device=best_device())
        generate: Callable[..., object] = stock.generate
        limits = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS, "pad_token_id": prompt[0]}
        generate(tokens, attention_mask=tokens >= 0, do_sample=True, top_k=TOP_K, **limits)

    unsteered = Gpt2Engine(model, Options(steering=None)).batch
    seconds = {
        "published PPLM loop": median_seconds(run_reference, cases[:reference_runs]),
        "transformers.generate, unsteered": median_seconds(run_transformers, cases[:runs]),
        "fast path, steered": median_seconds(partial(run_fast_path, engine.batch), cases[:runs]),
        "fast path, unsteered": median_seconds(partial(run_fast_path, unsteered), cases[:runs]),
    }
    writer = Writer(model)
    writer.load("gpt2")
    alone = [next(writer.pour([request])).result() for request in requests[:runs]]
    seconds["default pour, per 50 returned tokens"] = TOKENS * statistics.median(
        review.seconds / review.tokens for review in alone
    )
    started = time.perf_counter()
    returned = sum(future.result().tokens for future in writer.pour(requests))
    seconds["the same, 64 waiting"] = TOKENS * (time.perf_counter() - started) / returned

    slowest, stock_speed = list(seconds.values())[:2]
    capability = torch.backends.cpu.get_cpu_capability()
    print(f"{best_device()}, {capability}, {torch.get_num_threads()} threads, {torch.__version__}")
    print_rows(
        [
            {"work": work, "seconds": s, "× PPLM": slowest / s, "× transformers": stock_speed / s}
            for work, s in seconds.items()
        ],
        as_json=False,
    )
    print(f"A default pour alone: {statistics.median(review.seconds for review in alone):.2f} s")


if __name__ == "__main__":
    typer.run(main)
