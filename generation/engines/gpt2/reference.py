"""PPLM as published, one token and one text at a time, on a stock transformers model.

It is too slow to serve. Tests and benchmarks compare the fast path against it. It has the
published defaults of a one-token horizon and no window over the past.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import DynamicCache, GPT2LMHeadModel

from generation.engines.gpt2 import pplm
from generation.engines.gpt2.attribute import Aim, Heads
from generation.engines.gpt2.bag import Bags, Word
from generation.options import Steering


def generate(
    model: GPT2LMHeadModel,
    heads: Heads,
    prompt: Sequence[int],
    choose: Callable[[Tensor], int],
    steering: Steering,
    score: float | None = None,
    bag: Sequence[Word] = (),
    others: Sequence[Aim] = (),
) -> Iterator[int]:
    """Yields, without end, the token that `choose` takes from each step's log-probabilities."""
    model.requires_grad_(False)
    embeddings = model.transformer.wte.weight
    tensor = partial(torch.tensor, device=embeddings.device)
    tokens = list(prompt)
    _, past = _forward(model, None, tensor([tokens[:-1]]))
    norm, bags = past.new_zeros(len(past), 1), Bags.of(bag)

    aims = [Aim(heads, torch.nan if score is None else float(score)), *others]
    goals = tensor([[aim.goal for aim in aims]])
    spreads = torch.stack([aim.attribute.spread for aim in aims])[None]

    while True:
        last = tensor([tokens[-1:]])
        states, unsteered_past = _forward(model, None, tensor([tokens]))
        unsteered = model.lm_head(states[:, -1]).log_softmax(-1)
        earlier = states[:, len(prompt) - 1 : -1]
        in_bag = torch.zeros_like(unsteered, dtype=torch.bool)
        in_bag[0, [token for token in bags.next_tokens()[0].tolist() if token >= 0]] = True
        goal = pplm.Goal(goals, in_bag, spreads)

        for _ in range(steering.iterations):
            past.requires_grad_()
            hidden, _ = _forward(model, past, last)
            log_probs = model.lm_head(hidden[:, -1]).log_softmax(-1)
            predicted = torch.zeros_like(goals)
            if score is not None or others:
                expected = (log_probs.exp() @ embeddings)[:, None]
                ahead, _ = _forward(model, unsteered_past, embedded=expected)
                mean = torch.cat([earlier, hidden.detach(), ahead], 1).mean(1)
                predicted = torch.stack([aim.attribute.score(mean) for aim in aims], 1)
            loss = pplm.loss(log_probs, unsteered, predicted, goal, steering)
            (gradient,) = torch.autograd.grad(loss.sum(), past)
            size, norm = pplm.step_size(gradient.flatten(2).norm(dim=2), norm, goal, steering)
            past = past.detach() + gradient * size[..., None, None, None, None]

        hidden, past = _forward(model, past, last)
        steered = model.lm_head(hidden[:, -1]).log_softmax(-1)
        tokens.append(choose(pplm.fuse(steered, unsteered, steering)[0]))
        bags.write(torch.tensor(tokens[-1:]))
        yield tokens[-1]


def _forward(
    model: GPT2LMHeadModel,
    past: Tensor | None,
    tokens: Tensor | None = None,
    embedded: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Hidden states, and the cache as one tensor [layers, 1, 2, heads, length, head width]."""
    cache: Any = DynamicCache()
    for number, layer in enumerate([] if past is None else past):
        cache.update(layer[:, 0], layer[:, 1], number)
    states = model.transformer(
        tokens, cache, inputs_embeds=embedded, use_cache=True
    ).last_hidden_state
    return states, torch.stack([torch.stack([c.keys, c.values], 1) for c in cache.layers])
