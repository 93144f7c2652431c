"""Faithful notes: are all descriptors used, is none added, and is the limit kept?

    python -m benchmarks.faithful test-reviews.csv

The descriptors come from real reviews. What was added is judged apart from the guards: by the
flavours that `sommelier wine build` found in the reviews, and by a pattern of its own for facts.
"""

import json
import random
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from generation.errors import SommelierError
from generation.request.results import Review
from generation.text.words import FUNCTION_WORDS, words
from generation.wine.flavours import flavours_in
from generation.wine.tables import tables
from sommelier import Sommelier
from training.data.importing import read_rows
from training.data.presets import WINE

_STRUCTURE = re.compile(r"\b(?:firm|soft|fine|silky|crisp|bright|fresh) (?:tannins|acidity)\b")
_FACT = re.compile(
    r"\d|\b(?:oak\w*|barrels?|aged|blend|estate|vine(?:yard)?s?|sweet|dry|years?|cellar|now)\b"
)
_NO_FLAVOURS = {"tannin", "bitterness"}
_FEWEST_REVIEWS = 50


class Case(NamedTuple):
    request: str
    descriptors: list[str]
    most_words: int
    most_characters: int


def cases(reviews: Path, count: int, seed: int) -> Iterator[Case]:
    """A third are 160-character cards. One review in five gives its own score too."""
    rng, varieties = random.Random(seed), tables().varieties
    for row in read_rows(reviews, WINE).sample(frac=1, random_state=seed).itertuples():
        text, grape = str(row.text), str(row.subject)
        found = dict.fromkeys([*flavours_in(text), *_STRUCTURE.findall(text)])
        if len(found) < 2 or grape not in varieties or varieties[grape].rows < _FEWEST_REVIEWS:
            continue
        descriptors = rng.sample([*found], min(len(found), 10))
        least = len(words(" ".join(descriptors))) + 8
        most = rng.choice([n for n in (20, 25, 35, 50) if n >= least])
        is_card = count % 3 == 0
        limit = "up to 160 characters" if is_card else f"under {most} words"
        score = f" {row.score} points" if count % 5 == 0 else ""
        request = f"{grape}{score} only {', '.join(descriptors)} {limit}"
        yield Case(request, descriptors, *((1000, 160) if is_card else (most - 1, 10_000)))
        if not (count := count - 1):
            return


def added(text: str, case: Case) -> list[str]:
    asked = {word[:4] for word in words(case.request)}
    listed = (name for name in tables().descriptors["flavours"] if " " not in name)
    flavours = set(listed) - FUNCTION_WORDS - _NO_FLAVOURS
    found = [*(word for word in words(text) if word in flavours), *_FACT.findall(text.lower())]
    return [word for word in found if word[:4] not in asked]


def has_all(text: str, case: Case) -> bool:
    said = f" {' '.join(words(text))} "
    return all(f" {' '.join(words(wanted))} " in said for wanted in case.descriptors)


def fits(text: str, case: Case) -> bool:
    return len(text.split()) <= case.most_words and len(text) <= case.most_characters


def main(
    reviews: Annotated[Path, typer.Argument(help="A table of wine reviews.")],
    model: Annotated[Path | None, typer.Option(help="Default: the house model.")] = None,
    count: Annotated[int, typer.Option(min=1)] = 100,
    seed: int = 0,
    save: Annotated[Path | None, typer.Option(help="For the notes, as JSON Lines.")] = None,
) -> None:
    library, asked = Sommelier(model), list(cases(reviews, count, seed))
    library.pour("merlot only plum, fig", seed=0)
    started = time.process_time()
    answers = list(library.pour_many([case.request for case in asked], seed=seed))
    seconds = time.process_time() - started

    notes = [(c, a) for c, a in zip(asked, answers, strict=True) if isinstance(a, Review)]
    for case, answer in zip(asked, answers, strict=True):
        said = answer if isinstance(answer, SommelierError) else answer.text
        print(case.request, said, sep="\n  ")
    for name, number in {
        "written": len(notes),
        "all used": sum(has_all(note.text, case) for case, note in notes),
        "none added": sum(not added(note.text, case) for case, note in notes),
        "within the limit": sum(fits(note.text, case) for case, note in notes),
    }.items():
        print(f"{name}: {number} of {len(asked)}")
    print("added:", *(word for case, note in notes for word in added(note.text, case)))
    print(f"words a note: {sum(len(words(note.text)) for _, note in notes) / len(notes):.1f}")
    print(f"CPU seconds a request: {seconds / len(asked):.2f}")
    if save:
        lines = (
            {"variety": n.variety, "points": n.points, "text": n.text, "request": case.request}
            for case, n in notes
        )
        save.write_text("".join(f"{json.dumps(line)}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    typer.run(main)
