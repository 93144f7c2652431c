"""The fast path: the next token's steered distribution, for rows of any prompt, length and goal.

It deals in token numbers only, and leaves choosing to its caller. A step's shapes depend on
nothing but its arguments' shapes. With `NO_SHORTCUTS` it computes what `reference.generate` does.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from generation.engines.gpt2.attribute import MOST_AIMS, Aim, Heads
from generation.engines.gpt2.block import Positions
from generation.engines.gpt2.decoder import Decoder
from generation.engines.gpt2.flaw_head import FlawHead, features
from generation.engines.gpt2.kv_cache import KvCache
from generation.engines.gpt2.pplm import IMPOSSIBLE
from generation.engines.gpt2.shortlist import OutputLayer
from generation.engines.gpt2.slots import Slots
from generation.engines.gpt2.steerer import Steerer, Step
from generation.engines.gpt2.texts import Attributes, Choices, Prompt, Texts
from generation.options import Shortcuts, Steering


class Stepper:
    def __init__(
        self,
        decoder: Decoder,
        heads: Heads,
        end: int,
        starts_word: Tensor,
        steering: Steering | None,
        shortcuts: Shortcuts,
        rows: int,
        flaw_head: FlawHead | None = None,
    ) -> None:
        self.device, self._shortcuts, self._flaw_head = decoder.device, shortcuts, flaw_head
        self._decoder, self._heads, self._starts_word = decoder, heads, starts_word
        depth = len(decoder.blocks)
        self.cache = KvCache(decoder, end, rows, min(shortcuts.layers or depth, depth))
        size = 2 + rows * (MOST_AIMS - 1)  # the score, the flaws, and what each row adds
        self.token_scores = Slots(size, heads.token_scores.shape, self.device)
        self.token_scores.hold(heads, lambda: heads.token_scores)
        self._output = OutputLayer(decoder, heads.vocabulary, shortcuts.tokens)
        self._steerer = steering and Steerer(
            decoder, self.cache, self.token_scores.table, steering, shortcuts
        )

    def read(self, prompts: Sequence[Prompt], first_row: int) -> Texts:
        """Fills the cache's rows from `first_row` on."""
        typed = self.cache.read(prompts, first_row)
        rows = [prompt for prompt in prompts for _ in range(prompt.copies)]
        aims = [self._aims(row) for row in rows]
        attributes = Attributes.joined([self._attributes(row) for row in aims])
        scored = self._tensor([row.typed for row in rows])
        sums = attributes.scores(torch.stack(typed)[:, None])
        return Texts(
            last=self._tensor([row.tokens[-1] for row in rows]),
            position=self._tensor([len(row.tokens) for row in rows]),
            attributes=attributes,
            goal=self._tensor([[float(aim.goal) for aim in row] for row in aims]),
            score_sum=sums + attributes.bias * (scored[:, None] - 1),  # the bias once a token
            scored=scored,
            strength=self._tensor([float(row.strength) for row in rows]),
            gradient_norms=torch.zeros(len(rows), self.cache.steered_layers, device=self.device),
        )

    def _aims(self, prompt: Prompt) -> list[Aim]:
        """Padded to one length with aims that have no goal, and so no effect."""
        score = Aim(self._heads, math.nan if prompt.score is None else prompt.score)
        spare = MOST_AIMS - 1 - len(prompt.aims)
        return [score, *prompt.aims, *[Aim(self._heads, math.nan)] * spare]

    def _attributes(self, aims: Sequence[Aim]) -> Attributes:
        models = [aim.attribute for aim in aims]
        return Attributes(
            weight=torch.stack([model.weight for model in models])[None],
            bias=torch.stack([model.bias for model in models])[None],
            spread=torch.stack([model.spread for model in models])[None],
            slot=self._tensor([[self.token_scores[model] for model in models]]),
        )

    def predict(
        self, texts: Texts, length: int, bag: Tensor | None = None, offered: Tensor | None = None
    ) -> Choices:
        """For the cache's first rows. `length` is past every position; `bag` [rows, words] holds
        the tokens that each row wants, or negative numbers. `offered` likewise holds tokens to be
        among the choices, but not steered toward."""
        decoder, (past, steered_past) = self._decoder, self.cache.part(len(texts.last), length)
        at = Positions(texts.position[:, None], length, decoder.heads)
        states = [decoder.place(decoder.embed(texts.last[:, None]), at)]
        top = decoder.run(states[0], past, at, outputs=states)
        if self._flaw_head:
            hazard = self._flaw_head.hazard(features(states[1:]))[:, 0]
        else:
            hazard = torch.zeros_like(texts.strength)

        hidden, shortlist = decoder.final_norm(top), self._output.shortlist(top, bag, offered)
        tokens, plain = shortlist.tokens, shortlist.log_probs(hidden)
        score = texts.attributes.scores(hidden)
        if not self._steerer:
            return Choices(tokens, plain, plain, torch.zeros_like(tokens).bool(), score, hazard)

        first = self.cache.first_steered
        steered_past.lerp_(past[first:], self._shortcuts.fade)
        fused = self._steerer.steer(Step(texts, states[first], at, steered_past, shortlist, plain))
        if not self._shortcuts.word_starts_only:
            return Choices(tokens, fused, plain, shortlist.is_used, score, hazard)
        steerable = self._starts_word[tokens]
        if shortlist.in_bag is not None:
            steerable |= shortlist.in_bag
        steerable &= (texts.strength > 0)[:, None]
        return Choices(tokens, _only(steerable, fused, plain), plain, steerable, score, hazard)

    def _tensor(self, values: Sequence[object]) -> Tensor:
        return torch.tensor(values, device=self.device)


def _only(steerable: Tensor, fused: Tensor, plain: Tensor) -> Tensor:
    """Moves probability among the steerable tokens alone. Steering inside a word misspells it."""
    share = (plain.exp() * steerable).sum(-1, keepdim=True).log().clamp(min=IMPOSSIBLE)
    within = torch.where(steerable, fused, IMPOSSIBLE).log_softmax(-1)
    return torch.where(steerable, within + share, plain)
