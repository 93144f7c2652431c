"""The library's one class. It imports each heavy part only when a call needs it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import batched, compress
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

from generation.artifacts.folder import HOUSE, ModelFolder, ModelStore
from generation.dials.dial import Dial, as_name
from generation.dials.store import DialStore, StoredDial
from generation.dials.trace import Trace
from generation.errors import SommelierError
from generation.options import Options
from generation.request.parsing.parser import Parser
from generation.request.results import Result, Review
from generation.request.tasks import (
    LARGEST_SEED,
    LONGEST_TYPED_TEXT,
    MOST_STRENGTH,
    NoteRequest,
    Request,
)

if TYPE_CHECKING:
    from generation.engines.critic.critic import Opinion
    from generation.engines.critic.engine import CriticEngine
    from generation.writer.writer import Writer
    from training.sheets.filling import FilledTable

type File = str | os.PathLike[str]
type OrError[Value] = Value | SommelierError

_AT_ONCE = 1024
_NON_COMMERCIAL = (
    "The house model, and any model trained from it, is for non-commercial use only "
    "(CC BY-NC-SA 4.0). To sell with these notes, train one on your own: sommelier train --fresh"
)


class Sommelier:
    """One model, loaded on first use. Use an instance from one thread at a time."""

    def __init__(
        self,
        model: File | ModelFolder | None = None,
        *,
        home: File | None = None,
        options: Options | None = None,
    ) -> None:
        """`model` is a version in the home folder or a model's own folder; by default, the house
        model. `home` has the stored dials; by default, it is the command line's."""
        given = home or os.environ.get("SOMMELIER_HOME") or user_data_path("sommelier")
        self._home, self._options = Path(given).expanduser(), options
        self._store, self._added = DialStore(self._home), dict[str, Dial]()
        if isinstance(model, ModelFolder):
            self.model = model
        elif model is None or Path(model).is_dir():
            self.model = ModelFolder(Path(model or HOUSE).resolve())
        else:
            self.model = ModelStore(self._home / "models").open(os.fspath(model))

    def parse(self, words: str | Sequence[str]) -> Request:
        """From the words of chat, or from a shell's arguments."""
        parser = self._parser_with_dials()
        return parser.parse(words) if isinstance(words, str) else parser.parse_arguments(words)

    def pour(
        self, request: str | Request = "", *, seed: int | None = None, strength: float | None = None
    ) -> Result:
        return _raised(next(self.pour_many([request], seed=seed, strength=strength)))

    def pour_many(
        self,
        requests: Iterable[str | Request],
        *,
        seed: int | None = None,
        strength: float | None = None,
    ) -> Iterator[OrError[Result]]:
        """Side by side, and in order: each one's result, or the error that `pour` would raise.
        Request i gets `seed` plus i."""
        for some in batched(self._settled(requests, seed, strength), _AT_ONCE, strict=False):
            yield from self._write(some)

    def pour_table(
        self,
        file: File,
        output: File | None = None,
        *,
        seed: int | None = None,
        strength: float | None = None,
    ) -> FilledTable:
        """A faithful note, or the reason that there is none, for each row of a spreadsheet.
        `output` is a new .csv, .tsv or .xlsx file to save it in."""
        from training.sheets import filling, saving

        if output:
            saving.check_target(Path(output))
        pour = partial(self.pour_many, seed=seed, strength=strength)
        table = filling.fill(Path(file), self._parser, pour)
        if self.model.manifest.borrows:
            table.notices.append(_NON_COMMERCIAL)
        if output:
            saving.save(table, Path(output))
        return table

    def trace(
        self, request: str | Request = "", *, seed: int | None = None, strength: float | None = None
    ) -> Trace:
        """The note that `pour` gives for this seed, with what steering did to it."""
        return _raised(next(self.trace_many([request], seed=seed, strength=strength)))

    def trace_many(
        self,
        requests: Iterable[str | Request],
        *,
        seed: int | None = None,
        strength: float | None = None,
    ) -> Iterator[OrError[Trace]]:
        for some in batched(self._settled(requests, seed, strength), _AT_ONCE, strict=False):
            # One kind after the other, since rows that share a batch share their rounding.
            steered = list(self._write([_note(r, trace=True) for r in some]))
            unsteered = self._write([_note(r, strength=0.0) for r in some])
            for review, twin in zip(steered, unsteered, strict=True):
                if isinstance(review, SommelierError):
                    yield review
                elif isinstance(review, Review):
                    yield Trace(review=review, unsteered=twin if isinstance(twin, Review) else None)

    def score(self, text: str) -> Opinion:
        return _raised(next(self.score_many([text])))

    def score_many(self, texts: Iterable[str]) -> Iterator[OrError[Opinion]]:
        limit = f"A text needs a word, and may have {LONGEST_TYPED_TEXT:,} characters at most."
        for some in batched(_several(texts), _AT_ONCE, strict=False):
            is_fit = [len(t) <= LONGEST_TYPED_TEXT and any(map(str.isalnum, t)) for t in some]
            opinions = iter(self._critic.judge(list(compress(some, is_fit))))
            yield from (next(opinions) if fit else SommelierError(limit) for fit in is_fit)

    @property
    def dials(self) -> dict[str, Dial]:
        """By name: all that `more` and `less` can turn."""
        return self._parser_with_dials().dials

    def add_dial(
        self,
        name: str,
        *,
        words: File | Iterable[str] | None = None,
        examples: File | Iterable[tuple[str, bool]] | None = None,
        keep: bool = False,
    ) -> StoredDial:
        """From words or from labelled texts, or a file of either. It replaces any of that name.
        With `keep` it is stored in the home folder, for the command line and the bot too."""
        from training.dials import files

        if words is not None and examples is None:
            listed = (
                files.read_words(Path(words)) if isinstance(words, str | os.PathLike) else words
            )
            made = StoredDial(dial=Dial.of_words(name, listed))
        elif examples is not None and words is None:
            from training.dials.fitting import fit_dial

            if isinstance(examples, str | os.PathLike):
                examples = files.read_examples(Path(examples))
            made = fit_dial(name, examples)
        else:
            raise SommelierError("A dial is made from words or from examples. Give one of the two.")
        if keep:
            files.save(self._store, made)
            self._added.pop(made.dial.name, None)
        else:
            self._added[made.dial.name] = made.dial
        return made

    def remove_dial(self, name: str) -> None:
        from training.dials import files

        if not self._added.pop(as_name(name), None):
            files.remove(self._store, name)

    @cached_property
    def _parser(self) -> Parser:
        return Parser(self.model.lexicon)

    def _parser_with_dials(self) -> Parser:
        return self._parser.with_dials([*self._store.dials(), *self._added.values()])

    @cached_property
    def _writer(self) -> Writer:
        from generation.writer.writer import Writer

        return Writer(self.model, self._options)

    @cached_property
    def _critic(self) -> CriticEngine:
        from generation.engines.critic.engine import CriticEngine

        return CriticEngine(self.model)

    def _settled(
        self, requests: Iterable[str | Request], seed: int | None, strength: float | None
    ) -> Iterator[OrError[Request]]:
        if strength is not None and not 0 <= strength <= MOST_STRENGTH:
            raise SommelierError(f"A strength runs from 0 to {MOST_STRENGTH}.")
        if seed is not None and not 0 <= seed <= LARGEST_SEED // 2 + 1:
            raise SommelierError("A seed runs from 0 to 2 to the power of 62.")
        for number, given in enumerate(_several(requests)):
            try:
                request = self.parse(given) if isinstance(given, str) else given
            except SommelierError as error:
                yield error
                continue
            if strength is not None and isinstance(request, NoteRequest):
                request = request.model_copy(update={"strength": strength})
            yield request if seed is None else request.model_copy(update={"seed": seed + number})

    def _write(self, requests: Sequence[OrError[Request]]) -> Iterator[OrError[Result]]:
        futures = self._writer.pour(r for r in requests if not isinstance(r, SommelierError))
        for request in requests:
            if isinstance(request, SommelierError):
                yield request
            elif isinstance(error := (future := next(futures)).exception(), SommelierError):
                yield error
            else:
                yield future.result()


def _note(request: OrError[Request], **changes: object) -> OrError[Request]:
    if isinstance(request, SommelierError):
        return request
    if isinstance(request, NoteRequest):
        return request.model_copy(update=changes)
    return SommelierError("Only a tasting note is steered, so only one can be traced.")


def _several[Item](items: Iterable[Item]) -> Iterable[Item]:
    if isinstance(items, str):
        raise TypeError("Give a list of texts, not one text.")
    return items


def _raised[Value](answer: OrError[Value]) -> Value:
    if isinstance(answer, SommelierError):
        raise answer
    return answer
