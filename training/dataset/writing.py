"""Writes a dataset. Each row goes at once into a journal beside it, so the same command carries on
after an interruption, and the dataset itself appears only when it is whole."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd
from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from generation.artifacts.writes import writing_to
from generation.errors import SommelierError
from generation.text.spreadsheets import as_cell
from generation.writer.writer import Writer
from training.core.files import replacing
from training.core.progress import Progress
from training.dataset.plan import Plan, Row

_ATTEMPTS = 8


def _to_csv(rows: pd.DataFrame, path: Path) -> None:
    rows.map(as_cell).to_csv(path, index=False, quoting=csv.QUOTE_NONNUMERIC, encoding="utf-8-sig")


_FORMATS: dict[str, Callable[[pd.DataFrame, Path], object]] = {
    ".jsonl": lambda rows, path: rows.to_json(
        path, orient="records", lines=True, force_ascii=False
    ),
    ".csv": _to_csv,
    ".parquet": lambda rows, path: rows.to_parquet(path, index=False),
}


def write_dataset(path: Path, plan: Plan, count: int, writer: Writer, progress: Progress) -> None:
    if not (save := _FORMATS.get(path.suffix.lower())):
        raise SommelierError(f"The file's name must end in one of {', '.join(_FORMATS)}.")
    journal = path.with_name(f"{path.name}.partial")
    with _only_writer(path), writing_to(journal):
        if path.exists():
            raise SommelierError(f"{path} exists. Name another file, or delete it.")
        rows = {n: row for n, row in _resume(journal, plan).items() if n < count}
        for row in _missing_rows(plan, count, rows, writer, progress):
            with journal.open("ab") as file:
                if not file.tell():
                    _append(file, plan)
                _append(file, row)
        with replacing(path) as draft:
            save(pd.DataFrame(rows[number].model_dump() for number in range(count)), draft)
        journal.unlink()


@contextmanager
def _only_writer(path: Path) -> Iterator[None]:
    if not path.parent.is_dir():
        raise SommelierError(f"There is no folder {path.parent}.")
    lock = path.with_name(f"{path.name}.lock")
    try:
        held = FileLock(lock, blocking=False).acquire()
    except Timeout:
        raise SommelierError(f"Another command is writing {path}.") from None
    with held:
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def _append(file: BinaryIO, record: BaseModel) -> None:
    file.write(record.model_dump_json().encode() + b"\n")


def _resume(journal: Path, plan: Plan) -> dict[int, Row]:
    """By number. A last line that was cut short is dropped."""
    if not (journal.exists() and (written := journal.read_bytes())):
        return {}
    first, *lines = written.split(b"\n")
    try:
        began = Plan.model_validate_json(first)
        rows = [Row.model_validate_json(line) for line in lines[:-1]]
    except ValidationError:
        raise SommelierError(f"{journal} is damaged. Delete it to start again.") from None
    if other := [f"{name} {value}" for name, value in began if value != getattr(plan, name)]:
        raise SommelierError(
            f"{journal} was begun with {', '.join(other)}. "
            "Ask for the same to carry on, or delete it to start again."
        )
    with journal.open("rb+") as file:
        file.truncate(written.rfind(b"\n") + 1)
    return {row.id: row for row in rows}


def _missing_rows(
    plan: Plan, count: int, rows: dict[int, Row], writer: Writer, progress: Progress
) -> Iterator[Row]:
    """Adds them to `rows` too. One that fails, or repeats another, is asked for again with a new
    seed, since leaving it out would upset the balance."""
    texts, catalogue = {row.text for row in rows.values()}, writer.model.lexicon
    progress("Writing", len(rows) / count, "")
    for attempt in range(_ATTEMPTS):
        numbers = [number for number in range(count) if number not in rows]
        futures = writer.pour(plan.request(number, attempt, catalogue) for number in numbers)
        reason = "Its drafts only repeat other rows."
        for number, future in zip(numbers, futures, strict=True):
            try:
                review = future.result()
            except SommelierError as error:
                reason = str(error)
                continue
            if review.notice:
                raise SommelierError(f"The {plan.engine} engine could not be loaded.")
            if review.text not in texts:
                texts.add(review.text)
                rows[number] = plan.row(number, review)
                yield rows[number]
                progress("Writing", len(rows) / count, f"{len(rows):,} of {count:,}")
    if len(rows) < count:
        raise SommelierError(f"{count - len(rows):,} of the rows could not be written. {reason}")
