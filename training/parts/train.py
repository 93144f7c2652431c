"""Trains one small network into a copy of the active model, and says whether it is any better."""

import shutil
from collections.abc import Callable
from pathlib import Path

import pandas as pd
import torch

from generation.artifacts.folder import ModelFolder, ModelStore, PartName, part_file
from generation.errors import SommelierError
from generation.text.words import fold
from training.core.curves import save_curves
from training.core.files import DRAFT, workspace_for
from training.core.progress import Progress
from training.data.corpus import split, with_real_scores
from training.data.excerpts import as_taught
from training.data.presets import Preset
from training.gate.decision import Verdict, character_writer_slips, fluency_texts
from training.gate.moods import MARGIN
from training.gate.retention import relative, slips
from training.parts.chars import train_namer, train_writer
from training.parts.context import PartContext, Plan, Trained
from training.parts.critic import train_critic

_TRAINERS: dict[PartName, Callable[[PartContext], Trained]] = {
    "critic": train_critic,
    "lstm": train_writer,
    "names": train_namer,
    "seq2seq": train_writer,
}
_FEWEST_ROWS = 30
_MOST_EXTRA_ERROR = 0.03


def train_part(
    rows: pd.DataFrame,
    preset: Preset,
    plan: Plan,
    active: ModelFolder,
    model_store: ModelStore,
    runs: Path,
    progress: Progress,
    mood_margin: float = MARGIN,
) -> tuple[ModelFolder, Verdict]:
    """Called again after a kill, it carries on from its checkpoint. `names` needs no rows."""
    rows, held_back = (
        (rows, rows) if plan.name == "names" else _split(as_taught(rows, preset), plan, active)
    )
    choices = plan.name, plan.fresh, plan.author, plan.without_names, active.version
    command = f"{active.manifest.corpus} {choices[:-1]}"
    with workspace_for(runs, command, f"{choices}{rows.to_csv(index=False)}") as workspace:
        torch.manual_seed(0)
        context = PartContext(plan, active, rows, held_back, preset, workspace, progress)
        part, error_of, retention = _TRAINERS[plan.name](context)

        draft = ModelFolder(shutil.copytree(active.path, workspace / DRAFT))
        part.save(part_file(draft.path, plan.name))
        save_curves(draft, {f"{plan.name}: {s}": run for s, run in context.runs.items()}, active)
        error, old = error_of(draft), active.manifest
        minutes = sum(run.seconds for run in context.runs.values()) / 60
        figures = {f"{plan.name}_error": error, f"{plan.name}_minutes": minutes}
        manifest = old.carried_on(
            from_votes=old.from_votes,
            # The parent of a model that has learned from votes is the one from before them.
            parent=old.parent if old.from_votes else active.version,
            metrics=old.metrics | {name: round(value, 3) for name, value in figures.items()},
        )
        draft.save_manifest(manifest)
        verdict = Verdict(True, f"its error on held-back rows is {error:.2f}")
        if active.part(plan.name):
            change = relative(
                "the error on held-back rows", error_of(active), error, _MOST_EXTRA_ERROR
            )
            slipped = slips([change, *retention(active, draft)])
            if not slipped and _TRAINERS[plan.name] is train_writer:
                slipped = character_writer_slips(plan.name, draft, active, mood_margin, progress)
            verdict = Verdict(not slipped, slipped or str(change))
        return model_store.add(draft.path, old.corpus), verdict


def _split(
    rows: pd.DataFrame, plan: Plan, active: ModelFolder
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if plan.author:
        authors = rows["author"].dropna()
        rows = rows.loc[authors.index[authors.map(fold) == fold(plan.author)]]
        if rows.empty:
            known = ", ".join(sorted(set(authors))) or "nobody"
            raise SommelierError(f"The corpus has nothing by {plan.author}. It has: {known}.")
    usable = with_real_scores(rows) if plan.name == "critic" else rows
    if len(usable) < _FEWEST_ROWS:
        which = "rows" if len(usable) == len(rows) else "rows whose scores were not guessed"
        raise SommelierError(
            f"Training needs {_FEWEST_ROWS} {which}; there are only {len(usable)}."
        )
    training, held_back = split(usable)
    if len(held_back) < _FEWEST_ROWS:
        training, held_back = split(usable, percent=15)
    if held_back.empty:
        raise SommelierError("Training needs more rows: none of these is among those held back.")
    if not plan.author:  # so that a few rows cannot replace what was learned from many
        held_back = fluency_texts(held_back, active).head(1000)
    return training, held_back
