"""Draws each row's next token from its choices, within its constraints, and writes it down."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from generation.engines.gpt2 import constraints
from generation.engines.gpt2.constraints import LEAST_LIKELY, Dictionary
from generation.engines.gpt2.drafts import MOST_TOKENS, Drafts, Extras, State
from generation.engines.gpt2.logit_biases import AVOIDED
from generation.engines.gpt2.sides import Sides
from generation.engines.gpt2.stock import StockPhrases
from generation.engines.gpt2.texts import Choices, advance


class Lengths(NamedTuple):
    fewest_tokens: int = 8
    """Of its own, after any opening."""
    enough_tokens: int = 56
    """From here on, the next full stop is the last."""


@dataclass(frozen=True)
class Sampler:
    dictionary: Dictionary
    biases: Tensor
    """[entries, tokens]: nats to add to each token, for a row that names that entry."""
    leanings: Tensor
    """[entries, stages, tokens], likewise. See `taste.Leanings`."""
    end: int
    temperature: float
    lengths: Lengths
    stock: StockPhrases | None
    sides: Sides | None

    def extend(self, rows: State, choices: Choices, extras: Extras) -> None:
        drafts, lengths = rows.drafts, self.lengths
        faithful = drafts.checklists.is_faithful if extras.checklist else None
        moves = self.dictionary.moves(rows.constraints, choices.tokens, faithful)
        is_winding_down = rows.constraints.is_winding_down
        has_said_enough = (drafts.count >= lengths.fewest_tokens) | drafts.checklists.is_faithful
        may_end = (
            rows.constraints.at_sentence_end
            & (rows.constraints.word_count >= drafts.fewest_words)
            & (has_said_enough | is_winding_down)
        )
        if extras.bag:
            may_end &= ~rows.bags.wanted.any(1)
        allowed = torch.where(choices.tokens == self.end, may_end[:, None], moves.allowed)
        bias = self._bias(rows, choices.tokens)
        nats = bias - moves.cost
        if self.sides:
            nats -= self.sides.costs(drafts.sides, choices.tokens)
        if extras.checklist:
            allowed, nats, strain = drafts.checklists.urge(
                rows.bags,
                rows.constraints,
                self.dictionary,
                choices,
                moves._replace(allowed=allowed),
                nats,
            )
        else:
            allowed &= choices.log_probs > LEAST_LIKELY
        chosen = self._draw(drafts, choices, allowed, nats)
        token = choices.tokens.gather(1, chosen)[:, 0]

        long_enough = may_end & (is_winding_down | (drafts.count >= lengths.enough_tokens))
        ends = long_enough | (drafts.count >= MOST_TOKENS) | (token == self.end) | ~allowed.any(1)
        drafts.complete |= drafts.writing & ends & may_end
        advance(rows.texts, choices, token, drafts.writing)
        drafts.writing &= ~ends
        gains = torch.stack([choices.steerable, choices.unsteered, bias], -1)
        drafts.totals += gains.take_along_dim(chosen[..., None], 1)[:, 0] * drafts.writing[:, None]
        drafts.tokens.scatter_(1, drafts.count[:, None], token[:, None])
        if extras.trace:
            drafts.traces.write(drafts.count, choices, chosen)
        drafts.count += drafts.writing
        _, later, sated = self.leanings[drafts.leanings, :, token].unbind(1)
        drafts.sated |= later > sated
        constraints.write(rows.constraints, moves, chosen)
        if self.sides:
            self.sides.write(drafts.sides, token)
        if extras.bag:
            finished = rows.bags.write(token)
            if extras.checklist:
                drafts.checklists.write(
                    self.dictionary.sizes[token], finished, strain.gather(1, chosen)[:, 0]
                )
        if extras.dials:
            drafts.dials.write(token)

    def _bias(self, rows: State, tokens: Tensor) -> Tensor:
        drafts = rows.drafts
        family, voice = self.biases[drafts.biases[..., None], tokens[:, None]].unbind(1)
        stage = rows.constraints.word_count.clamp(max=1) + drafts.sated
        leaning = self.leanings[drafts.leanings[:, None], stage[:, None], tokens]
        bias = torch.where(family < 0, family + voice.clamp(max=0), voice)
        bias += torch.where(family > AVOIDED, leaning, leaning.clamp(max=0))
        if self.stock:  # an author's style is made of them, and a faithful note has few others
            is_free = (drafts.biases[:, 1:] == 0) & ~drafts.checklists.is_faithful[:, None]
            bias -= self.stock.costs(rows.texts.last, tokens) * is_free
        return bias

    def _draw(self, drafts: Drafts, choices: Choices, allowed: Tensor, bias: Tensor) -> Tensor:
        logits = torch.where(allowed, choices.log_probs / self.temperature + bias, -torch.inf)
        totals = logits.softmax(1).cumsum(1)
        drawn = drafts.noise.gather(1, drafts.count[:, None]) * totals[:, -1:]
        return (totals < drawn).sum(1, keepdim=True)
