"""Settles what a request leaves open, where that takes a model and not only the seed."""

from collections import Counter

from generation.artifacts.lexicon import Lexicon
from generation.dials.turning import turned
from generation.engines.loaded import LoadedModel
from generation.engines.markov.chain import Group
from generation.errors import SommelierError
from generation.request.resolved import ResolvedRequest, resolve
from generation.request.tasks import (
    CompletionRequest,
    InventionRequest,
    PoemRequest,
    ProseRequest,
)
from generation.text.words import words


def resolve_with_model(request: ProseRequest | PoemRequest, loaded: LoadedModel) -> ResolvedRequest:
    resolved = _without_dials(request, loaded)
    if resolved.only:
        return _with_capitals(resolved, loaded.model.lexicon)
    if not request.dials:
        return resolved
    counts = loaded.chain.word_counts(Group(family=resolved.family, sentiment=resolved.sentiment))
    return turned(resolved, request, counts.__getitem__)


def _with_capitals(resolved: ResolvedRequest, lexicon: Lexicon) -> ResolvedRequest:
    """A request's words are in lower case, but a note says `Meyer lemon`."""
    names = {word.lower(): word for phrase in lexicon.phrases for word in phrase.split()}
    phrases = {phrase.lower(): phrase for phrase in lexicon.phrases}

    def spelt(keyword: str) -> str:
        said = (w if w in lexicon.ordinary else names.get(w, w) for w in keyword.split())
        return phrases.get(keyword) or " ".join(said)

    return resolved.model_copy(update={"keywords": tuple(map(spelt, resolved.keywords))})


def _without_dials(request: ProseRequest | PoemRequest, loaded: LoadedModel) -> ResolvedRequest:
    match request:
        case InventionRequest():
            return _invented(request, loaded)
        case CompletionRequest():
            return _in_keeping(request, loaded)
    return resolve(request, loaded.model.lexicon)


def _invented(request: InventionRequest, loaded: LoadedModel) -> ResolvedRequest:
    """The review opens with the new name, which then counts as the wine's own."""
    resolved = _without_drawn_origin(request, loaded, subject=None)
    if not (name := request.wine.subject or loaded.namer.name("", resolved.family, request.seed)):
        raise SommelierError("I can't think of a new name. Try again.")
    opening = request.opening or f"This {name}"
    return resolved.model_copy(update={"subject": name, "opening": opening})


def _in_keeping(request: CompletionRequest, loaded: LoadedModel) -> ResolvedRequest:
    """A half-written review goes on in its own mood, about the kind of wine that it describes."""
    said, catalogue, bayes = words(request.opening), loaded.model.lexicon, loaded.naive_bayes
    moods = [Group(sentiment=mood) for mood in ("neutral", "positive", "negative")]
    mood, family = bayes.likeliest(said, moods).sentiment, request.wine.family
    if not (request.wine.subject or family) and catalogue.families:
        sizes = Counter(subject.family for subject in catalogue.subjects.values() if subject.family)
        family = bayes.likeliest(said, [Group(family=f) for f, _ in sizes.most_common()]).family
    return _without_drawn_origin(request, loaded, sentiment=mood, family=family)


def _without_drawn_origin(
    request: ProseRequest, loaded: LoadedModel, **changes: object
) -> ResolvedRequest:
    resolved = resolve(request.again(seed=request.seed, **changes), loaded.model.lexicon)
    return resolved if request.wine.origin else resolved.model_copy(update={"origin": ()})
