"""From labelled notes to a model folder: every stage of `sommelier train --labels`, in order."""

import shutil
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from generation.artifacts.folder import ADAPTER, ModelFolder, ModelStore
from generation.engines.gpt2.attribute import Heads
from generation.engines.gpt2.base import fetch_base, load_tokenizer
from generation.engines.gpt2.model import Gpt2
from generation.engines.gpt2.stock import STOCK_FILE
from generation.errors import SommelierError
from generation.options import Options
from generation.wine.cliches import ESTATE_FACT
from generation.writer.writer import Writer
from training.core.curves import save_curves
from training.core.files import CHECKPOINT, DRAFT, workspace_for
from training.core.loop import Run, Schedule, fit
from training.core.network import Network
from training.core.progress import Progress
from training.core.quantized import quantize
from training.data.corpus import train_and_validation
from training.data.families import families
from training.data.presets import Preset
from training.evaluation.likelihood import fit_on
from training.evaluation.samples import spread_of_requests, write_all
from training.finetune.heads import ROWS_NEEDED, fit_heads
from training.sense.flaw_head import fit_flaw_attribute, fit_flaw_head, read_notes
from training.sense.repairs import repairs_objective
from training.sense.stock import count_stock_phrases

_FEWEST_OF_EACH = 20
_NOTES_FOR_STOCK = 600
_ROWS_FOR_A_CHECK = 96
_MOST_EXTRA_ERROR = 0.1


def train_on_labels(
    notes: pd.DataFrame,
    rows: pd.DataFrame,
    preset: Preset,
    schedule: Schedule,
    start: ModelFolder,
    model_store: ModelStore,
    runs: Path,
    progress: Progress,
    inspect: Callable[[ModelFolder], None] = lambda _: None,
) -> ModelFolder:
    """Trains on the repairs, if `notes` have any, then fits the flaw head and counts stock phrases.
    It resumes, and calls `inspect`, as `finetune.train` does."""
    flawed = int(notes["quote"].notna().sum())
    if min(flawed, len(notes) - flawed) < _FEWEST_OF_EACH:
        raise SommelierError(
            f"That takes {_FEWEST_OF_EACH} flawed notes and {_FEWEST_OF_EACH} sound ones; "
            f"there are {flawed} and {len(notes) - flawed}."
        )
    parent, (rows, _) = model_store.before_votes(start), train_and_validation(rows, preset)
    identity = f"{parent.version}{notes.to_csv()}{rows['text'].to_csv(index=False)}"
    with workspace_for(runs, f"{parent.manifest.corpus} labels", identity) as workspace:
        draft = ModelFolder(shutil.copytree(parent.path, workspace / DRAFT))
        start.copy_parts(draft)
        repairs = notes.dropna(subset="repaired")
        if preset.domain == "wine":
            repairs = repairs[~repairs["repaired"].astype(str).str.contains(ESTATE_FACT)]
        figures = {"labelled_notes": len(notes), "repairs": len(repairs)}
        manifest = parent.manifest.carried_on(
            parent=parent.version, metrics=parent.manifest.metrics | figures
        )
        draft.save_manifest(manifest)
        if len(repairs):
            if rows.empty:
                raise SommelierError("The corpus has no reviews to mix in with the repairs.")
            rows = rows.assign(family=families(rows, preset, parent.lexicon))
            run = _learn(repairs, rows, schedule, draft, parent, workspace, progress)
            save_curves(draft, {"gpt2: Repairs": run}, parent)
        gpt2 = Gpt2(draft, Options(flaw_head=False))
        head = fit_flaw_head(read := read_notes(gpt2, notes, progress))
        head.save(draft.path)
        fit_flaw_attribute(read, head, gpt2.decoder).save(draft.path)
        _count_stock(draft, gpt2, rows, progress)
        inspect(draft)
        return model_store.add(draft.path, manifest.corpus)


def _count_stock(draft: ModelFolder, gpt2: Gpt2, rows: pd.DataFrame, progress: Progress) -> None:
    """Only a large corpus shows how often a phrase should be used."""
    if len(rows) < ROWS_NEEDED:
        return
    (draft.path / STOCK_FILE).unlink(missing_ok=True)
    writer = Writer(draft, Options(drafts=1))
    requests = spread_of_requests(draft.lexicon, _NOTES_FOR_STOCK)
    reviews = filter(None, write_all(writer, requests, "Stock phrases", progress))
    written = pd.DataFrame([(r.text, r.points) for r in reviews], columns=["text", "score"])
    tokens = len(gpt2.decoder.embeddings)
    count_stock_phrases(gpt2.tokenizer, tokens, written, rows).save(draft.path)


def _learn(
    repairs: pd.DataFrame,
    rows: pd.DataFrame,
    schedule: Schedule,
    draft: ModelFolder,
    parent: ModelFolder,
    workspace: Path,
    progress: Progress,
) -> Run:
    """The attribute layer is fitted again only if the new adapter has put it out."""
    base, lexicon = fetch_base(draft.manifest.base), draft.lexicon
    network, tokenizer = Network(base, parent.path / ADAPTER), load_tokenizer(base)
    quantize(network)
    vocabulary = Heads.load(parent.path, network.device).vocabulary
    objective = repairs_objective(network, tokenizer, repairs, rows, lexicon, vocabulary)
    run = fit(objective, schedule, workspace / CHECKPOINT, "Repairs", progress)
    network.save_adapter(draft.path / ADAPTER, draft.manifest.base)
    if len(rows) >= ROWS_NEEDED:
        sample = rows.sample(_ROWS_FOR_A_CHECK, random_state=0)
        before, after = (fit_on(sample, model).error for model in (parent, draft))
        if after > (1 + _MOST_EXTRA_ERROR) * before:
            fit_heads(network, tokenizer, rows, lexicon, vocabulary, progress).save(draft.path)
    return run
