"""What training one small network is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from generation.artifacts.folder import ModelFolder, PartName
from generation.artifacts.part import Part
from training.core.loop import Objective, Run, Schedule, Tokenized, fit
from training.core.progress import Progress
from training.data.presets import Preset
from training.gate.retention import Error


@dataclass(frozen=True)
class Plan:
    name: PartName
    passes: float | None = None
    minutes: float | None = None
    fresh: bool = False
    author: str | None = None
    without_names: bool = False


@dataclass(frozen=True)
class PartContext:
    plan: Plan
    model: ModelFolder
    rows: pd.DataFrame
    held_back: pd.DataFrame
    preset: Preset
    workspace: Path
    progress: Progress
    runs: dict[str, Run] = field(default_factory=dict)
    """Those done so far, by stage."""

    def fit[Item: Tokenized](
        self, objective: Objective[Item], stage: str, passes: float, share: float = 1.0
    ) -> None:
        """`passes` is the default, and `share` this stage's part of the time allowed."""
        minutes = self.plan.minutes and self.plan.minutes * share
        schedule = Schedule(self.plan.passes or passes, minutes)
        checkpoint = self.workspace / f"{stage}.safetensors"
        self.runs[stage] = fit(objective, schedule, checkpoint, stage, self.progress)


class Trained(NamedTuple):
    part: Part
    error: Callable[[ModelFolder], float]
    """Of any model's part of this name, on the held-back rows."""
    retention: Callable[[ModelFolder, ModelFolder], list[Error]]
    """Takes the old model and the new one, and compares their parts on what the old could do."""
