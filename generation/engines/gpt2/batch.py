"""Continuous batching: drafts join and leave between steps, and share each one.

A step predicts, draws and writes a token for every row without reading anything back from the
device. The host looks in only to collect finished rows: after each step on a CPU, and after every
few on a GPU, where shapes are also rounded up so that a few graphs cover them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from generation.engines.gpt2 import constraints
from generation.engines.gpt2.bag import Bags, Word, without_repeats
from generation.engines.gpt2.columns import Columns
from generation.engines.gpt2.constraints import Constraints, Dictionary
from generation.engines.gpt2.dial_bags import DialBags
from generation.engines.gpt2.graphs import Replayer
from generation.engines.gpt2.logit_biases import AVOIDED
from generation.engines.gpt2.rewinding import Rewinds
from generation.engines.gpt2.stepper import Stepper
from generation.engines.gpt2.stock import StockPhrases
from generation.engines.gpt2.texts import LONGEST_TEXT, Choices, Prompt, Texts, advance
from generation.engines.gpt2.tracing import Traces
from generation.options import Rewinding

MOST_TOKENS = 100
LONGEST_PROMPT = LONGEST_TEXT - MOST_TOKENS - 3
_LEAST_LIKELY = -12.0
_STEPS_BETWEEN_LOOKS = 4
_LENGTH_ROUNDING = 64
_NOISE_SHIFT = 37


class Assignment(NamedTuple):
    """What several drafts are to write. There is one for each of the prompt's copies."""

    prompt: Prompt
    constraints: Constraints
    bag: Sequence[Word]
    biases: tuple[int, int]
    """Of the family, which only holds words back, and of the author, which gives way to it."""
    leanings: int
    """Its entry in the table of leanings."""
    fewest_words: int
    seed: int
    dials: DialBags | None = None
    trace: bool = False


class Lengths(NamedTuple):
    fewest_tokens: int = 8
    """Of its own, after any opening."""
    enough_tokens: int = 56
    """From here on, the next full stop is the last."""


class Written(NamedTuple):
    tokens: list[int]
    steered_tokens: int
    log_prob: float
    bias: float
    hazard: float
    """The flaw head's, for the whole text."""
    score: float
    """What the attribute layer makes of the text."""
    traces: Traces


@dataclass
class _Drafts(Columns):
    tokens: Tensor
    """[rows, most tokens]"""
    count: Tensor
    noise: Tensor
    """[rows, most tokens] uniform draws, so that a row's owe nothing to the rows around it."""
    biases: Tensor
    leanings: Tensor
    fewest_words: Tensor
    totals: Tensor
    """[rows, 3]: steered tokens, log-probability and logit bias."""
    hazard: Tensor
    sated: Tensor
    """Whether it has one of the crowd's favourite words."""
    writing: Tensor
    complete: Tensor
    dials: DialBags
    traces: Traces


@dataclass
class _State(Columns):
    texts: Texts
    constraints: Constraints
    bags: Bags
    drafts: _Drafts


class _Extras(NamedTuple):
    """Work that a step skips unless one of its rows needs it."""

    bag: bool
    dials: bool
    trace: bool


@dataclass
class _Rows(_State):
    rewinds: Rewinds[_State]


@dataclass
class _Occupant[Owner]:
    owner: Owner
    length: int
    extras: _Extras


