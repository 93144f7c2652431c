"""Decides what to have a model write, and lays the measures out as rows."""

import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import cycle

import pandas as pd

from generation.artifacts.catalogue import SENTIMENTS
from generation.artifacts.folder import ModelFolder
from generation.errors import SommelierError
from generation.options import Options
from generation.request.tasks import ReviewRequest
from generation.text.mentions import missing_keywords
from generation.writer.writer import Writer
from training.core.progress import Progress
from training.evaluation import measures
from training.evaluation.intervals import proportion
from training.evaluation.judge import Judge
from training.evaluation.likelihood import loss_on
from training.evaluation.real import RealReviews
from training.evaluation.samples import spread_of_requests, write_all

type Row = dict[str, str | float | None]
type Measure = Callable[[pd.DataFrame], float | None]

_ENGINES: tuple[str, ...] = ("gpt2", "markov")
_CONTRARY_OPENINGS = {"positive": "This wine is awful", "negative": "This wine is superb"}
_KEYWORDS = (
    *("pepper", "smoked meat", "honey", "leather", "wet stone", "violet", "grapefruit", "tobacco"),
    *("black olive", "butter", "mushroom", "cherry cola", "petrol", "fig", "sea salt", "bacon"),
    *("marmalade", "tennis ball", "oysters"),
)


