"""Presets: which columns of a source table make a corpus, and how training treats its rows."""

import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from typing import Annotated, Any, Self

from pydantic import (
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from generation.artifacts.catalogue import Scale, Style
from generation.errors import SommelierError
from generation.wine.corpus import DEFAULT_CORPUS
from training.data.tables.rows import column_name


class FamilyHint(BaseModel):
    """Patterns that mark a row as surely of one family. The rest are placed by their wording."""

    label: str
    text: str | None = None


def _scale(low: int, high: int) -> Scale:
    """The outer two fifths at each end are the negative and positive moods."""
    reach = 2 * (high - low + 1) // 5 - 1
    middle = low + reach + 1, high - reach - 1
    return Scale(
        low=low,
        high=high,
        moods={"negative": (low, low + reach), "neutral": middle, "positive": (high - reach, high)},
        typical={"negative": (low, low), "neutral": middle, "positive": (high, high)},
    )


class Preset(BaseModel):
    model_config = ConfigDict(extra="forbid")

    domain: str | None = None
    """The field of knowledge that the texts belong to. A model's manifest repeats it."""
    text: str
    score: str
    subject: str | None = None
    noun: str = "Review"
    """Every row's subject, if no column gives one. Requests then give keywords instead."""
    author: str | None = None
    origin: list[str] = []
    """Broad to narrow."""
    vague_origin: re.Pattern[str] = re.compile("^$")
    """A pattern for catch-all values that name no place."""
    labels: list[str] = []
    """Columns that, with the subject and origin, `FamilyHint.label` is matched against."""
    families: dict[str, FamilyHint] = {}
    """The first that matches wins."""
    named_columns: list[str] = Field(
        default=[], validation_alias=AliasChoices("named_columns", "insists_on")
    )
    """Optional columns that the mapping itself names. A file must have them, or a misspelling
    would go unnoticed. Release 0.2 stored them under the second name."""

    join: str | None = None
    """A column that the texts share with a second table, which has the `keep` columns."""
    keep: dict[str, list[str]] = {}
    """For each column, words of which it must have one."""
    scores: list[int] = []
    """The only ones to keep, if any."""
    shortest: int = Field(1, ge=1)
    longest: int = Field(2000, le=20_000)

    scale: Scale = _scale(1, 5)
    ranked: bool = False
    """The score is any number, and a row's place among the others puts it on the scale."""
    balanced: bool = True
    """Training draws each score equally often."""
    excerpt: Annotated[int | None, Field(ge=40), BeforeValidator(lambda n: n or None)] = 280
    """Training sees about this many characters of each text, or with `false` all of it."""
    style: Style = Style(first_person=True, fewest_words=12)
    bands: dict[str, int] = {}
    """The critic's words for scores, each with its lowest."""
    spread: list[int] = []
    """How common each score is in the wild, which the critic allows for in a lopsided corpus."""

    @model_validator(mode="after")
    def _as_tables_name_columns(self) -> Self:
        for role in ("text", "score", "subject", "author", "join"):
            setattr(self, role, getattr(self, role) and column_name(getattr(self, role)))
        self.origin = list(map(column_name, self.origin))
        self.keep = {column_name(column): words for column, words in self.keep.items()}
        return self

    @property
    def required(self) -> list[str]:
        return [name for name in (self.text, self.score, self.subject, self.join) if name]


WINE = Preset.model_validate(
    tomllib.loads(files("generation.wine").joinpath("preset.toml").read_text("utf-8"))
)
PRESETS = {
    "wine": WINE,
    "amazon": Preset(text="reviewText", score="overall", noun="Product", longest=20_000),
    "yelp": Preset(
        text="text",
        score="stars",
        noun="Restaurant",
        join="business_id",
        keep={"categories": ["Restaurants"]},
        shortest=50,
    ),
    "listings": Preset(
        text="name",
        score="reviews_per_month",
        noun="Listing",
        ranked=True,
        longest=120,
        style=Style(headline=True, fewest_words=3),
    ),
}


def reserved_for(corpus: str) -> str | None:
    """The name of the preset that a corpus has by its name alone, as the house model's does."""
    return "wine" if corpus == DEFAULT_CORPUS else None


def stored(document: bytes) -> Preset:
    """From a corpus's own file. Release 0.2 wrote no domain, but only wine had these families.
    It also drew higher scores for wine, which would now make the scale seem another one."""
    preset = Preset.model_validate_json(document)
    if "domain" not in preset.model_fields_set and preset.families.keys() == WINE.families.keys():
        preset.domain = WINE.domain
    if preset.scale.moods == WINE.scale.moods and preset.scale.typical["positive"] == (94, 96):
        preset.scale.typical["positive"] = WINE.scale.typical["positive"]
    return preset


def configured(mapping: Mapping[str, Any], corpus: str) -> Preset:
    """From a corpus's table in `bot.toml`: maybe a `preset`, and whatever differs from it."""
    changes = dict(mapping)
    if (name := changes.pop("preset", reserved_for(corpus))) not in (None, *PRESETS):
        raise SommelierError(f"There is no {name} preset. There are: {', '.join(PRESETS)}.")
    start = PRESETS[name].model_dump() if name else {}
    try:
        match changes.get("scale"):
            case [low, high] if name and (low, high) == (
                start["scale"]["low"],
                start["scale"]["high"],
            ):
                del changes["scale"]
            case [int(low), int(high)] if high - low >= 2:
                changes |= {"scale": _scale(low, high), "bands": {}, "spread": []}
            case [*_]:
                raise SommelierError(f"corpora.{corpus}.scale needs room for three moods: [1, 5].")
        preset = Preset.model_validate(start | changes)
    except ValidationError as error:
        fault = error.errors()[0]
        raise SommelierError(f"corpora.{corpus}.{fault['loc'][0]}: {fault['msg']}") from None
    named = [preset.author] * ("author" in changes) + [*preset.origin] * ("origin" in changes)
    return preset.model_copy(update={"named_columns": list(filter(None, named))})
