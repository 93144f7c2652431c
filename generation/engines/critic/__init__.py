"""The critic, which reads a review and guesses its points."""

from generation.engines.spec import EngineSpec

SPEC = EngineSpec(
    name="critic",
    title="the critic",
    loader=f"{__name__}.engine:load",
    tasks=("score",),
    part="critic",
)
