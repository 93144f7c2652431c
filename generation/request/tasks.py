"""What goes into a writer and what comes out. These cross HTTP and are stored as JSON."""

import random
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from generation.artifacts.catalogue import Catalogue, Sentiment
from generation.errors import SommelierError
from generation.text.headlines import USUAL_LIMIT

WriterName = Literal["gpt2", "markov", "lstm", "seq2seq"]
"""The engines that can be asked for by name. The others each have a task of their own."""
EngineName = Literal[WriterName, "poet", "names", "critic"]
Task = Literal["review", "complete", "invent", "haiku", "couplet", "name", "score"]
_SPECIALISTS: dict[Task, EngineName] = {
    "haiku": "poet",
    "couplet": "poet",
    "name": "names",
    "score": "critic",
}
LONGEST_TYPED_TEXT = 2000
MOST_KEYWORDS = 5
LONGEST_KEYWORD = 30
LARGEST_SEED = 2**63 - 1
_POPULAR = 20


class Request(BaseModel):
    """What someone asked for. The seed decides whatever is left out."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    task: Task = "review"
    subject: str | None = None
    family: str | None = None
    sentiment: Sentiment = "positive"
    points: int | None = None
    in_stars: bool = False
    """The points are stars, on a scale from 1 to 5."""
    origin: str | None = None
    author: str | None = None
    keywords: tuple[Annotated[str, Field(min_length=1, max_length=LONGEST_KEYWORD)], ...] = Field(
        (), max_length=MOST_KEYWORDS
    )
    opening: str = Field("", max_length=LONGEST_TYPED_TEXT)
    """Words to carry on from; a name's first letters; the text to score."""
    longest: int | None = Field(None, ge=10, le=200)
    """A headline's characters."""
    engine: WriterName = "gpt2"
    seed: int = Field(default_factory=lambda: random.getrandbits(31), ge=0, le=LARGEST_SEED)

    @property
    def answered_by(self) -> EngineName:
        return _SPECIALISTS.get(self.task, self.engine)

    def again(self, **changes: object) -> Request:
        """The same wishes, with new luck."""
        return Request.model_validate(self.model_dump(exclude={"seed"}) | changes)


class ResolvedRequest(BaseModel):
    """A request with nothing left open: what an engine writes to."""

    model_config = ConfigDict(frozen=True)

    task: Task = "review"
    subject: str
    family: str | None = None
    origin: tuple[str, ...] = ()
    score: int
    sentiment: Sentiment
    author: str | None = None
    keywords: tuple[str, ...] = ()
    opening: str = ""
    longest: int | None = None
    """Set for a headline, and only then."""


class Review(BaseModel):
    text: str
    variety: str
    sentiment: Sentiment
    points: int
    engine: EngineName
    model: str
    seed: int
    options: dict[str, Any]
    """With the request and the model, all that it takes to write this review again."""
    tokens: int
    steered_tokens: int
    seconds: float
    family: str | None = None
    notice: str | None = None
    """Something that the reader should be told, such as why another engine answered."""


def with_subject(request: Request, catalogue: Catalogue) -> Request:
    """The same request, with the subject that its seed would draw."""
    if request.task in ("invent", "name", "complete"):
        return request
    return request.model_copy(update={"subject": resolve(request, catalogue).subject})


def resolve(request: Request, catalogue: Catalogue) -> ResolvedRequest:
    _check(request, catalogue)
    rng = random.Random(request.seed)
    name = request.subject or _draw(_popular(catalogue, request.family), rng)
    subject = catalogue.subjects[name]
    family = request.family or subject.family
    place = request.origin
    # A drawn place brings the voice of whoever reviews it, which would drown an author's.
    if not (place or request.author) and subject.origins and family == subject.family:
        place = _draw(subject.origins, rng)
    exact = request.points
    is_headline = catalogue.style.headline and request.answered_by == request.engine
    score = rng.randint(*catalogue.scale.typical[request.sentiment]) if exact is None else exact
    return ResolvedRequest(
        task=request.task,
        subject=name,
        family=family,
        origin=catalogue.places[place].path if place else (),
        score=score,
        sentiment=catalogue.scale.sentiment(score),
        author=request.author,
        keywords=request.keywords,
        opening=request.opening,
        longest=(request.longest or USUAL_LIMIT) if is_headline else None,
    )


def _check(request: Request, catalogue: Catalogue) -> None:
    for wanted, known in (
        (request.subject, catalogue.subjects),
        (request.origin, catalogue.places),
        (request.author, catalogue.authors),
        (request.family, catalogue.families),
    ):
        if wanted and wanted not in known:
            raise SommelierError(f"This model does not know {wanted}.")
    if (
        request.points is not None
        and not catalogue.scale.low <= request.points <= catalogue.scale.high
    ):
        raise SommelierError(f"Points run from {catalogue.scale.low} to {catalogue.scale.high}.")


def _popular(catalogue: Catalogue, family: str | None) -> dict[str, float]:
    rows = {n: s.rows for n, s in catalogue.subjects.items() if family in (None, s.family)}
    # The square root keeps the commonest subject from turning up every other time.
    return {name: rows[name] ** 0.5 for name in sorted(rows, key=lambda n: -rows[n])[:_POPULAR]}


def _draw(weights: Mapping[str, float], rng: random.Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]
