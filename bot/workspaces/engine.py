"""A workspace's default engine."""

from generation.engines.registry import ENGINES
from generation.request.parsing.parser import Parser
from generation.request.tasks import DEFAULT_ENGINE, ProseRequest, Request
from generation.text.words import tidy
from generation.wine.tables import is_wine


def with_default_engine(request: Request, engine: str, typed: str, parser: Parser) -> Request:
    """Unless the request names its own, or is one that this engine cannot write."""
    if not (isinstance(request, ProseRequest) and request.engine == DEFAULT_ENGINE):
        return request
    spec = ENGINES[engine]
    is_able = request.task in spec.tasks and (not request.only or "only" in spec.follows)
    # Another corpus may lack the small networks.
    is_there = not spec.part or is_wine(parser.lexicon)
    if is_able and is_there and not names_engine(typed, request, parser):
        return request.model_copy(update={"engine": engine})
    return request


def names_engine(typed: str, request: ProseRequest, parser: Parser) -> bool:
    """The request cannot tell, since it holds the usual engine either way."""
    wishes = tidy(typed).replace(request.opening, "")
    return any(term.kind == "engine" for term in parser.vocabulary.read(wishes))
