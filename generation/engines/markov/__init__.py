"""The Markov sommelier: a word chain conditioned on subject and mood."""

from generation.engines.spec import EngineSpec

SPEC = EngineSpec(
    name="markov",
    title="the Markov sommelier",
    loader=f"{__name__}.engine:load",
    needs_torch=False,
    rounds=40,
    taste_weight=0.4,
    files="markov.*",
)
