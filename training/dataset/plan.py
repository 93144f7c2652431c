"""What each row of a dataset asks for. It depends on the row's number alone, so a run can be taken
up anywhere, and the first rows of a dataset are as balanced as the whole."""

import random
from typing import Literal

from pydantic import BaseModel

from generation.artifacts.catalogue import SENTIMENTS, Catalogue
from generation.request.results import Review
from generation.request.tasks import Keyword, ReviewRequest
from training.evaluation.samples import spread_of_requests

type Balance = Literal["score", "mood", "keyword"]


class Row(BaseModel):
    id: int
    text: str
    score: int
    mood: str
    keyword: str | None
    subject: str
    family: str | None
    written_by: Literal["model"] = "model"
    model: str
    engine: str
    seed: int


class Plan(BaseModel):
    model: str
    by: Balance
    keywords: tuple[Keyword, ...] = ()
    engine: str
    seed: int

    def request(self, number: int, attempt: int, catalogue: Catalogue) -> ReviewRequest:
        seed = random.Random(f"{self.seed} {number} {attempt}").getrandbits(62)
        (request,) = spread_of_requests(catalogue, 1, seed)
        scale, mood = catalogue.scale, SENTIMENTS[number % len(SENTIMENTS)]
        wanted: dict[str, object] = {"sentiment": mood}
        if self.by == "score":
            score = scale.low + number % (scale.high - scale.low + 1)
            wanted = {"points": score, "sentiment": scale.sentiment(score)}
        elif self.by == "keyword":  # every keyword meets every mood, and draws a subject to suit
            round_, place = divmod(number, len(self.keywords))
            mood = SENTIMENTS[(round_ + place) % len(SENTIMENTS)]
            wanted = {"keywords": [self.keywords[place]], "sentiment": mood, "subject": None}
        return request.again(seed=seed % 2**31, engine=self.engine, **wanted)

    def row(self, number: int, review: Review) -> Row:
        return Row(
            **review.model_dump(include={"text", "family", "model", "engine", "seed"}),
            id=number,
            score=review.points,
            mood=review.sentiment,
            keyword=self.keywords[number % len(self.keywords)] if self.keywords else None,
            subject=review.variety,
        )
