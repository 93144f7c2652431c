"""The fast path: rows of any prompt, length and goal, sharing each steered step.

Rows join and leave between steps. It deals in token numbers only, and leaves choosing to its
caller. With `NO_SHORTCUTS` it computes what `reference.generate` does.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from generation.gpt2 import pplm
from generation.gpt2.attribute import Heads, bag_tokens
from generation.gpt2.decoder import Decoder, Positions
from generation.gpt2.linear import frozen_linear
from generation.options import Shortcuts, Steering

_CACHE_GROWTH = 64
_TOKENS_BEFORE_INSISTING = 50


@dataclass(eq=False)
class Row:
    tokens: list[int]
    """The prompt. After each step the caller appends the token that it chose."""
    score: float | None = None
    bag: Sequence[Sequence[int]] = ()
    score_sum: float = 0.0
    scored: int = 0
    gradient_norms: list[float] = field(default_factory=list)

    @property
    def predicted_score(self) -> float:
        """What the attribute layer makes of the text so far."""
        return self.score_sum / self.scored


@dataclass(frozen=True)
class Choices:
    """For each row, the tokens that may come next. All are [rows, tokens]."""

    tokens: Tensor
    log_probs: Tensor
    unsteered: Tensor
    steerable: Tensor


class Batch:
    def __init__(
        self,
        decoder: Decoder,
        heads: Heads,
        starts_word: Tensor,
        steering: Steering | None,
        shortcuts: Shortcuts,
    ) -> None:
        self.rows: list[Row] = []
        self._decoder, self._heads, self._starts_word = decoder, heads, starts_word
        self._steering, self._shortcuts = steering, shortcuts
        depth = len(decoder.blocks)
        self._top = min(shortcuts.layers or depth, depth)
        self._first_steered = depth - self._top
        self._cache = decoder.new_cache(depth, 0, 0)
        self._steered_cache = decoder.new_cache(self._top, 0, 0)
        everything = torch.arange(len(decoder.embeddings), device=decoder.device)
        self._vocabulary = heads.vocabulary if shortcuts.tokens else everything
        output_weight = decoder.embeddings[self._vocabulary]
        self._output = frozen_linear(output_weight, None, shortcuts.half_precision)

    @torch.no_grad()
    def add(self, rows: Sequence[Row], typed: int = 0) -> None:
        """Rows with one prompt, which is read once. Its last `typed` tokens are review text."""
        prompt, first = rows[0].tokens[:-1], len(self.rows)
        self._reserve(first + len(rows), len(prompt) + 2)
        fresh = self._decoder.new_cache(len(self._cache), 1, self._cache.shape[4])
        at = Positions(self._tensor([range(len(prompt))]), len(prompt))
        x = self._decoder.place(self._decoder.embeddings[self._tensor([prompt])], at)
        scores = self._heads.score(self._decoder.run(x, fresh, at)[0, len(prompt) - typed :])
        self._cache[:, first : first + len(rows)] = fresh
        self._steered_cache[:, first : first + len(rows)] = fresh[self._first_steered :]
        for row in rows:
            row.score_sum, row.scored = float(scores.sum()), typed
            row.gradient_norms = [0.0] * self._top
        self.rows += rows

    def remove(self, row: Row) -> None:
        """The last row moves into its place, which keeps the cache's rows contiguous."""
        slot, moved = self.rows.index(row), self.rows.pop()
        if moved is not row:
            self.rows[slot] = moved
            for cache in (self._cache, self._steered_cache):
                cache[:, slot] = cache[:, len(self.rows)]

    @torch.no_grad()
    def step(self) -> Choices:
        decoder, first = self._decoder, self._first_steered
        lengths = [len(row.tokens) for row in self.rows]
        self._reserve(len(self.rows), max(lengths) + 1)
        at = Positions(self._tensor(lengths)[:, None] - 1, max(lengths))
        last = self._tensor([row.tokens[-1:] for row in self.rows])
        below = decoder.run(decoder.place(decoder.embeddings[last], at), self._cache[:first], at)
        hidden = decoder.run(below, self._cache[first:], at, first)[:, 0]

        choices = self._unsteered_choices(hidden)
        if self._steering:
            choices = self._steer(choices, below, at, self._steering)
        for row, score in zip(self.rows, self._heads.score(hidden).tolist(), strict=True):
            row.score_sum += score
            row.scored += 1
        return choices

    def _unsteered_choices(self, hidden: Tensor) -> Choices:
        """The likeliest tokens, then the bag's, which may be outside the corpus's vocabulary."""
        count = min(self._shortcuts.tokens or len(self._vocabulary), len(self._vocabulary))
        logits, found = self._output(hidden).topk(count)
        tokens = self._vocabulary[found]
        in_bag = torch.zeros_like(tokens, dtype=torch.bool)
        bags = [bag_tokens(row.bag, row.tokens) for row in self.rows]
        if width := max(map(len, bags)):
            wanted = self._tensor([bag + [-1] * (width - len(bag)) for bag in bags])
            unused = torch.cat([(tokens[..., None] == wanted[:, None]).any(-1), wanted < 0], 1)
            in_bag = torch.cat([in_bag, wanted >= 0], 1)
            wanted = wanted.clamp(min=0)
            tokens = torch.cat([tokens, wanted], 1)
            logits = torch.cat([logits, _dot(self._decoder.embeddings[wanted], hidden)], 1)
            logits = logits.masked_fill(unused, pplm.IMPOSSIBLE)
        log_probs = logits.log_softmax(-1)
        return Choices(tokens, log_probs, log_probs, in_bag)

    def _steer(self, plain: Choices, below: Tensor, at: Positions, steering: Steering) -> Choices:
        window = (slice(None), slice(len(self.rows)), ..., slice(at.length), slice(None))
        past = self._steered_cache[window]
        past.lerp_(self._cache[self._first_steered :][window], self._shortcuts.fade)
        embeddings = self._decoder.embeddings[plain.tokens]
        unused = plain.unsteered < pplm.IMPOSSIBLE / 2

        def predict(cache: Tensor | Sequence[Tensor]) -> tuple[Tensor, Tensor]:
            hidden = self._decoder.run(below, cache, at, self._first_steered)[:, 0]
            logits = _dot(embeddings, hidden).masked_fill(unused, pplm.IMPOSSIBLE)
            return hidden, logits.log_softmax(-1)

        wanted = [math.nan if row.score is None else float(row.score) for row in self.rows]
        goal = pplm.Goal(self._tensor(wanted), plain.steerable, self._heads.spread)
        earlier, scored = self._tensor([(row.score_sum, row.scored) for row in self.rows]).T
        norms = self._tensor([row.gradient_norms for row in self.rows]).T
        for _ in range(steering.iterations):
            with torch.enable_grad():
                layers = [layer.detach().requires_grad_() for layer in past]
                hidden, log_probs = predict([layer.clone() for layer in layers])
                ahead = self._next_score(log_probs.exp(), plain.tokens, embeddings, at)
                predicted = (earlier + self._heads.score(hidden.detach()) + ahead) / (scored + 2)
                loss = pplm.loss(log_probs, plain.unsteered, predicted, goal, steering)
                gradient = torch.stack(torch.autograd.grad(loss.sum(), layers))
            step, norms = pplm.descent(gradient, norms, goal, steering)
            past += step * self._urgency(predicted, goal, scored)[:, None, None, None, None]
        for row, row_norms in zip(self.rows, norms.T.tolist(), strict=True):
            row.gradient_norms = row_norms

        fused = pplm.fuse(predict(past)[1], plain.unsteered, steering)
        if not self._shortcuts.word_starts_only:
            return Choices(plain.tokens, fused, plain.unsteered, ~unused)
        steerable = plain.steerable | self._starts_word[plain.tokens]
        return Choices(plain.tokens, _only(steerable, fused, plain), plain.unsteered, steerable)

    def _urgency(self, predicted: Tensor, goal: pplm.Goal, written: Tensor) -> Tensor:
        """Pushing a text that is already on course only makes it gush, and pushing for words
        from the start crams them into the first phrase."""
        if not self._shortcuts.ease:
            return torch.ones_like(predicted)
        distance = (predicted - goal.score).abs() / (self._shortcuts.ease * goal.spread)
        lateness = (written + 1) / _TOKENS_BEFORE_INSISTING
        return torch.where(goal.in_bag.any(-1), lateness, distance.nan_to_num(1.0)).clamp(max=1.0)

    def _next_score(
        self, probs: Tensor, tokens: Tensor, embeddings: Tensor, at: Positions
    ) -> Tensor:
        """The attribute layer's score for the token about to be drawn."""
        if self._shortcuts.tabulated:
            return (probs * self._heads.token_scores[tokens]).sum(-1)
        ahead = Positions(at.positions + 1, at.length + 1)
        x = self._decoder.place(probs[:, None] @ embeddings, ahead)
        cache = [layer[: len(x), :, :, : ahead.length].clone() for layer in self._cache]
        return self._heads.score(self._decoder.run(x, cache, ahead)[:, 0])

    def _reserve(self, rows: int, length: int) -> None:
        _, held_rows, _, _, held_length, _ = self._cache.shape
        if rows > held_rows or length > held_length:
            more_rows = 2 ** (rows - 1).bit_length() - held_rows
            more_length = math.ceil(length / _CACHE_GROWTH) * _CACHE_GROWTH - held_length
            padding = (0, 0, 0, max(0, more_length), 0, 0, 0, 0, 0, max(0, more_rows))
            self._cache = torch.nn.functional.pad(self._cache, padding)
            self._steered_cache = torch.nn.functional.pad(self._steered_cache, padding)

    def _tensor(self, values: Sequence[object]) -> Tensor:
        return torch.tensor(values, device=self._decoder.device)


def _dot(embeddings: Tensor, hidden: Tensor) -> Tensor:
    return (embeddings @ hidden[..., None])[..., 0]


def _only(steerable: Tensor, fused: Tensor, plain: Choices) -> Tensor:
    """Moves probability among the steerable tokens alone. Steering inside a word misspells it."""
    before, after = (
        log_probs.masked_fill(~steerable, pplm.IMPOSSIBLE).logsumexp(-1, keepdim=True)
        for log_probs in (plain.unsteered, fused)
    )
    return torch.where(steerable, fused + before - after, plain.unsteered)
