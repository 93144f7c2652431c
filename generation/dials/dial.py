"""A dial is a linear model of the words in a text. It holds nothing that depends on a language
model, so it outlasts every one, and is small enough to travel with a request."""

import re
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat

from generation.errors import SommelierError
from generation.guards.abuse import is_abusive
from generation.text.mentions import inflections
from generation.text.words import PHRASE, clip, fold, tidy

MOST_DIALS = 3
"""In one request."""
MOST_WORDS = 500
LONGEST_WORD = 30
_NAME = r"[^\W_](?:[\w-]{0,28}[^\W_])?"

type Owner = Literal["house", "operator", "workspace"]


class Dial(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(pattern=f"^{_NAME}$")
    owner: Owner = "operator"
    """A workspace's words are its own text: they are private, and can be erased."""
    weights: dict[Annotated[str, Field(min_length=1, max_length=LONGEST_WORD)], FiniteFloat] = (
        Field(min_length=1, max_length=MOST_WORDS)
    )
    """What each word or phrase adds to a text's score. In a word list, each adds 1."""
    threshold: FiniteFloat = 0.5
    """A text that scores above it shows the attribute."""

    @classmethod
    def of_words(cls, name: str, words: Iterable[str], owner: Owner = "operator") -> Self:
        """Raises SommelierError, with a reply for whoever gave the name and the words."""
        name, weights = as_name(name), dict[str, float]()
        for word in filter(None, map(tidy, words)):
            weights[as_word(word)] = 1.0
            if len(weights) > MOST_WORDS:
                raise SommelierError(f"A dial can have {MOST_WORDS} words at most.")
        if not weights:
            raise SommelierError("A dial needs at least one word.")
        return cls(name=name, owner=owner, weights=weights)

    def __hash__(self) -> int:
        return hash((self.name, len(self.weights)))

    @property
    def words(self) -> list[str]:
        """Those that show the attribute."""
        return [word for word, weight in self.weights.items() if weight > 0]

    def found_in(self, text: str) -> set[str]:
        """Its words that the text has, in any inflection."""
        said = fold(text).split()
        phrases = (
            " ".join(said[start : start + length])
            for length in self._lengths
            for start in range(len(said) - length + 1)
        )
        return {self.forms[phrase] for phrase in phrases if phrase in self.forms}

    def score(self, text: str) -> float:
        return sum(self.weights[word] for word in sorted(self.found_in(text)))

    def shows_in(self, text: str) -> bool:
        return self.score(text) > self.threshold

    @cached_property
    def forms(self) -> dict[str, str]:
        """Each folded inflection, with the word that it counts as."""
        inflected = {form: word for word in self.weights for form in inflections(fold(word))}
        return inflected | {fold(word): word for word in self.weights}

    @cached_property
    def _lengths(self) -> set[int]:
        return {form.count(" ") + 1 for form in self.forms}


class DialSetting(BaseModel):
    """`more smoky` or `less oaky`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    dial: Dial
    direction: Literal["more", "less"] = "more"

    def __str__(self) -> str:
        return f"{self.direction} {self.dial.name}"

    def is_met_by(self, text: str) -> bool:
        return self.dial.shows_in(text) == (self.direction == "more")


def as_name(typed: str) -> str:
    name = tidy(typed).lower()
    if not re.fullmatch(_NAME, name) or name in ("more", "less", "than", "and", "or", "with"):
        raise SommelierError("A dial's name is one word of up to 30 letters, digits or hyphens.")
    if is_abusive(name):
        raise SommelierError("That name is not one that I would repeat.")
    return name


def as_word(typed: str) -> str:
    word = typed.lower()
    if is_abusive(word[: 4 * LONGEST_WORD]):
        raise SommelierError("One of those words is not one that I would write.")
    if len(word) > LONGEST_WORD or not PHRASE.fullmatch(word) or not fold(word):
        raise SommelierError(
            f"“{clip(typed, LONGEST_WORD + 5)}” is not a word or a phrase of up to "
            f"{LONGEST_WORD} letters, with no digits or punctuation."
        )
    return word
