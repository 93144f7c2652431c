"""Every engine. A new one is a folder that describes it, and one line here."""

from generation.engines import chars, critic, facts, gpt2, markov, poems
from generation.engines.spec import EngineSpec
from generation.errors import SommelierError
from generation.request.tasks import InventionRequest, ProseRequest, Request

ENGINES = {
    spec.name: spec
    for spec in (
        gpt2.SPEC,
        markov.SPEC,
        *chars.SPECS,
        poems.SPEC,
        critic.SPEC,
        facts.SPEC,
    )
}


def review_engines() -> list[EngineSpec]:
    """Those that a request can name."""
    return [spec for spec in ENGINES.values() if "review" in spec.tasks]


def engine_for(request: Request) -> EngineSpec:
    able = {name: spec for name, spec in ENGINES.items() if request.task in spec.tasks}
    name = request.engine if isinstance(request, ProseRequest) else next(iter(able))
    if name not in able:
        raise SommelierError(f"There is no {name} engine for that. Use {', '.join(able)}.")
    return able[name]


def needs_torch(request: Request) -> bool:
    """A small network invents a grape's name, whichever engine reviews it."""
    return engine_for(request).needs_torch or isinstance(request, InventionRequest)