class Batch[Owner]:
    def __init__(
        self,
        stepper: Stepper,
        dictionary: Dictionary,
        biases: Tensor,
        leanings: Tensor,
        end: int,
        temperature: float,
        lengths: Lengths,
        capacity: int,
        replayer: Replayer | None = None,
        rewinding: Rewinding | None = None,
        stock: StockPhrases | None = None,
        dials_by_pplm: bool = False,
    ) -> None:
        """`biases` [entries, tokens] are nats to add to each token for a row that names that
        entry, and `leanings` [entries, stages, tokens] likewise: see `taste.Leanings`."""
        self._stepper, self._dictionary, self._biases = stepper, dictionary, biases
        self._leanings, self._end, self._temperature = leanings, end, temperature
        self._lengths, self._capacity, self._replayer = lengths, capacity, replayer
        self._dials_by_pplm = dials_by_pplm
        self._rewinding, self._stock = rewinding, stock
        self._rows: _Rows | None = None
        self._occupants: list[_Occupant[Owner]] = []
        self._waiting: list[tuple[Owner, Assignment]] = []

    @property
    def room(self) -> int:
        return (
            self._capacity - len(self._occupants) - sum(a.prompt.copies for _, a in self._waiting)
        )

    def add(self, owner: Owner, assignment: Assignment) -> None:
        self._waiting.append((owner, assignment))

    @torch.inference_mode()
    def step(self) -> list[tuple[Owner, Written | None]]:
        """The drafts that ended, with None for one that came to a dead end."""
        if self._waiting:
            self._admit()
        assert self._rows
        steps = _STEPS_BETWEEN_LOOKS if self._replayer else 1
        for occupant in self._occupants:
            occupant.length += steps
        count, length = len(self._occupants), max(occupant.length for occupant in self._occupants)
        extras = _Extras(*map(any, zip(*(o.extras for o in self._occupants), strict=True)))
        if self._replayer:
            count = min(2 ** (count - 1).bit_length(), self._capacity)
            length += -length % _LENGTH_ROUNDING
        length = min(length, LONGEST_TEXT)
        self._stepper.cache.reach(length)
        write = partial(self._write_token, self._rows[:count], length, extras)
        for _ in range(steps):
            if self._replayer:
                self._replayer.run((count, length, extras), write)
            else:
                write()
        return self._release(self._rows)

    def _admit(self) -> None:
        waiting = sorted(self._waiting, key=lambda item: len(item[1].prompt.tokens))
        assignments = [assignment for _, assignment in waiting]
        first, self._waiting = len(self._occupants), []
        state = _State(
            self._stepper.read([a.prompt for a in assignments], first),
            Constraints.joined(
                [a.constraints for a in assignments for _ in range(a.prompt.copies)]
            ),
            Bags.joined([bags for a in assignments for bags in [Bags.of(a.bag)] * a.prompt.copies]),
            _Drafts.joined([_blank_drafts(assignment) for assignment in assignments]),
        )
        rewinds = Rewinds.of(state, len(state.drafts.count))
        rows = _Rows(**vars(state), rewinds=rewinds).to(self._stepper.device)
        for owner, assignment in waiting:
            extras = _Extras(bool(assignment.bag), assignment.dials is not None, assignment.trace)
            occupant = partial(_Occupant, owner, len(assignment.prompt.tokens), extras)
            self._occupants += [occupant() for _ in range(assignment.prompt.copies)]
        if self._rows is None:  # allocated once, since graphs remember where their tensors are
            self._rows = rows[torch.zeros(self._capacity, dtype=torch.long)]
            self._rows.drafts.writing.fill_(False)
        self._rows[first : len(self._occupants)] = rows

    def _write_token(self, rows: _Rows, length: int, extras: _Extras) -> None:
        choices, drafts = self._predict(rows, length, extras), rows.drafts
        hazard = choices.hazard * (drafts.writing & (drafts.count > 0))
        if not self._rewinding:
            return self._extend(rows, choices, hazard, extras)
        state = _State(rows.texts, rows.constraints, rows.bags, drafts)
        at_pause = ~rows.constraints.may_pause | (drafts.count == 0)
        goes_back = rows.rewinds.decide(state, hazard, at_pause, self._rewinding)
        self._extend(rows, choices, hazard, extras)
        state.copy_where(goes_back, rows.rewinds.saved)
        other_draws = drafts.noise.roll(_NOISE_SHIFT, 1)
        drafts.noise.copy_(torch.where(goes_back[:, None], other_draws, drafts.noise))
        return None

    def _extend(self, rows: _Rows, choices: Choices, hazard: Tensor, extras: _Extras) -> None:
        drafts, lengths = rows.drafts, self._lengths
        drafts.hazard += hazard
        moves = self._dictionary.moves(rows.constraints, choices.tokens)
        may_end = (
            rows.constraints.at_sentence_end
            & (rows.constraints.word_count >= drafts.fewest_words)
            & ((drafts.count >= lengths.fewest_tokens) | rows.constraints.is_winding_down)
            & ~rows.bags.wanted.any(1)
        )
        allowed = torch.where(choices.tokens == self._end, may_end[:, None], moves.allowed)
        allowed &= choices.log_probs > _LEAST_LIKELY
        family, voice = self._biases[drafts.biases[..., None], choices.tokens[:, None]].unbind(1)
        stage = rows.constraints.word_count.clamp(max=1) + drafts.sated
        leaning = self._leanings[drafts.leanings[:, None], stage[:, None], choices.tokens]
        bias = torch.where(family < 0, family + voice.clamp(max=0), voice)
        bias += torch.where(family > AVOIDED, leaning, leaning.clamp(max=0))
        if self._stock:  # an author's style is made of stock phrases, so it is left alone
            bias -= self._stock.costs(rows.texts.last, choices.tokens) * (drafts.biases[:, 1:] == 0)
        chosen = self._draw(drafts, choices, allowed, bias - moves.cost)
        token = choices.tokens.gather(1, chosen)[:, 0]

        long_enough = drafts.count >= torch.where(may_end, lengths.enough_tokens, MOST_TOKENS)
        long_enough |= may_end & rows.constraints.is_winding_down
        ends = long_enough | (token == self._end) | ~allowed.any(1)
        drafts.complete |= drafts.writing & ends & may_end
        advance(rows.texts, choices, token, drafts.writing)
        drafts.writing &= ~ends
        gains = torch.stack([choices.steerable, choices.unsteered, bias], -1)
        drafts.totals += gains.take_along_dim(chosen[..., None], 1)[:, 0] * drafts.writing[:, None]
        drafts.tokens.scatter_(1, drafts.count[:, None], token[:, None])
        if extras.trace:
            drafts.traces.write(drafts.count, choices, chosen)
        drafts.count += drafts.writing
        _, later, sated = self._leanings[drafts.leanings, :, token].unbind(1)
        drafts.sated |= later > sated
        constraints.write(rows.constraints, moves, chosen)
        if extras.bag:
            rows.bags.write(token)
        if extras.dials:
            drafts.dials.write(token)

    def _predict(self, rows: _Rows, length: int, extras: _Extras) -> Choices:
        bag = rows.bags.next_tokens() if extras.bag else None
        if not extras.dials:
            return self._stepper.predict(rows.texts, length, bag)
        offered = (dials := rows.drafts.dials).next_tokens()
        if self._dials_by_pplm:
            both = offered if bag is None else torch.cat([bag, offered], 1)
            return self._stepper.predict(rows.texts, length, without_repeats(both))
        return dials.biased(self._stepper.predict(rows.texts, length, bag, offered), offered)

    def _draw(self, drafts: _Drafts, choices: Choices, allowed: Tensor, bias: Tensor) -> Tensor:
        logits = torch.where(allowed, choices.log_probs / self._temperature + bias, -torch.inf)
        totals = logits.softmax(1).cumsum(1)
        drawn = drafts.noise.gather(1, drafts.count[:, None]) * totals[:, -1:]
        return (totals < drawn).sum(1, keepdim=True)

    def _release(self, rows: _Rows) -> list[tuple[Owner, Written | None]]:
        writing = rows.drafts.writing[: len(self._occupants)].tolist()
        ended = [row for row, goes_on in enumerate(writing) if not goes_on]
        if not ended:
            return []
        gone = torch.tensor(ended)
        results = _results(rows.drafts[gone], rows.texts[gone])
        released = [(self._occupants[row].owner, r) for row, r in zip(ended, results, strict=True)]

        # The last rows move into the gaps, which keeps those in use together.
        left = len(writing) - len(ended)
        movers = [row for row in range(left, len(writing)) if writing[row]]
        for source, target in zip(movers, ended, strict=False):
            self._stepper.cache.move(source, target)
            self._occupants[target] = self._occupants[source]
        rows[gone[: len(movers)]] = rows[torch.tensor(movers, dtype=torch.long)]
        rows.drafts.writing[left:] = False
        rows.texts.position[left:] = 0  # an idle row may be stepped, so it must be within reach
        del self._occupants[left:]
        return released


