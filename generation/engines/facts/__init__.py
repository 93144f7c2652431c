"""Answers questions from the tables of wine knowledge. No model takes part."""

from generation.engines.spec import EngineSpec

SPEC = EngineSpec(
    name="facts",
    title="the wine tables",
    loader=f"{__name__}.engine:load",
    tasks=("fact",),
    needs_torch=False,
)
