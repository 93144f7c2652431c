"""Reviews in verse: GPT-2, held to a form by a pronouncing dictionary."""

from generation.engines.spec import EngineSpec

SPEC = EngineSpec(
    name="poet",
    title="GPT-2, in verse",
    loader=f"{__name__}.engine:load",
    tasks=("haiku", "couplet"),
    follows=("author", "origin"),
    rounds=12,
)
