"""What a row of the batch is asked to write, all that it keeps while writing, and what it gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from generation.engines.gpt2.bag import Bags, Word
from generation.engines.gpt2.checklist import Checklists
from generation.engines.gpt2.columns import Columns
from generation.engines.gpt2.constraints import Constraints
from generation.engines.gpt2.dial_bags import DialBags
from generation.engines.gpt2.rewinding import Rewinds
from generation.engines.gpt2.texts import LONGEST_TEXT, Prompt, Texts
from generation.engines.gpt2.tracing import Traces

MOST_TOKENS = 100
LONGEST_PROMPT = LONGEST_TEXT - MOST_TOKENS - 3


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
    checklist: Checklists | None = None
    """Set for a faithful note."""
    sides: tuple[int, int] = (0, 0)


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
class Drafts(Columns):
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
    sides: Tensor
    """See `Sides`."""
    writing: Tensor
    complete: Tensor
    dials: DialBags
    checklists: Checklists
    traces: Traces


@dataclass
class State(Columns):
    texts: Texts
    constraints: Constraints
    bags: Bags
    drafts: Drafts


class Extras(NamedTuple):
    """Work that a step skips unless one of its rows needs it."""

    bag: bool
    dials: bool
    trace: bool
    checklist: bool

    @property
    def not_rewound(self) -> list[str]:
        """The large columns that these steps leave alone, and the traces, which they overwrite."""
        in_use = {"bags": self.bag, "dials": self.dials, "checklists": self.checklist}
        return ["attributes", "own", "traces", *(name for name in in_use if not in_use[name])]


@dataclass
class Rows(State):
    rewinds: Rewinds[State]


def blank_drafts(assignment: Assignment) -> Drafts:
    rows, length = assignment.prompt.copies, MOST_TOKENS + 1
    # Never 0, which would draw the first token even where it is not allowed.
    noise = 1 - np.random.default_rng(assignment.seed).random((rows, length), np.float32)
    return Drafts(
        tokens=torch.zeros(rows, length, dtype=torch.long),
        count=torch.zeros(rows, dtype=torch.long),
        noise=torch.from_numpy(noise),
        biases=torch.tensor([assignment.biases] * rows),
        leanings=torch.full([rows], assignment.leanings),
        fewest_words=torch.full([rows], assignment.fewest_words),
        totals=torch.zeros(rows, 3),
        hazard=torch.zeros(rows),
        sated=torch.zeros(rows, dtype=torch.bool),
        sides=torch.tensor([assignment.sides] * rows),
        writing=torch.ones(rows, dtype=torch.bool),
        complete=torch.zeros(rows, dtype=torch.bool),
        dials=DialBags.joined([assignment.dials or DialBags.empty()] * rows),
        checklists=Checklists.joined([assignment.checklist or Checklists.empty()] * rows),
        traces=Traces.blank(rows, length),
    )


def results(drafts: Drafts, texts: Texts) -> list[Written | None]:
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
