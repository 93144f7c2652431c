"""Settles what a request leaves open, where that takes a model and not only the seed."""

from collections import Counter

from generation.engines import Kit
from generation.errors import SommelierError
from generation.markov.chain import Group
from generation.request import Brief, Request, make_brief
from generation.text import words


def brief_for(request: Request, kit: Kit) -> Brief:
    if request.task == "invent":
        return _invented(request, kit)
    if request.task == "complete":
        return _in_keeping(request, kit)
    return make_brief(request, kit.model.lexicon)


def _invented(request: Request, kit: Kit) -> Brief:
    """The review opens with the new name, which then counts as the wine's own."""
    brief = make_brief(request.model_copy(update={"subject": None}), kit.model.lexicon)
    if not (name := request.subject or kit.namer.name("", brief.family, request.seed)):
        raise SommelierError("I can't think of a new name. Try again.")
    origin = brief.origin if request.origin else ()
    opening = request.opening or f"This {name}"
    return brief.model_copy(update={"subject": name, "origin": origin, "opening": opening})


def _in_keeping(request: Request, kit: Kit) -> Brief:
    """A half-written review goes on in its own mood, about the kind of wine that it describes."""
    said, menu = words(request.opening), kit.model.lexicon
    moods = [Group(sentiment=mood) for mood in ("neutral", "positive", "negative")]
    mood, family = kit.hunch.likeliest(said, moods).sentiment, request.family
    if not (request.subject or family) and menu.families:
        sizes = Counter(subject.family for subject in menu.subjects.values() if subject.family)
        family = kit.hunch.likeliest(said, [Group(family=f) for f, _ in sizes.most_common()]).family
    brief = make_brief(request.model_copy(update={"sentiment": mood, "family": family}), menu)
    return brief.model_copy(update={"origin": brief.origin if request.origin else ()})
