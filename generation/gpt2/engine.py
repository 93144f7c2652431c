"""The GPT-2 engine: turns briefs into rows of a batch, and its choices into drafts."""

from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray

from generation.engine import Draft, Job
from generation.errors import SommelierError
from generation.folder import ADAPTER, ModelFolder
from generation.gpt2.attribute import Heads
from generation.gpt2.base import best_device, end_token, fetch_base, load_tokenizer
from generation.gpt2.batch import Batch, Row
from generation.gpt2.decoder import Decoder
from generation.gpt2.pen import Dictionary, Pen
from generation.guards import missing_keywords
from generation.header import header
from generation.options import Options
from generation.request import Brief

_FEWEST_WORDS = 20
_FEWEST_TOKENS = 8
_ENOUGH_TOKENS = 56  # from here on, the next full stop is the last
_MOST_TOKENS = 100
_LONGEST_PROMPT = 156
_LEAST_LIKELY = -12.0
_FLUENCY_WEIGHT = 1.0


@dataclass
class _Candidate:
    job: Job
    pen: Pen
    seed: tuple[int, int]
    """Each token's noise comes from this alone, however wide other rows make the choices."""
    typed: int
    wanted: dict[str, list[int]]
    """The keywords still to come, each with its tokens."""
    tokens: int = 0
    steered_tokens: int = 0
    log_prob: float = 0.0


@dataclass
class _Progress:
    unfinished: int
    drafts: list[Draft] = field(default_factory=list)


