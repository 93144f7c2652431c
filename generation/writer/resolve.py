"""Settles what a request leaves open, where that takes a model and not only the seed."""

from collections import Counter

from generation.engines.markov.chain import Group
from generation.engines.registry import LoadedModel
from generation.errors import SommelierError
from generation.request.tasks import Request, ResolvedRequest, resolve
from generation.text.words import words


def resolve_with_model(request: Request, loaded: LoadedModel) -> ResolvedRequest:
    if request.task == "invent":
        return _invented(request, loaded)
    if request.task == "complete":
        return _in_keeping(request, loaded)
    return resolve(request, loaded.model.lexicon)


def _invented(request: Request, loaded: LoadedModel) -> ResolvedRequest:
    """The review opens with the new name, which then counts as the wine's own."""
    resolved = resolve(request.model_copy(update={"subject": None}), loaded.model.lexicon)
    if not (name := request.subject or loaded.namer.name("", resolved.family, request.seed)):
        raise SommelierError("I can't think of a new name. Try again.")
    origin = resolved.origin if request.origin else ()
    opening = request.opening or f"This {name}"
    return resolved.model_copy(update={"subject": name, "origin": origin, "opening": opening})


def _in_keeping(request: Request, loaded: LoadedModel) -> ResolvedRequest:
    """A half-written review goes on in its own mood, about the kind of wine that it describes."""
    said, catalogue = words(request.opening), loaded.model.lexicon
    moods = [Group(sentiment=mood) for mood in ("neutral", "positive", "negative")]
    mood, family = loaded.naive_bayes.likeliest(said, moods).sentiment, request.family
    if not (request.subject or family) and catalogue.families:
        sizes = Counter(subject.family for subject in catalogue.subjects.values() if subject.family)
        family = loaded.naive_bayes.likeliest(
            said, [Group(family=f) for f, _ in sizes.most_common()]
        ).family
    resolved = resolve(request.model_copy(update={"sentiment": mood, "family": family}), catalogue)
    return resolved.model_copy(update={"origin": resolved.origin if request.origin else ()})
