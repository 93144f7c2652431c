"""Turns a request's dials into what engines follow: bags of words to reach for, and words to shun.

A bag holds the dial's words that suit this note best, by how the model's own corpus uses them. So
`more fruity` offers a Riesling peaches and a Syrah plums, under any model.
"""

import math
import random
from collections.abc import Callable, Iterable

from generation.dials.dial import Dial, DialSetting
from generation.request.resolved import ResolvedRequest, WordBag
from generation.request.tasks import MOST_KEYWORDS, NoteRequest
from generation.text.mentions import forms_of, mentions
from generation.text.words import FUNCTION_WORDS, fold

MOST_OFFERED = 24
"""Words in all of one request's bags."""
_WORDS_WANTED = 2  # from all the bags together, at strength 1
_SHARE_OFFERED = 0.7  # the rest are left out by chance, so that notes differ
_TELLING_FOR_MORE, _TELLING_FOR_LESS = 0.5, 0.25
_LEAST_USE = 0.02  # of the commonest word's


def turned(
    resolved: ResolvedRequest, request: NoteRequest, uses: Callable[[str], float]
) -> ResolvedRequest:
    """`uses` says how often the corpus has a word in notes of this kind."""
    if not request.strength:
        return resolved
    rng = random.Random(request.seed)
    raised = [s.dial for s in request.dials if s.direction == "more"]
    asked = set(fold(" ".join(resolved.keywords)).split())
    shunned = {
        word
        for setting in request.dials
        if rng.random() < request.strength
        for word in _against(setting)
        if forms_of((word,)).isdisjoint(asked)
    }
    avoided = tuple(sorted({*resolved.avoided, *shunned}))
    bags = []
    for dial in raised:
        words = [w for w in _telling(dial, _TELLING_FOR_MORE) if not mentions(w, avoided)]
        room = min(math.ceil(_SHARE_OFFERED * len(words)), MOST_OFFERED // len(raised))
        count = max(1, round(_WORDS_WANTED * request.strength / len(raised)))
        if offered := _draw(dial, words, uses, rng)[:room]:
            bags.append(WordBag(tuple(offered), min(count, len(offered))))
    changes = {"dials": request.dials, "bags": tuple(bags), "avoided": avoided}
    return resolved.model_copy(update=changes)


def hints(resolved: ResolvedRequest) -> tuple[str, ...]:
    """For GPT-2's header: a word of each bag. Told of it, the model makes a place for it."""
    return tuple(bag.words[0] for bag in resolved.bags)


def as_keywords(resolved: ResolvedRequest, seed: int) -> ResolvedRequest:
    """For an engine that takes no bag: some of each one's words, which differ in every round."""
    if not resolved.bags:
        return resolved
    rng = random.Random(seed)
    # The words that suit best come first in a bag.
    drawn = (
        word
        for words, count in resolved.bags
        for word in rng.sample(words[: 2 * count + 2], rng.randint(1, count))
    )
    keywords = tuple(dict.fromkeys([*resolved.keywords, *drawn]))[: 2 * MOST_KEYWORDS]
    return resolved.model_copy(update={"keywords": keywords})


def unmet(settings: Iterable[DialSetting], text: str) -> list[DialSetting]:
    return [setting for setting in settings if not setting.is_met_by(text)]


def _against(setting: DialSetting) -> list[str]:
    dial = setting.dial
    if setting.direction == "less":
        return _telling(dial, _TELLING_FOR_LESS)
    bound = -_TELLING_FOR_MORE * max(map(abs, dial.weights.values()))
    return [w for w, weight in dial.weights.items() if weight <= bound and w not in FUNCTION_WORDS]


def _telling(dial: Dial, share: float) -> list[str]:
    """The words with at least this share of the greatest weight."""
    words = [word for word in dial.words if word not in FUNCTION_WORDS] or dial.words
    greatest = max((dial.weights[word] for word in words), default=0.0)
    return [word for word in words if dial.weights[word] >= share * greatest]


def _draw(
    dial: Dial, words: list[str], uses: Callable[[str], float], rng: random.Random
) -> list[str]:
    """A weighted shuffle. A phrase is as common as its rarest word."""
    counts = {word: min(map(uses, word.split())) for word in words}
    floor = _LEAST_USE * max([1.0, *counts.values()])
    odds = {word: dial.weights[word] ** 2 * (counts[word] + floor) ** 0.5 for word in words}
    return sorted(words, key=lambda word: rng.expovariate(1) / (odds[word] or math.ulp(1)))
