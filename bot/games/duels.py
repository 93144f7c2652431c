"""Sets up a duel: who writes the two notes, and one request that both are held to."""

import random
import re
from collections.abc import Sequence

from bot.delivery.jobs import Job
from bot.store.duels import Writer
from generation.artifacts.catalogue import Catalogue
from generation.engines.registry import ENGINES, review_engines
from generation.errors import SommelierError
from generation.request.resolved import resolve
from generation.request.tasks import DEFAULT_ENGINE, Request, ReviewRequest
from generation.text.words import joined

_LONGEST_OPENING = 500  # both notes must fit in one Slack section
_SHARE_OF_VERSIONS = 2 / 3
_VERSUS = re.compile(
    r'(?<!\S)([\w-]+) (?:vs?\.?|versus) ([\w-]+)(?=,|\s|$)(?!.*["”])', re.IGNORECASE
)


def take_rivals(typed: str) -> tuple[list[str], str]:
    """The two names in `gpt2 vs markov`, unless that is in quotes, and the rest of the request."""
    if not (found := _VERSUS.search(typed)):
        return [], typed
    rest = f"{typed[: found.start()]} {typed[found.end() :]}"
    return [name.lower() for name in found.groups()], rest.strip(" ,")


def named_writer(name: str, usual: Writer, versions: Sequence[str]) -> Writer:
    """Another engine of the active model, or the same engine of another version."""
    if name in versions:
        return usual._replace(model=name)
    for engine in review_engines():
        if name.replace("-", " ") in (engine.name, *engine.nicknames):
            return usual._replace(engine=engine.name)
    engines = joined((engine.name for engine in review_engines()), "or")
    raise SommelierError(
        f"Both notes are on one wine, and “vs” goes between their writers: {engines}, or a model "
        f"version such as {usual.model}. Try: duel merlot gpt2 vs markov"
    )


def drawn_rival(usual: Writer, previous: str | None, may_change_engine: bool) -> Writer:
    """Mostly the model before the active one, since that is what an admin needs evidence on."""
    if previous and (not may_change_engine or random.random() < _SHARE_OF_VERSIONS):
        return usual._replace(model=previous)
    if may_change_engine:
        return usual._replace(engine="markov" if usual.engine == DEFAULT_ENGINE else DEFAULT_ENGINE)
    return usual


def settled(request: Request, catalogue: Catalogue) -> ReviewRequest:
    """With the wine and the points that its seed draws, so that only the writing differs."""
    if not isinstance(request, ReviewRequest):
        raise SommelierError("A duel is between two tasting notes. Try: duel pinot positive")
    if len(request.opening) > _LONGEST_OPENING:
        raise SommelierError(f"In a duel, an opening has {_LONGEST_OPENING} characters at most.")
    resolved = resolve(request, catalogue)
    chosen: dict[str, object] = {"subject": resolved.subject}
    if request.dish:
        chosen["family"] = resolved.family
    if not request.everyday:  # points would undo what that asks for
        chosen["points"] = resolved.score
    return request.again(**chosen)


def jobs_for(request: ReviewRequest, writers: Sequence[Writer]) -> list[Job]:
    """In random order."""
    if request.only and any("only" not in ENGINES[each.engine].follows for each in writers):
        raise SommelierError("Only GPT-2 keeps to a list of descriptors, so name no other writer.")
    return [
        Job(request.again(engine=writer.engine), writer.model, votable=False)
        for writer in random.SystemRandom().sample(writers, len(writers))
    ]
