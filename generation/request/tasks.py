"""What can be asked: one type of request for each task. The seed decides whatever is left out.

A request crosses HTTP and is stored as one flat JSON object, told apart by its `task`.
"""

import random
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    model_serializer,
    model_validator,
)

from generation.artifacts.catalogue import Sentiment
from generation.artifacts.taste import Taste

LONGEST_TYPED_TEXT = 2000
MOST_KEYWORDS = 5
LONGEST_KEYWORD = 30
LARGEST_SEED = 2**63 - 1
DEFAULT_ENGINE = "gpt2"

type Keyword = Annotated[str, Field(min_length=1, max_length=LONGEST_KEYWORD)]


class _Value(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_by_name=True, serialize_by_alias=True
    )


class Wine(_Value):
    """What a note is about. In another corpus, the subject may be a product or a genre."""

    subject: str | None = None
    family: str | None = None
    origin: str | None = None


class _Request(_Value):
    TYPED: ClassVar[tuple[str, ...]] = ()
    """The fields that hold a person's own words, which are private and can be erased."""

    seed: int = Field(default_factory=lambda: random.getrandbits(31), ge=0, le=LARGEST_SEED)

    @property
    def typed_text(self) -> str:
        values = (getattr(self, name) for name in self.TYPED)
        return " ".join(filter(None, (v if isinstance(v, str) else " ".join(v) for v in values)))

    def without_typed_text(self) -> Self:
        fields = type(self).model_fields
        return self.model_copy(update={name: fields[name].default for name in self.TYPED})

    def again(self, **changes: object) -> Self:
        """The same request, with a new seed unless one is given. `changes` are flat fields."""
        return self.model_validate(self.model_dump(exclude={"seed"}) | changes)


class NoteRequest(_Request):
    """What the tasks that write about a wine have in common."""

    TYPED: ClassVar[tuple[str, ...]] = ("keywords",)

    wine: Wine = Wine()
    sentiment: Sentiment = "positive"
    points: int | None = None
    in_stars: bool = False
    """The points are stars, on a scale from 1 to 5."""
    author: str | None = None
    keywords: tuple[Keyword, ...] = Field((), max_length=MOST_KEYWORDS)
    taste: Taste | None = Field(None, exclude_if=lambda taste: taste is None)
    """What to lean toward, in place of the taste that the model has learned."""
    strength: float = Field(1.0, ge=0, le=3, exclude_if=lambda strength: strength == 1)
    """Multiplies PPLM's steps."""

    @model_validator(mode="before")
    @classmethod
    def _gather_wine(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or "wine" in fields:
            return fields
        rest = dict(fields)
        wine = {name: rest.pop(name) for name in Wine.model_fields if name in rest}
        return rest | {"wine": wine} if wine else rest

    @model_serializer(mode="wrap")
    def _flatten_wine(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        fields: dict[str, Any] = serialize(self)
        wine: dict[str, Any] = fields.pop("wine", {})
        return wine | fields


class ProseRequest(NoteRequest):
    TYPED = ("opening", "keywords")

    opening: str = Field("", max_length=LONGEST_TYPED_TEXT)
    """Words to carry on from."""
    longest: int | None = Field(None, ge=10, le=200)
    """A headline's characters."""
    engine: str = DEFAULT_ENGINE


class ReviewRequest(ProseRequest):
    task: Literal["review"] = "review"


class CompletionRequest(ProseRequest):
    """The opening decides the mood and, unless it is given, the family."""

    task: Literal["complete"] = "complete"


class InventionRequest(ProseRequest):
    """A review of a grape that does not exist. The subject, if any, is its name."""

    task: Literal["invent"] = "invent"


class PoemRequest(NoteRequest):
    task: Literal["haiku", "couplet"]


class NameRequest(_Request):
    TYPED = ("letters",)

    task: Literal["name"] = "name"
    letters: str = Field("", max_length=LONGEST_TYPED_TEXT, alias="opening")
    """What the name starts with."""


class ScoreRequest(_Request):
    TYPED = ("text",)

    task: Literal["score"] = "score"
    text: str = Field("", max_length=LONGEST_TYPED_TEXT, alias="opening")


type Request = Annotated[
    ReviewRequest | CompletionRequest | InventionRequest | PoemRequest | NameRequest | ScoreRequest,
    Field(discriminator="task"),
]
REQUEST = TypeAdapter[Request](Request)


def make_request(**fields: object) -> Request:
    """From flat fields. With no task, it is a review."""
    return REQUEST.validate_python({"task": "review"} | fields)


def read_request(fields: Mapping[str, object]) -> Request:
    """As `make_request`, but drops the fields of other tasks, which older stored requests have."""
    return REQUEST.validate_python({"task": "review", **fields}, extra="ignore")