def _blank_drafts(assignment: Assignment) -> _Drafts:
    rows, length = assignment.prompt.copies, MOST_TOKENS + 1
    # Never 0, which would draw the first token even where it is not allowed.
    noise = 1 - np.random.default_rng(assignment.seed).random((rows, length), np.float32)
    return _Drafts(
        tokens=torch.zeros(rows, length, dtype=torch.long),
        count=torch.zeros(rows, dtype=torch.long),
        noise=torch.from_numpy(noise),
        biases=torch.tensor([assignment.biases] * rows),
        leanings=torch.full([rows], assignment.leanings),
        fewest_words=torch.full([rows], assignment.fewest_words),
        totals=torch.zeros(rows, 3),
        hazard=torch.zeros(rows),
        sated=torch.zeros(rows, dtype=torch.bool),
        writing=torch.ones(rows, dtype=torch.bool),
        complete=torch.zeros(rows, dtype=torch.bool),
        dials=DialBags.joined([assignment.dials or DialBags.empty()] * rows),
        traces=Traces.blank(rows, length),
    )


def _results(drafts: _Drafts, texts: Texts) -> list[Written | None]:
    columns = (drafts.complete, drafts.tokens, drafts.count, drafts.totals, drafts.hazard)
    return [
        Written(
            tokens[:count],
            round(steered),
            log_prob,
            bias,
            hazard,
            score,
            drafts.traces[row : row + 1],
        )
        if complete
        else None
        for row, complete, tokens, count, (steered, log_prob, bias), hazard, score in zip(
            range(len(drafts.count)),
            *(column.tolist() for column in columns),
            (texts.score_sum[:, 0] / texts.scored).tolist(),
            strict=True,
        )
    ]
