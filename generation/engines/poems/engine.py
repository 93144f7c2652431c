"""The poet: a noisy beam search over GPT-2's tokens, which keeps only what the form allows."""

import math
import random
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from generation.engines.gpt2.bag import NO_TOKEN
from generation.engines.gpt2.model import Gpt2
from generation.engines.gpt2.texts import Choices, Texts, advance
from generation.engines.loaded import LoadedModel
from generation.engines.poems.sounds import Sounds
from generation.engines.poems.verse import FORMS, Rules, Verse
from generation.engines.protocol import Draft, Job, Unavailable
from generation.errors import SommelierError
from generation.request.resolved import ResolvedRequest
from generation.text.mentions import words_to_shun
from generation.text.words import words

_BEAMS = 16
_CHILDREN = 3  # more from one beam would crowd the others out
_LEAST_LIKELY = -9.0
_NOISE = 0.6
_MOOD_WEIGHT = 2.0
_KEYWORD_CREDIT = 7.0


class _Beam(NamedTuple):
    verse: Verse
    log_prob: float = 0.0
    noise: float = 0.0
    parent: int = 0
    token: int = 0


def load(loaded: LoadedModel, _name: str) -> Poet:
    try:
        gpt2 = loaded.gpt2
    except Unavailable:
        reason = "A poem needs GPT-2, which could not be loaded. Try again later."
        raise SommelierError(reason) from None
    return Poet(gpt2, Sounds(loaded.model.lexicon.ordinary, loaded.chain.words_before(".")))


class Poet:
    def __init__(self, gpt2: Gpt2, sounds: Sounds) -> None:
        self._gpt2, self._sounds = gpt2, sounds
        with torch.inference_mode():
            self._stepper = gpt2.stepper(torch.zeros(0), None, _BEAMS)
        self._piece = cache(lambda token: gpt2.tokenizer.decode([token]))
        self._work: Iterator[dict[Job, list[Draft]]] | None = None

    @property
    def has_room(self) -> bool:
        return self._work is None

    def start(self, job: Job) -> None:
        if unknown := sorted(_words_asked(job.resolved) - self._sounds.syllables.keys()):
            raise SommelierError(f"I can't be sure how to say “{unknown[0]}” in a poem.")
        self._work = self._search(job)

    @torch.inference_mode()
    def step(self) -> dict[Job, list[Draft]]:
        """One token, so that reviews are not held up."""
        if finished := next(self._work) if self._work else {}:
            self._work = None
        return finished

    def _search(self, job: Job) -> Iterator[dict[Job, list[Draft]]]:
        resolved, stepper, rng = job.resolved, self._stepper, random.Random(job.seed)
        shunned = words_to_shun(resolved.avoided, resolved.keywords)
        rules, prompt = (
            Rules(FORMS[str(resolved.form)], self._sounds, shunned),
            self._gpt2.prompt(resolved, 1),
        )
        avoided = self._gpt2.bias_table[self._gpt2.biases.rows(resolved.family, None)[0]]
        texts, beams, drafts = stepper.read([prompt], 0), [_Beam(Verse())], list[Draft]()
        written, asked = 0, _words_asked(resolved)
        while beams:
            written += 1
            stepper.cache.reach(length := len(prompt.tokens) + written)
            choices = stepper.predict(texts, length, self._wanted(beams, rules, asked))
            scores = (texts.score_sum + choices.score)[:, 0] / written
            misses = ((scores - resolved.score).abs() / self._gpt2.heads.spread).tolist()
            ranked: list[tuple[float, _Beam]] = []
            for child in self._children(beams, choices, avoided, rules, rng):
                merit = child.log_prob + rules.promise(child.verse)
                merit -= _MOOD_WEIGHT * misses[child.parent]
                if rules.is_finished(child.verse):
                    drafts.append(Draft(child.verse.text, written, 0, merit))
                else:
                    said = len(asked & set(_said(child.verse)))
                    ranked.append((merit + child.noise + _KEYWORD_CREDIT * said, child))
            texts, beams = self._reseat(texts, choices, _best(ranked))
            yield {}
        yield {job: drafts}

    def _wanted(self, beams: list[_Beam], rules: Rules, asked: set[str]) -> Tensor:
        """Rhymes and requested words, which are put on offer however unlikely they are."""
        rows = []
        for verse, *_ in beams:
            wanted = [
                *rules.rhymes_within_reach(verse),
                *sorted(asked - set(_said(verse))),
            ]
            firsts = dict.fromkeys(self._gpt2.spell(word)[0] for word in wanted)
            rows.append(torch.tensor([*firsts, NO_TOKEN]))
        return pad_sequence(rows, True, NO_TOKEN).to(self._stepper.device)

    def _children(
        self,
        beams: list[_Beam],
        choices: Choices,
        avoided: Tensor,
        rules: Rules,
        rng: random.Random,
    ) -> Iterator[_Beam]:
        log_probs = (choices.log_probs + avoided[choices.tokens]).tolist()
        for row, (beam, tokens) in enumerate(zip(beams, choices.tokens.tolist(), strict=True)):
            for token, log_prob in zip(tokens, log_probs[row], strict=True):
                if log_prob > _LEAST_LIKELY and (
                    verse := rules.extend(beam.verse, self._piece(token))
                ):
                    noise = -_NOISE * math.log(rng.expovariate(1))
                    yield _Beam(verse, beam.log_prob + log_prob, beam.noise + noise, row, token)

    def _reseat(
        self, texts: Texts, choices: Choices, beams: list[_Beam]
    ) -> tuple[Texts, list[_Beam]]:
        """A beam's first child keeps its row of the cache, and the others get copies."""
        seats: dict[int, _Beam] = {}
        movers = [
            b for b in beams if b.parent >= len(beams) or seats.setdefault(b.parent, b) is not b
        ]
        for row, beam in zip(sorted(set(range(len(beams))) - set(seats)), movers, strict=True):
            self._stepper.cache.move(beam.parent, row)
            seats[row] = beam
        beams = [seats[row] for row in range(len(beams))]
        advance(texts, choices, texts.last, torch.ones_like(texts.last, dtype=torch.bool))
        texts = texts[texts.last.new_tensor([beam.parent for beam in beams])]
        texts.last.copy_(texts.last.new_tensor([beam.token for beam in beams]))
        return texts, beams


def _best(ranked: list[tuple[float, _Beam]]) -> list[_Beam]:
    kept: list[_Beam] = []
    children: Counter[int] = Counter()
    for _, beam in sorted(ranked, key=lambda item: -item[0]):
        children[beam.parent] += 1
        if children[beam.parent] <= (_CHILDREN if beam.verse.text else _BEAMS):
            kept.append(beam)
    return kept[:_BEAMS]


def _words_asked(resolved: ResolvedRequest) -> set[str]:
    return set(words(" ".join(resolved.keywords)))


def _said(verse: Verse) -> list[str]:
    return words(f"{verse.text} {verse.word}")
