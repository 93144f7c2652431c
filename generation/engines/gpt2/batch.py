"""Continuous batching: drafts join and leave between steps, and share each one.

A step predicts, draws and writes a token for every row without reading anything back from the
device. The host looks in only to collect finished rows: after each step on a CPU, and after every
few on a GPU, where shapes are also rounded up so that a few graphs cover them all.
"""

from dataclasses import dataclass
from functools import partial

import torch

from generation.engines.gpt2.bag import NO_TOKEN, Bags, without_repeats
from generation.engines.gpt2.constraints import Constraints
from generation.engines.gpt2.drafts import (
    Assignment,
    Drafts,
    Extras,
    Rows,
    State,
    Written,
    blank_drafts,
    results,
)
from generation.engines.gpt2.graphs import Replayer
from generation.engines.gpt2.rewinding import Rewinds
from generation.engines.gpt2.sampling import Sampler
from generation.engines.gpt2.stepper import Stepper
from generation.engines.gpt2.texts import LONGEST_TEXT, Choices
from generation.options import Rewinding

_STEPS_BETWEEN_LOOKS = 4
_LENGTH_ROUNDING = 64
_NOISE_SHIFT = 37


@dataclass(frozen=True)
class _Occupant[Owner]:
    owner: Owner
    extras: Extras


class Batch[Owner]:
    def __init__(
        self,
        stepper: Stepper,
        sampler: Sampler,
        capacity: int,
        replayer: Replayer | None = None,
        rewinding: Rewinding | None = None,
        dials_by_pplm: bool = False,
    ) -> None:
        self._stepper, self._sampler, self._capacity = stepper, sampler, capacity
        self._replayer, self._rewinding, self._dials_by_pplm = replayer, rewinding, dials_by_pplm
        self._rows: Rows | None = None
        self._views: dict[int, Rows] = {}
        """Of the first so many rows."""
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
        count = len(self._occupants)
        length = max(self._rows.texts.position[:count].tolist()) + steps
        extras = Extras(*map(any, zip(*(o.extras for o in self._occupants), strict=True)))
        if self._replayer:
            count = min(2 ** (count - 1).bit_length(), self._capacity)
            length += -length % _LENGTH_ROUNDING
        length = min(length, LONGEST_TEXT)
        self._stepper.cache.reach(length)
        if count not in self._views:
            self._views[count] = self._rows[:count]
        write = partial(self._write_token, self._views[count], length, extras)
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
        state = State(
            self._stepper.read([a.prompt for a in assignments], first),
            Constraints.joined(
                [a.constraints for a in assignments for _ in range(a.prompt.copies)]
            ),
            Bags.joined([bags for a in assignments for bags in [Bags.of(a.bag)] * a.prompt.copies]),
            Drafts.joined([blank_drafts(assignment) for assignment in assignments]),
        )
        rewinds = Rewinds.of(state, len(state.drafts.count))
        rows = Rows(**vars(state), rewinds=rewinds).to(self._stepper.device)
        for owner, assignment in waiting:
            extras = Extras(
                bool(assignment.bag),
                assignment.dials is not None,
                assignment.trace,
                assignment.checklist is not None,
            )
            self._occupants += [_Occupant(owner, extras)] * assignment.prompt.copies
        if self._rows is None:  # allocated once, since graphs remember where their tensors are
            self._rows = rows[torch.zeros(self._capacity, dtype=torch.long)]
            self._rows.drafts.writing.fill_(False)
        self._rows[first : len(self._occupants)] = rows

    def _write_token(self, rows: Rows, length: int, extras: Extras) -> None:
        choices, drafts = self._predict(rows, length, extras), rows.drafts
        has_begun = drafts.count > 0
        hazard = choices.hazard + drafts.checklists.strain if extras.checklist else choices.hazard
        hazard = hazard * (drafts.writing & has_begun)
        state, goes_back = State(rows.texts, rows.constraints, rows.bags, drafts), None
        if self._rewinding:
            at_pause = ~(rows.constraints.may_pause & has_begun)
            goes_back = rows.rewinds.decide(hazard, at_pause, self._rewinding)
            if self._any(to_save := at_pause & ~goes_back):
                rows.rewinds.saved.copy_where(to_save, state, extras.not_rewound)
        drafts.hazard += hazard
        self._sampler.extend(state, choices, extras)
        if goes_back is not None and self._any(goes_back):
            state.copy_where(goes_back, rows.rewinds.saved, extras.not_rewound)
            other_draws = drafts.noise.roll(_NOISE_SHIFT, 1)
            drafts.noise.copy_(torch.where(goes_back[:, None], other_draws, drafts.noise))

    def _any(self, mask: torch.Tensor) -> bool:
        """A step that will be replayed cannot look, and does the work in case."""
        return bool(self._replayer or mask.any())

    def _predict(self, rows: Rows, length: int, extras: Extras) -> Choices:
        bag, lists = rows.bags.next_tokens() if extras.bag else None, rows.drafts.checklists
        unsteered = None
        if bag is not None and extras.checklist:  # PPLM would cram them in where they do not fit
            bag = bag.masked_fill(lists.is_faithful[:, None], NO_TOKEN)
            unsteered = lists.offered(rows.bags, rows.constraints.opens_sentence)
        if not extras.dials:
            return self._stepper.predict(rows.texts, length, bag, unsteered)
        offered = (dials := rows.drafts.dials).next_tokens()
        if self._dials_by_pplm:
            both = offered if bag is None else torch.cat([bag, offered], 1)
            return self._stepper.predict(rows.texts, length, without_repeats(both), unsteered)
        every = offered if unsteered is None else torch.cat([offered, unsteered], 1)
        return dials.biased(self._stepper.predict(rows.texts, length, bag, every), offered)

    def _release(self, rows: Rows) -> list[tuple[Owner, Written | None]]:
        writing = rows.drafts.writing[: len(self._occupants)].tolist()
        ended = [row for row, goes_on in enumerate(writing) if not goes_on]
        if not ended:
            return []
        gone = torch.tensor(ended)
        written = results(rows.drafts[gone], rows.texts[gone])
        released = [(self._occupants[row].owner, r) for row, r in zip(ended, written, strict=True)]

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