class Gpt2Engine:
    def __init__(self, model: ModelFolder, options: Options) -> None:
        base, device = fetch_base(model.manifest.base), best_device()
        self._options = options
        self._tokenizer = load_tokenizer(base)
        self._end = end_token(self._tokenizer)
        every_token = [[token] for token in range(self._tokenizer.get_vocab_size())]
        self._pieces: list[str] = self._tokenizer.decode_batch(every_token)
        self._dictionary = Dictionary(model.lexicon)
        adapter = model.path / ADAPTER if options.adapter else None
        decoder = Decoder(base, adapter, device, options.shortcuts.half_precision)
        heads = Heads.load(model.path, device)
        self._spread, self._scale = float(heads.spread), model.lexicon.scale
        starts_word = torch.tensor([piece.startswith(" ") for piece in self._pieces], device=device)
        self.batch = Batch(decoder, heads, starts_word, options.steering, options.shortcuts)
        self._candidates: dict[Row, _Candidate] = {}
        self._jobs: dict[Job, _Progress] = {}
        self._warm_up()

    @property
    def has_room(self) -> bool:
        return not self._jobs or len(self._candidates) + self._options.drafts <= self._options.rows

    def prompt(self, brief: Brief) -> list[int]:
        text = header(
            brief.subject,
            family=brief.family,
            origin=brief.origin,
            score=brief.score if self._options.score_in_header else None,
            author=brief.author,
            keywords=brief.keywords,
            plain=True,
        )
        return [self._end, *self._tokenizer.encode(text).ids, *self._spell(brief.opening)]

    def start(self, job: Job) -> None:
        brief, prompt = job.brief, self.prompt(job.brief)
        if len(prompt) > _LONGEST_PROMPT:
            raise SommelierError("That opening is too long for GPT-2. Shorten it.")
        typed = len(self._spell(brief.opening))
        wanted = {k: self._spell(k) for k in missing_keywords(brief.opening, brief.keywords)}
        for keyword, tokens in wanted.items():
            if any("\ufffd" in self._pieces[token] for token in tokens):  # part of a letter
                raise SommelierError(f"GPT-2 cannot spell “{keyword}”. The markov engine can.")
        seeds = [(job.seed, draft) for draft in range(self._options.drafts)]
        rows = [Row(list(prompt), brief.score, list(wanted.values())) for _ in seeds]
        self.batch.add(rows, typed)
        for row, seed in zip(rows, seeds, strict=True):
            pen = Pen(brief, self._dictionary)
            self._candidates[row] = _Candidate(job, pen, seed, typed, dict(wanted))
        self._jobs[job] = _Progress(len(rows))

    def step(self) -> dict[Job, list[Draft]]:
        choices = self.batch.step()
        per_row = zip(
            list(self.batch.rows),
            choices.tokens.tolist(),
            choices.log_probs.cpu().numpy(),
            choices.unsteered.tolist(),
            choices.steerable.tolist(),
            strict=True,
        )
        for row, tokens, log_probs, unsteered, steerable in per_row:
            candidate = self._candidates[row]
            if candidate.tokens >= _ENOUGH_TOKENS and self._may_end(candidate):
                self._finish(row, complete=True)
            elif (index := self._choose(candidate, tokens, log_probs)) is None:
                self._finish(row, complete=self._may_end(candidate))
            elif tokens[index] == self._end:
                self._finish(row, complete=True)
            else:
                candidate.log_prob += unsteered[index]
                candidate.steered_tokens += steerable[index] and bool(self._options.steering)
                self._write(row, tokens[index])
        finished = [job for job, progress in self._jobs.items() if not progress.unfinished]
        return {job: self._jobs.pop(job).drafts for job in finished}

    def _choose(
        self, candidate: _Candidate, tokens: list[int], log_probs: NDArray[np.float32]
    ) -> int | None:
        """Draws among the tokens that the pen allows; None at a dead end."""
        if candidate.tokens == _MOST_TOKENS:
            return None
        pen, pieces = candidate.pen, [self._pieces[token] for token in tokens]
        # Sorting by Gumbel noise is drawing without replacement, so only winners need checking.
        noise = np.random.default_rng((*candidate.seed, candidate.tokens)).gumbel(size=len(tokens))
        keys = log_probs / self._options.temperature - [pen.cost(piece) for piece in pieces] + noise
        for index in np.argsort(-keys).tolist():
            if log_probs[index] > _LEAST_LIKELY and (
                self._may_end(candidate)
                if tokens[index] == self._end
                else pen.allows(pieces[index])
            ):
                return int(index)
        return None

    def _may_end(self, candidate: _Candidate) -> bool:
        return (
            candidate.pen.at_sentence_end
            and candidate.pen.word_count >= _FEWEST_WORDS
            and candidate.tokens >= _FEWEST_TOKENS
            and not candidate.wanted
        )

    def _write(self, row: Row, token: int) -> None:
        candidate = self._candidates[row]
        row.tokens.append(token)
        candidate.pen.write(self._pieces[token])
        candidate.tokens += 1
        if candidate.wanted:
            missing = missing_keywords(candidate.pen.text, candidate.wanted)
            candidate.wanted = {keyword: candidate.wanted[keyword] for keyword in missing}
            row.bag = list(candidate.wanted.values())

    def _finish(self, row: Row, complete: bool) -> None:
        candidate = self._candidates.pop(row)
        self.batch.remove(row)
        progress = self._jobs[candidate.job]
        progress.unfinished -= 1
        if complete:
            progress.drafts.append(self._draft(candidate, row.predicted_score))

    def _draft(self, candidate: _Candidate, predicted: float) -> Draft:
        brief, is_picking = candidate.job.brief, self._options.drafts > 1
        miss = abs(predicted - brief.score) / self._spread
        return Draft(
            text=candidate.pen.text,
            tokens=candidate.typed + candidate.tokens,
            steered_tokens=candidate.steered_tokens,
            merit=_FLUENCY_WEIGHT * candidate.log_prob / candidate.tokens - miss,
            off_mood=is_picking
            and miss > 1
            and self._scale.sentiment(predicted) != brief.sentiment,
        )

    def _spell(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(f" {text}").ids) if text else []

    def _warm_up(self) -> None:
        """The first step packs the backward pass's weights, which no request should wait for."""
        row = Row([self._end, self._end], score=0.0)
        self.batch.add([row])
        self.batch.step()
        self.batch.remove(row)
