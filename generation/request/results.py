"""What comes back: a review, the critic's verdict, an invented name or a fact."""

import math
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter, computed_field

from generation.artifacts.catalogue import Sentiment
from generation.request.resolved import ResolvedRequest

_NOT_APPLICABLE = {"variety": "", **dict.fromkeys(["family", "sentiment", "points", "resolved"])}


class TokenTrace(BaseModel):
    """The probabilities of one token that was written, with steering and without."""

    token: str
    steered: float
    unsteered: float
    preferred: tuple[tuple[str, float], ...]
    """The unsteered model's likeliest tokens there. The empty one ends the note."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def shift(self) -> float:
        """In nats."""
        return math.log(max(self.steered, math.ulp(0))) - math.log(max(self.unsteered, math.ulp(0)))


class _Result(BaseModel):
    text: str
    tokens: int
    steered_tokens: int = 0
    notice: str | None = None
    """Why another engine answered than the one asked for."""
    set_aside: tuple[str, ...] = ()
    """The parts of the request that were not followed, each as a phrase for the reader."""

    # The writer fills these in. With the request, they are all that it takes to get it again.
    engine: str = ""
    model: str = ""
    seed: int = 0
    options: dict[str, Any] = {}
    seconds: float = 0.0

    def record(self) -> dict[str, Any]:
        """With the same keys for every kind, as tables and JSON Lines want."""
        return {"text": self.text} | _NOT_APPLICABLE | self.model_dump(mode="json")


class Review(_Result):
    kind: Literal["review"] = "review"
    variety: str
    family: str | None = None
    sentiment: Sentiment
    points: int
    resolved: ResolvedRequest | None = None
    """What it was written to, with all that the seed drew. Older stored reviews lack it."""
    trace: tuple[TokenTrace, ...] = Field((), exclude_if=lambda trace: not trace)


class Verdict(_Result):
    kind: Literal["verdict"] = "verdict"
    sentiment: Sentiment
    points: int


class GrapeName(_Result):
    kind: Literal["name"] = "name"
    variety: str
    family: str | None = None


class Fact(_Result):
    kind: Literal["fact"] = "fact"
    variety: str = ""
    family: str | None = None


type Result = Annotated[Review | Verdict | GrapeName | Fact, Field(discriminator="kind")]
RESULT = TypeAdapter[Result](Result)
