"""How text is written. The defaults are what users get; evaluation switches parts off."""

from dataclasses import dataclass
from typing import Literal

type DialMethod = Literal["picking", "bias", "pplm"]

DEVICE_VARIABLE = "SOMMELIER_WORKER__DEVICE"
"""A process has one device, for writing and training alike, and its children inherit it."""


@dataclass(frozen=True)
class Steering:
    """PPLM's own settings, under the paper's meanings."""

    iterations: int = 1
    step: float = 16.0
    gamma: float = 1.0
    kl_scale: float = 0.1
    fusion: float = 0.8


PUBLISHED_SENTIMENT = Steering(iterations=10, step=0.04, gamma=1.0, kl_scale=0.01, fusion=0.95)


@dataclass(frozen=True)
class Shortcuts:
    """Where the fast path departs from published PPLM."""

    layers: int | None = 1
    """Perturb only this many layers, from the top."""
    tokens: int | None = 40
    """Weigh only this many of the likeliest tokens, out of those that the corpus uses."""
    tabulated: bool = True
    """Look up each token's attribute score, instead of running the model one token ahead."""
    word_starts_only: bool = True
    fade: float = 0.3
    """The share of past perturbations forgotten at each token."""
    ease: float = 3.0
    """Steps shrink once the text is within this many of the layer's errors of its goal."""
    low_precision: bool = True
    """Multiply in int8 on a CPU and in bfloat16 on a GPU, where the hardware can."""


NO_SHORTCUTS = Shortcuts(
    layers=None,
    tokens=None,
    tabulated=False,
    word_starts_only=False,
    fade=0.0,
    ease=0.0,
    low_precision=False,
)


@dataclass(frozen=True)
class Rewinding:
    alarm: float = 0.07
    """A clause is written again once the flaw head's hazards for its last few tokens pass this."""
    tokens: int = 48
    """The most that one draft may take back, which bounds the time."""


@dataclass(frozen=True)
class Options:
    drafts: int = 4
    """How many candidates are written for each review."""
    temperature: float = 0.85
    markov_order: int = 3
    rows: int | None = None
    """The most GPT-2 candidates in one step. By default, what suits the device."""
    steering: Steering | None = Steering()
    shortcuts: Shortcuts = Shortcuts()
    dials: DialMethod = "bias"
    """What moves GPT-2 toward a dial's words. All three also pick among drafts."""
    dials_in_header: bool = True
    score_in_header: bool = True
    adapter: bool = True
    flaw_head: bool = True
    flaws_by_pplm: bool = False
    """Also steer away from flaws. Beside rewinding and picking, it costs too much variety."""
    rewinding: Rewinding | None = Rewinding()
