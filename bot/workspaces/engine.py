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
    spec, wishes = ENGINES[engine], tidy(typed).replace(request.opening, "")
    is_named = any(term.kind == "engine" for term in parser.vocabulary.read(wishes))
    # Another corpus's model may lack the small networks.
    is_able = request.task in spec.tasks and (not spec.part or is_wine(parser.lexicon))
    return request.model_copy(update={"engine": engine}) if is_able and not is_named else request
