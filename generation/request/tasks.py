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
from generation.dials.dial import MOST_DIALS, DialSetting

LONGEST_TYPED_TEXT = 2000
MOST_KEYWORDS = 5
LONGEST_KEYWORD = 30
FEWEST_DESCRIPTORS, MOST_DESCRIPTORS = 2, 10
MOST_PHRASES = 8
LONGEST_PHRASE = 60
MOST_TOPICS = 3
MOST_STRENGTH = 3
LARGEST_SEED = 2**63 - 1
DEFAULT_ENGINE = "gpt2"

type Keyword = Annotated[str, Field(min_length=1, max_length=LONGEST_KEYWORD)]
type Phrase = Annotated[str, Field(max_length=LONGEST_PHRASE)]


class _Value(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_by_name=True, serialize_by_alias=True
    )


class Wine(_Value):
    """What a note is about. In another corpus, the subject may be a product or a genre."""

    subject: str | None = None
    family: str | None = None
    origin: str | None = None
    colour: str | None = None
    """Of a sparkling or dessert wine, whose family does not say it."""
    styles: tuple[str, ...] = ()
    """Such as dry, or ice wine."""
    vintage: int | None = None
    producer: str | None = None
    """As the tables spell it. Any other name is typed text."""
    is_a_guess: bool = False
    """The label names no grape, and its producer or its place makes wine of several."""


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

    TYPED: ClassVar[tuple[str, ...]] = (
        *("keywords", "avoided", "set_aside"),
        *("unknown_producer", "designation", "dish"),
    )

    wine: Wine = Wine()
    sentiment: Sentiment = "positive"
    points: int | None = None
    in_stars: bool = False
    """The points are stars, on a scale from 1 to 5."""
    author: str | None = None
    keywords: tuple[Keyword, ...] = Field((), max_length=MOST_KEYWORDS)
    taste: Taste | None = Field(None, exclude_if=lambda taste: taste is None)
    """What to lean toward, in place of the taste that the model has learned."""
    strength: float = Field(1.0, ge=0, le=MOST_STRENGTH, exclude_if=lambda strength: strength == 1)
    """Multiplies all steering."""
    dials: tuple[DialSetting, ...] = Field((), max_length=MOST_DIALS, exclude_if=lambda d: not d)
    """Each is here whole, so that any worker can serve it."""
    trace: bool = Field(False, exclude_if=lambda trace: not trace)
    """Whether to report what steering did at each token."""
    everyday: bool = Field(False, exclude_if=lambda everyday: not everyday)
    """A warm, modest note for a cheap bottle, unless the points are given."""
    avoided: tuple[Keyword, ...] = Field((), max_length=MOST_PHRASES)
    """Words that must not appear, nor their kin."""
    set_aside: tuple[Phrase, ...] = Field((), max_length=MOST_PHRASES)
    """What was typed but not understood, for the reply to own up to."""
    unknown_producer: Phrase = ""
    designation: Phrase = ""
    """The rest of a label: the wine's own name, its vineyard, `Reserve`."""
    dish: Phrase = ""
    """It makes the request a pairing: whatever is left open about the wine is chosen to suit."""

    @property
    def producer(self) -> str | None:
        return self.wine.producer or self.unknown_producer or None

    @property
    def typed_text(self) -> str:
        own = [s.dial for s in self.dials if s.dial.owner == "workspace"]
        words = [word for dial in own for word in (dial.name, *dial.weights)]
        return ", ".join(filter(None, [super().typed_text, *words]))

    def without_typed_text(self) -> Self:
        shared = tuple(s for s in self.dials if s.dial.owner != "workspace")
        return super().without_typed_text().model_copy(update={"dials": shared})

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
    TYPED = ("opening", "only", *NoteRequest.TYPED)

    opening: str = Field("", max_length=LONGEST_TYPED_TEXT)
    """Words to carry on from."""
    longest: int | None = Field(None, ge=9, le=2000)
    """In characters."""
    most_words: int | None = Field(None, ge=4, le=500)
    only: tuple[Keyword, ...] = Field((), max_length=MOST_DESCRIPTORS, exclude_if=lambda o: not o)
    """Makes the note faithful: it uses all these descriptors, and adds no flavour and no fact."""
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


class FactRequest(_Request):
    """A question that the tables answer."""

    TYPED = ("set_aside",)

    task: Literal["fact"] = "fact"
    topics: tuple[Wine, ...] = Field((), max_length=MOST_TOPICS)
    term: str | None = None
    """A term of the glossary, asked about in place of a wine."""
    about_food: bool = False
    set_aside: tuple[Phrase, ...] = Field((), max_length=MOST_PHRASES)


type Request = Annotated[
    ReviewRequest
    | CompletionRequest
    | InventionRequest
    | PoemRequest
    | NameRequest
    | ScoreRequest
    | FactRequest,
    Field(discriminator="task"),
]
REQUEST = TypeAdapter[Request](Request)


def make_request(**fields: object) -> Request:
    """From flat fields. With no task, it is a review."""
    return REQUEST.validate_python({"task": "review"} | fields)


def read_request(fields: Mapping[str, object]) -> Request:
    """As `make_request`, but drops the fields of other tasks, which older stored requests have."""
    return REQUEST.validate_python({"task": "review", **fields}, extra="ignore")
