"""The fast path: the next token's steered distribution, for rows of any prompt, length and goal.

It deals in token numbers only, and leaves choosing to its caller. A step's shapes depend on
nothing but its arguments' shapes. With `NO_SHORTCUTS` it computes what `reference.generate` does.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from generation.engines.gpt2 import pplm
from generation.engines.gpt2.attribute import MOST_AIMS, Aim, Heads
from generation.engines.gpt2.bag import without_repeats
from generation.engines.gpt2.columns import Columns
from generation.engines.gpt2.decoder import Decoder, Positions, Trace
from generation.engines.gpt2.flaw_head import FlawHead, features
from generation.engines.gpt2.linear import frozen_linear
from generation.engines.gpt2.slots import Slots
from generation.options import Shortcuts, Steering

LONGEST_TEXT = 258
_TOKENS_BEFORE_PUSHING = 6
_TOKENS_BEFORE_FULL_BAG = 50
_LENGTHS_READ_TOGETHER = 12


class Prompt(NamedTuple):
    tokens: Sequence[int]
    """Two or more, without the end token that goes before every text."""
    score: float | None = None
    typed: int = 0
    """How many of the last tokens are review text."""
    copies: int = 1
    strength: float = 1.0
    aims: Sequence[Aim] = ()
    """Besides the score. The caller holds a slot in `Stepper.token_scores` for each."""


@dataclass
class Attributes(Columns):
    """Each row's attribute models, the score's first, as [rows, attributes]."""

    weight: Tensor
    """[rows, attributes, width]"""
    bias: Tensor
    spread: Tensor
    slot: Tensor

    def scores(self, hidden: Tensor) -> Tensor:
        """Of hidden states [rows, 1, width]."""
        return torch.baddbmm(self.bias[:, None], hidden, self.weight.mT)[:, 0]


@dataclass
class Texts(Columns):
    last: Tensor
    position: Tensor
    """Of the last token, which the cache does not hold yet."""
    attributes: Attributes
    goal: Tensor
    score_sum: Tensor
    """These two are [rows, attributes]."""
    scored: Tensor
    strength: Tensor
    gradient_norms: Tensor
    """[rows, steered layers]"""


@dataclass(frozen=True)
class Choices:
    """For each row, the tokens that may come next, as [rows, tokens]."""

    tokens: Tensor
    log_probs: Tensor
    unsteered: Tensor
    steerable: Tensor
    score: Tensor
    """[rows, attributes]: the scores for the last token."""
    hazard: Tensor
    """[rows]: the flaw head's, for the last token, or 0 where there is no head."""


