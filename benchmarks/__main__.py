"""`make benchmark`: every comparison of speed, in one run. Nothing is kept between runs."""

import platform
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import torch
import typer

from benchmarks.decoding import decoding
from benchmarks.finetuning import finetuning
from benchmarks.kernels import kernels
from benchmarks.markov import markov
from benchmarks.precision import precision
from benchmarks.timing import Table
from bot.cli.shared import print_rows
from generation.artifacts.folder import HOUSE, ModelFolder
from generation.engines.devices import best_device
from training.data.families import families
from training.data.importing import read_rows
from training.data.presets import WINE
from training.evaluation.synthetic import read_synthetic


def main(
    parts: Annotated[
        list[str] | None, typer.Argument(help="decoding, kernels, precision, finetuning, markov")
    ] = None,
    corpus: Annotated[Path | None, typer.Option(help="Default: the starter reviews.")] = None,
    runs: Annotated[int, typer.Option(min=1)] = 7,
    reference_runs: Annotated[int, typer.Option(min=0, help="Each takes minutes.")] = 1,
) -> None:
    model = ModelFolder(HOUSE)
    rows = read_rows(corpus, WINE) if corpus else read_synthetic(model)
    rows = rows.assign(family=families(rows, WINE, model.lexicon)) if corpus else rows
    tables: dict[str, Callable[[], Table]] = {
        "decoding": lambda: decoding(model, runs, reference_runs),
        "kernels": lambda: kernels(runs),
        "precision": lambda: precision(model, rows),
        "finetuning": lambda: finetuning(model, rows),
        "markov": lambda: markov(model, rows),
    }
    if unknown := set(parts or ()) - set(tables):
        raise typer.BadParameter(f"{', '.join(unknown)}. Choose from {', '.join(tables)}.")
    cpu = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
    hardware = torch.cuda.get_device_name() if best_device().type == "cuda" else cpu
    print(f"{hardware}, {torch.get_num_threads()} threads, torch {torch.__version__}\n")
    for part in parts or tables:
        print_rows(tables[part](), as_json=False)


typer.run(main)
