"""A fine-tuned GPT-2, steered by PPLM, that writes many drafts in one batch."""

from generation.engines.spec import EngineSpec

SPEC = EngineSpec(
    name="gpt2",
    title="GPT-2",
    loader=f"{__name__}.shrinking:load",
    nicknames=("gpt 2", "gpt", "pplm"),
    follows=("author", "origin", "bags", "only"),
    stand_in="markov",
    rounds=6,
    taste_weight=2.0,
    files="adapter/*",
)