def advance(texts: Texts, choices: Choices, tokens: Tensor, moving: Tensor) -> None:
    texts.last.copy_(torch.where(moving, tokens, texts.last))
    texts.position += moving
    texts.score_sum += choices.score * moving[:, None]
    texts.scored += moving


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
        self._flaw_head = flaw_head
        self.device, self.steering, self.shortcuts = decoder.device, steering, shortcuts
        self._decoder, self._heads, self._starts_word = decoder, heads, starts_word
        depth = self._depth = len(decoder.blocks)
        self._top = min(shortcuts.layers or depth, depth)
        self._first_steered = depth - self._top
        # The steered copies of the top layers come after the plain ones.
        self._cache = decoder.new_cache(depth + self._top, rows, LONGEST_TEXT + 1)
        self._reach = 0  # the cache is all zeros from this position on
        size = 1 + rows * (MOST_AIMS - 1)
        self.token_scores = Slots(size, heads.token_scores.shape, self.device)
        self.token_scores.hold(heads, lambda: heads.token_scores)

        everything = torch.arange(len(decoder.embeddings), device=self.device)
        self._vocabulary = heads.vocabulary if shortcuts.tokens else everything
        output = decoder.embeddings[self._vocabulary]
        output -= output.mean(0)
        # The final norm's gain is huge in a few features: int8 needs it on the weights' side.
        norm = decoder.final_norm
        self._output = frozen_linear(
            output * norm.weight, output @ norm.bias, decoder.low_precision
        )

        # Read alone, because its huge activations would coarsen int8 for every other token.
        self._beginning = decoder.new_cache(depth, 1, 1)
        self._run(self._tensor([[end]]), 0, self._beginning)

    def read(self, prompts: Sequence[Prompt], first_row: int) -> Texts:
        """Fills the cache's rows from `first_row` on. Each prompt is read once for its copies."""
        typed: list[Tensor] = []
        for _, group in groupby(prompts, lambda p: len(p.tokens) // _LENGTHS_READ_TOGETHER):
            alike = list(group)
            typed += self._read_together(alike, first_row)
            first_row += sum(prompt.copies for prompt in alike)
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
            gradient_norms=torch.zeros(len(rows), self._top, device=self.device),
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

    def _read_together(self, prompts: Sequence[Prompt], first_row: int) -> list[Tensor]:
        """Returns, for each row, the sum of its typed tokens' hidden states."""
        tokens = pad_sequence([torch.tensor(p.tokens[:-1]) for p in prompts], batch_first=True)
        length = 1 + tokens.shape[1]
        fresh = self._decoder.new_cache(self._depth, len(prompts), length)
        fresh[..., :1, :] = self._beginning
        states = self._run(tokens.to(self.device), 1, fresh)

        self.reach(length)
        sums = []
        for index, prompt in enumerate(prompts):
            rows, held = slice(first_row, first_row + prompt.copies), len(prompt.tokens)
            past = fresh[:, :, index, None, :, :held]
            self._cache[: self._depth, :, rows, :, :held] = past
            self._cache[self._depth :, :, rows, :, :held] = past[self._first_steered :]
            self._cache[:, :, rows, :, held : self._reach] = 0  # a mask does not hide a NaN
            sums += [states[index, held - 1 - prompt.typed : held - 1].sum(0)] * prompt.copies
            first_row = rows.stop
        return sums

    def _run(self, tokens: Tensor, start: int, cache: Tensor) -> Tensor:
        decoder, length = self._decoder, start + tokens.shape[1]
        positions = torch.arange(start, length, device=self.device).expand_as(tokens)
        at = Positions(positions, length, decoder.heads)
        return decoder.final_norm(
            decoder.run(decoder.place(decoder.embeddings[tokens], at), cache, at)
        )

    def reach(self, length: int) -> None:
        """Call before predicting over `length` positions."""
        self._reach = max(self._reach, length)

    def move(self, source: int, target: int) -> None:
        self._cache[:, :, target, :, : self._reach] = self._cache[:, :, source, :, : self._reach]

    def predict(
        self, texts: Texts, length: int, bag: Tensor | None = None, offered: Tensor | None = None
    ) -> Choices:
        """For the cache's first rows. `length` is past every position; `bag` [rows, words] holds
        the tokens that each row wants, or negative numbers. `offered` likewise holds tokens to be
        among the choices, but not steered toward."""
        decoder, first = self._decoder, self._first_steered
        cache = self._cache[:, :, : len(texts.last), :, :length]
        layers = cache.unbind()
        at = Positions(texts.position[:, None], length, decoder.heads)
        below = decoder.place(decoder.embeddings[texts.last[:, None]], at)
        outputs: list[Tensor] = []
        below = decoder.run(below, layers[:first], at, outputs=outputs)
        top = decoder.run(below, layers[first : self._depth], at, first, outputs=outputs)
        hidden, hazard = decoder.final_norm(top), torch.zeros_like(texts.strength)
        if self._flaw_head:
            hazard = self._flaw_head.hazard(features(outputs))[:, 0]

        tokens, in_bag, barred = self._shortlist(top[:, 0], bag)
        if offered is not None:
            tokens, in_bag, barred = _with_offered(tokens, in_bag, barred, offered)
        embeddings = torch.embedding(decoder.embeddings, tokens)
        plain = _log_probs(hidden, embeddings, barred)
        score = texts.attributes.scores(hidden)
        if not self.steering:
            return Choices(tokens, plain, plain, torch.zeros_like(in_bag), score, hazard)

        cache[self._depth :].lerp_(cache[first : self._depth], self.shortcuts.fade)
        goal = pplm.Goal(texts.goal, in_bag, texts.attributes.spread)
        step = _Step(
            texts, goal, below, at, layers[self._depth :], tokens, embeddings, barred, plain
        )
        for _ in range(self.steering.iterations):
            self._perturb(step, self.steering)
        hidden = decoder.final_norm(decoder.run(below, step.past, at, first))
        fused = pplm.fuse(_log_probs(hidden, embeddings, barred), plain, self.steering)
        if not self.shortcuts.word_starts_only:
            return Choices(tokens, fused, plain, barred == 0, score, hazard)
        steerable = (in_bag | self._starts_word[tokens]) & (texts.strength > 0)[:, None]
        return Choices(tokens, _only(steerable, fused, plain), plain, steerable, score, hazard)

    def _shortlist(self, top: Tensor, bag: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        """The likeliest tokens, then the bag's, which may be outside the corpus's vocabulary;
        which of them are the bag's; and what to add to the logits of fillers and repeats."""
        count = min(self.shortcuts.tokens or len(self._vocabulary), len(self._vocabulary))
        logits = self._output(torch.layer_norm(top, top.shape[-1:]))
        tokens = self._vocabulary[logits.topk(count).indices]
        in_bag = unused = torch.zeros_like(tokens, dtype=torch.bool)
        if bag is not None:
            unused = torch.cat([(tokens[..., None] == bag[:, None]).any(-1), bag < 0], 1)
            in_bag = torch.cat([in_bag, bag >= 0], 1)
            tokens = torch.cat([tokens, bag.clamp(min=0)], 1)
        return tokens, in_bag, unused * pplm.IMPOSSIBLE

    def _perturb(self, step: _Step, steering: Steering) -> None:
        """One gradient step on the steered keys and values."""
        decoder, texts = self._decoder, step.texts
        traces: list[Trace] = []
        top = decoder.run(step.below, step.past, step.at, self._first_steered, traces)
        hidden = decoder.final_norm(top)
        log_probs = _log_probs(hidden, step.embeddings, step.barred)
        ahead, slopes = self._next_score(log_probs.exp(), step)
        count = (texts.scored + 2)[:, None]
        predicted = (texts.score_sum + texts.attributes.scores(hidden) + ahead) / count

        for_scores = slopes(step.goal.miss(predicted) / (step.goal.spread * count))
        for_logits = pplm.loss_gradient(log_probs, step.plain, for_scores, step.goal, steering)
        for_top = decoder.final_norm.backward(for_logits[:, None].bmm(step.embeddings), top)
        _, gradients = decoder.backward(for_top, traces, step.at)
        norms = torch.stack([gradient.norm() for gradient in gradients])
        sizes, norms = pplm.step_size(norms, texts.gradient_norms.T, step.goal, steering)
        texts.gradient_norms.copy_(norms.T)
        urgency = self._urgency(predicted, step.goal, texts.scored)
        sizes = (sizes * urgency * texts.strength)[..., None, None, None]
        for layer, gradient, size in zip(step.past, gradients, sizes, strict=True):
            layer.addcmul_(gradient.by_position, gradient.by_feature * size)

    def _urgency(self, predicted: Tensor, goal: pplm.Goal, written: Tensor) -> Tensor:
        """Pushing a text that is already on course only makes it gush. Pushing from the start
        gives every text the same first word, and crams requested words into the first phrase."""
        if not self.shortcuts.ease:
            return predicted.new_ones(len(predicted))
        distance = goal.miss(predicted).abs().amax(-1) / self.shortcuts.ease
        for_score = distance.minimum((written + 1) / _TOKENS_BEFORE_PUSHING)
        for_words = (written + 1) / _TOKENS_BEFORE_FULL_BAG
        return torch.where(goal.in_bag.any(-1), for_words, for_score).clamp(max=1.0)

    def _next_score(self, probs: Tensor, step: _Step) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
        """Each attribute's score for the token about to be drawn, and a backward pass from those
        [rows, attributes] to the probabilities [rows, tokens]."""
        decoder, attributes = self._decoder, step.texts.attributes
        if self.shortcuts.tabulated:
            table = self.token_scores.table[attributes.slot[..., None], step.tokens[:, None]]
            return table.bmm(probs[..., None])[..., 0], lambda up: up[:, None].bmm(table)[:, 0]
        ahead = Positions(step.at.positions + 1, step.at.length + 1, decoder.heads)
        cache = self._cache[: self._depth, :, : len(probs), :, : ahead.length].clone()
        traces: list[Trace] = []
        x = decoder.place(probs[:, None] @ step.embeddings, ahead)
        top = decoder.run(x, cache, ahead, traces=traces)

        def backward(up: Tensor) -> Tensor:
            for_top = decoder.final_norm.backward(up[:, None].bmm(attributes.weight), top)
            for_input, _ = decoder.backward(for_top, traces, ahead, to_input=True)
            return for_input.bmm(step.embeddings.mT)[:, 0]

        return attributes.scores(decoder.final_norm(top)), backward

    def _tensor(self, values: Sequence[object]) -> Tensor:
        return torch.tensor(values, device=self.device)


class _Step(NamedTuple):
    """What stays the same over one token's gradient steps."""

    texts: Texts
    goal: pplm.Goal
    below: Tensor
    at: Positions
    past: Sequence[Tensor]
    tokens: Tensor
    embeddings: Tensor
    barred: Tensor
    plain: Tensor


def _with_offered(
    tokens: Tensor, in_bag: Tensor, barred: Tensor, offered: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    is_listed = ((offered[..., None] == tokens[:, None]) & (barred == 0)[:, None]).any(2)
    unused = is_listed | (without_repeats(offered) < 0)
    return (
        torch.cat([tokens, offered.clamp(min=0)], 1),
        torch.cat([in_bag, torch.zeros_like(unused)], 1),
        torch.cat([barred, unused * pplm.IMPOSSIBLE], 1),
    )


def _log_probs(hidden: Tensor, embeddings: Tensor, barred: Tensor) -> Tensor:
    return (hidden.bmm(embeddings.mT)[:, 0] + barred).log_softmax(-1)


def _only(steerable: Tensor, fused: Tensor, plain: Tensor) -> Tensor:
    """Moves probability among the steerable tokens alone. Steering inside a word misspells it."""
    before, after = torch.where(steerable, torch.stack([plain, fused]), pplm.IMPOSSIBLE).logsumexp(
        -1, keepdim=True
    )
    return torch.where(steerable, fused + before - after, plain)