class Evaluation:
    def __init__(
        self,
        model: ModelFolder,
        options: Options,
        requests: int | Sequence[ReviewRequest],
        progress: Progress,
    ) -> None:
        """Someone's own `requests` are measured as they stand, with no variations on them."""
        self._model, self._options, self._progress = model, options, progress
        self._catalogue = model.lexicon
        self._is_own = not isinstance(requests, int)
        if isinstance(requests, int):
            requests = spread_of_requests(self._catalogue, requests, seed=2)
        self._requests = requests
        self._mood = partial(
            measures.mood_obeyed, judge=Judge.load(model.path), catalogue=self._catalogue
        )

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self._model, self._options)

    @cached_property
    def _poured(self) -> dict[str, pd.DataFrame]:
        return self._by_engine(self._requests, "Reviews")

    def quality(self, real: RealReviews | None) -> list[Row]:
        held_out = self._with_moods(real.held_out) if real and len(real.held_out) else None
        sample = None if held_out is None else held_out.head(len(self._requests))

        def row(
            name: str,
            measure: Measure,
            written: dict[str, pd.DataFrame] = self._poured,
            reals: pd.DataFrame | None = held_out,
        ) -> Row:
            self._progress(name, 0.0, "")
            figures = {str(engine): measure(rows) for engine, rows in written.items()}
            real_figure = None if reals is None else measure(reals)
            self._progress(name, 1.0, "")
            return {"measure": name, **dict.fromkeys(_ENGINES), **figures, "real": real_figure}

        rows = [row(f"{mood} obeyed", partial(self._mood, mood=mood)) for mood in SENTIMENTS]
        rows += [row("answered", lambda r: proportion(len(r), len(self._requests)), reals=None)]
        if not self._is_own:
            rows += [
                row("mood obeyed after a contrary opening", self._mood, self._contrary(), None),
                row("requested words present", self._has_keywords, self._with_keywords(), None),
            ]
        rows += [
            row("has a flaw", partial(measures.flawed, catalogue=self._catalogue)),
            row("distinct trigrams", measures.distinct_trigrams, reals=sample),
            row("uses a superlative", measures.superlatives),
            row("mean words", measures.mean_words),
        ]
        if real:
            rows += [
                row("right family", real.right_family),
                row("has a word in no real review", real.has_new_word),
                row("copies 16 words", real.copied),
                row("detector's accuracy", real.detected, reals=sample),
            ]
        if real and not self._is_own:
            rows.append(row("author recognised", real.right_author, self._in_voices(real.authors)))
        if held_out is not None:
            loss = partial(loss_on, model=self._model, progress=self._progress)
            rows.append(row("loss on real reviews", loss, {"gpt2": held_out}, None))
        return rows

    def ablation(self) -> list[Row]:
        """Guards stay on throughout. Perplexity is under the unsteered, fine-tuned model."""
        everything = self._options
        header_only = replace(everything, steering=None, drafts=1, flaw_head=False)
        variants = {
            "plain GPT-2": replace(header_only, adapter=False),
            "header only": header_only,
            "header and picking": replace(everything, steering=None),
            "PPLM only": replace(everything, score_in_header=False, drafts=1),
            "PPLM and picking": replace(everything, score_in_header=False),
        }
        requests = self._requests if self._is_own else self._requests[: len(self._requests) // 2]
        written = {
            name: self._write(Writer(self._model, options), requests, name)
            for name, options in variants.items()
        }
        poured = self._poured["gpt2"]
        written["everything"] = poured[poured.index < len(requests)]
        return [
            {
                "variant": name,
                **{mood: self._mood(rows, mood=mood) for mood in SENTIMENTS},
                "perplexity": loss_on(rows, self._model, self._progress).exp()
                if len(rows)
                else None,
                "answered": proportion(len(rows), len(requests)),
            }
            for name, rows in written.items()
        ]

    def _contrary(self) -> dict[str, pd.DataFrame]:
        requests = [
            request.model_copy(update={"opening": _CONTRARY_OPENINGS[request.sentiment]})
            for request in self._requests
            if request.sentiment in _CONTRARY_OPENINGS
        ]
        return self._by_engine(requests[: len(self._requests) // 4], "Contrary openings")

    def _with_keywords(self) -> dict[str, pd.DataFrame]:
        rng = random.Random(0)
        requests = [
            request.model_copy(update={"keywords": tuple(rng.sample(_KEYWORDS, rng.randint(1, 3)))})
            for request in self._requests[: len(self._requests) // 4]
        ]
        return self._by_engine(requests, "Requested words")

    def _has_keywords(self, rows: pd.DataFrame) -> float:
        """Out of all that were asked for, so that a refusal counts as a miss."""
        missing = map(missing_keywords, rows["text"], rows["keywords"], strict=True)
        return proportion(sum(not words for words in missing), len(self._requests) // 4)

    def _in_voices(self, authors: Sequence[str]) -> dict[str, pd.DataFrame]:
        known = [author for author in authors if author in self._catalogue.authors]
        requests = [
            request.model_copy(update={"author": author})
            for request, author in zip(self._requests[::2], cycle(known), strict=False)
        ]
        return {"gpt2": self._write(self._writer, requests, "Voices")} if known else {}

    def _by_engine(self, requests: Sequence[ReviewRequest], stage: str) -> dict[str, pd.DataFrame]:
        written = {}
        for engine in _ENGINES:
            asked = [request.model_copy(update={"engine": engine}) for request in requests]
            written[engine] = self._write(self._writer, asked, f"{stage}, {engine}")
        if all(rows.empty for rows in written.values()):
            raise SommelierError(f"{self._model.version} wrote nothing that passed the guards.")
        return {engine: rows for engine, rows in written.items() if len(rows)}

    def _write(self, writer: Writer, requests: Sequence[ReviewRequest], stage: str) -> pd.DataFrame:
        """Indexed by request, without the openings, which the model did not write."""
        reviews = write_all(writer, requests, stage, self._progress)
        written = {
            number: request.model_dump()
            | {
                "text": review.text.removeprefix(request.opening),
                "score": review.points,
                "subject": review.variety,
                "family": review.family,
                "sentiment": review.sentiment,
            }
            for number, (request, review) in enumerate(zip(requests, reviews, strict=True))
            if review
        }
        columns = [*ReviewRequest().model_dump(), "text", "score"]
        return pd.DataFrame(written.values(), index=list(written), columns=columns)

    def _with_moods(self, rows: pd.DataFrame) -> pd.DataFrame:
        bands = self._catalogue.scale.moods.items()
        moods = {score: mood for mood, (low, high) in bands for score in range(low, high + 1)}
        return rows.assign(sentiment=rows["score"].map(moods))
