"""Moves the adapter toward liked reviews by KTO (Ethayarajh et al. 2024), which needs no pairs.

The winner of a duel is drawn together with its loser, and the two are judged against each other.
"""

import random
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from training.core.examples import Example, batched_by_length
from training.core.network import Network
from training.core.progress import Progress

BETA = 0.1
_STEPS = 24
_OF_EACH = 6
_LEARNING_RATE = 1.5e-4
_STEPS_BETWEEN_CHECKS = 4
_MOST_DRIFT = 0.015


@torch.no_grad()
def log_probs(network: Network, examples: Sequence[Example], vocabulary: Tensor) -> Tensor:
    """[examples], in the order given."""
    found: dict[int, Tensor] = {}
    for batch in batched_by_length(examples, 16):
        found |= dict(zip(map(id, batch), network.log_probs(batch, vocabulary), strict=True))
    return torch.stack([found[id(example)] for example in examples])


def kto(
    network: Network,
    examples: Sequence[Example],
    liked: Sequence[bool],
    weights: Sequence[float],
    anchors: Sequence[Example],
    vocabulary: Tensor,
    progress: Progress,
    rivals: Mapping[int, int],
) -> int:
    """Stops before the loss on `anchors` drifts, as the text soon falls apart after that.
    Returns the steps that it kept."""
    rng = random.Random(0)
    sides = [
        [w * (is_liked == side) for w, is_liked in zip(weights, liked, strict=True)]
        for side in (True, False)
    ]
    draws = [
        [n for side in sides for n in rng.choices(range(len(examples)), side, k=_OF_EACH)]
        for _ in range(_STEPS)
    ]
    for draw in draws:
        draw[_OF_EACH:] = map(rivals.get, draw[:_OF_EACH], draw[_OF_EACH:], strict=True)
    drawn = sorted({n for draw in draws for n in draw})
    progress("Learning from the votes", 0.0, "")
    reference = dict(
        zip(drawn, log_probs(network, [examples[n] for n in drawn], vocabulary), strict=True)
    )
    least = log_probs(network, anchors, vocabulary).sum() * (1 + _MOST_DRIFT)

    parameters = list(network.trainable.values())
    optimizer = torch.optim.AdamW(parameters, _LEARNING_RATE, weight_decay=0)
    signs = torch.tensor([1.0, -1.0], device=network.device).repeat_interleave(_OF_EACH)
    kept, kept_weights = 0, [weight.detach().clone() for weight in parameters]
    for step, draw in enumerate(draws, start=1):
        now = network.log_probs([examples[n] for n in draw], vocabulary)
        rewards = now - torch.stack([reference[n] for n in draw])  # [liked, then not]
        # Against the batch's mean, even when negative, or it pays to make all text less likely.
        is_duel = torch.tensor([n in rivals for n in draw[:_OF_EACH]] * 2, device=network.device)
        baseline = torch.where(is_duel, (rewards + rewards.roll(_OF_EACH)) / 2, rewards.mean())
        loss = 1 - torch.sigmoid(BETA * signs * (rewards - baseline.detach()))
        torch.autograd.backward(loss.mean())
        torch.nn.utils.clip_grad_norm_(parameters, 1.0, error_if_nonfinite=True)
        optimizer.step()
        optimizer.zero_grad()
        progress("Learning from the votes", step / _STEPS, "")
        if step % _STEPS_BETWEEN_CHECKS == 0:
            if log_probs(network, anchors, vocabulary).sum() < least:
                break
            kept, kept_weights = step, [weight.detach().clone() for weight in parameters]
    for weight, good in zip(parameters, kept_weights, strict=True):
        weight.data.copy_(good)
    progress("Learning from the votes", 1.0, "")
    return kept
