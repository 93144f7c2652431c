"""PPLM's gradient steps on the steered layers' keys and values, for one token."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from generation.engines.gpt2 import pplm
from generation.engines.gpt2.block import Positions
from generation.engines.gpt2.decoder import Decoder
from generation.engines.gpt2.kv_cache import KvCache
from generation.engines.gpt2.shortlist import Shortlist
from generation.engines.gpt2.texts import Texts
from generation.options import Shortcuts, Steering

_TOKENS_BEFORE_PUSHING = 6
_TOKENS_BEFORE_FULL_BAG = 50


class Step(NamedTuple):
    """What stays the same over one token's gradient steps."""

    texts: Texts
    below: Tensor
    """The input of the first steered layer."""
    at: Positions
    past: Tensor
    shortlist: Shortlist
    plain: Tensor
    """The unsteered log-probabilities."""


class Steerer:
    def __init__(
        self,
        decoder: Decoder,
        cache: KvCache,
        token_scores: Tensor,
        steering: Steering,
        shortcuts: Shortcuts,
    ) -> None:
        self._decoder, self._cache, self._token_scores = decoder, cache, token_scores
        self._steering, self._shortcuts = steering, shortcuts

    def steer(self, step: Step) -> Tensor:
        """The fused log-probabilities."""
        decoder, texts = self._decoder, step.texts
        goal = pplm.Goal(texts.goal, step.shortlist.in_bag, texts.attributes.spread)
        for _ in range(self._steering.iterations):
            self._perturb(step, goal)
        top = decoder.run(step.below, step.past, step.at, self._cache.first_steered)
        steered = step.shortlist.log_probs(decoder.final_norm(top))
        return pplm.fuse(steered, step.plain, self._steering)

    def _perturb(self, step: Step, goal: pplm.Goal) -> None:
        decoder, steering, texts = self._decoder, self._steering, step.texts
        top, traces = decoder.trace(step.below, step.past, step.at, self._cache.first_steered)
        hidden = decoder.final_norm(top)
        log_probs = step.shortlist.log_probs(hidden)
        ahead, slopes = self._next_score(log_probs.exp(), step)
        count = (texts.scored + 2)[:, None]
        miss = goal.miss((texts.score_sum + texts.attributes.scores(hidden) + ahead) / count)

        for_scores = slopes(miss / (goal.spread * count))
        for_logits = pplm.loss_gradient(log_probs, step.plain, for_scores, goal, steering)
        for_hidden = for_logits[:, None].bmm(step.shortlist.embeddings)
        _, gradients = decoder.backward(
            decoder.final_norm.backward(for_hidden, top), traces, step.at
        )
        norms = torch.stack([gradient.norm() for gradient in gradients])
        sizes, norms = pplm.step_size(norms, texts.gradient_norms.T, goal, steering)
        texts.gradient_norms.copy_(norms.T)
        if self._shortcuts.ease:
            sizes *= self._urgency(miss, goal, texts.scored + 1)
        sizes = (sizes * texts.strength).view(*sizes.shape, 1, 1, 1)
        for layer, gradient in enumerate(gradients):
            step.past[layer].addcmul_(gradient.by_position, gradient.by_feature * sizes[layer])

    def _urgency(self, miss: Tensor, goal: pplm.Goal, token: Tensor) -> Tensor:
        """Pushing a text that is already on course only makes it gush. Pushing from the start
        gives every text the same first word, and crams requested words into the first phrase."""
        distance = miss.abs().amax(-1) / self._shortcuts.ease
        urgency = distance.minimum(token / _TOKENS_BEFORE_PUSHING)
        if goal.in_bag is not None:
            urgency = torch.where(goal.in_bag.any(-1), token / _TOKENS_BEFORE_FULL_BAG, urgency)
        return urgency.clamp(max=1.0)

    def _next_score(self, probs: Tensor, step: Step) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """Each attribute's score for the token about to be drawn, and a backward pass from those
        [rows, attributes] to the probabilities [rows, tokens]."""
        decoder, attributes = self._decoder, step.texts.attributes
        tokens, embeddings = step.shortlist.tokens, step.shortlist.embeddings
        if self._shortcuts.tabulated:
            table = self._token_scores[attributes.slot[..., None], tokens[:, None]]
            return table.bmm(probs[..., None])[..., 0], lambda up: up[:, None].bmm(table)[:, 0]
        ahead = Positions(step.at.positions + 1, step.at.length + 1, decoder.heads)
        past = self._cache.part(len(probs), ahead.length)[0].clone()
        top, traces = decoder.trace(decoder.place(probs[:, None] @ embeddings, ahead), past, ahead)

        def backward(up: Tensor) -> Tensor:
            for_top = decoder.final_norm.backward(up[:, None].bmm(attributes.weight), top)
            for_input, _ = decoder.backward(for_top, traces, ahead, to_input=True)
            return for_input.bmm(embeddings.mT)[:, 0]

        return attributes.scores(decoder.final_norm(top)), backward
