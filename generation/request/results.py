"""What comes back: a review, the critic's verdict, an invented name or a fact."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, TypeAdapter

from generation.artifacts.catalogue import Sentiment
from generation.request.resolved import ResolvedRequest

_NOT_APPLICABLE = {"variety": "", **dict.fromkeys(["family", "sentiment", "points", "resolved"])}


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
