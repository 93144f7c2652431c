"""A model's catalogue, plus the words it knows and the rule that tells a name from a word."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from pydantic import Field

from generation.artifacts.catalogue import Catalogue
from generation.text.words import FIRST_PERSON, WORD, starts_sentence

# Leaving a-z words to the regex engine makes finding names several times faster.
_NOT_PLAINLY_LOWER = re.compile(
    rf"(?<![^\W\d_])(?<![^\W\d_]')(?![a-z']++(?![^\W\d_])){WORD.pattern}"
)


class Lexicon(Catalogue):
    words: list[str]
    """Ordinary words, in lower case and sorted."""
    phrases: list[str]
    """Ordinary things that are spelt with a capital: `French oak`, `Meyer lemon`."""
    compounds: list[str] = Field(default_factory=list)
    """Ordinary words that go together with hyphens: `full-bodied`."""

    @cached_property
    def ordinary(self) -> frozenset[str]:
        return frozenset(self.words)

    @cached_property
    def _phrase(self) -> re.Pattern[str]:
        return re.compile("|".join(map(re.escape, self.phrases)) or "(?!)")

    def names_in(self, text: str) -> Iterator[re.Match[str]]:
        """Capitalised words that neither a sentence's start nor a stock phrase explains."""
        phrase_end = 0
        for word in _NOT_PLAINLY_LOWER.finditer(text):
            if word[0].islower() or word[0] in FIRST_PERSON or word.start() < phrase_end:
                continue
            if phrase := self._phrase.match(text, word.start()):
                phrase_end = phrase.end()
            elif word[0].lower() not in self.ordinary or not starts_sentence(text[: word.start()]):
                yield word

    def is_plain(self, text: str, own_names: frozenset[str]) -> bool:
        """Whether `text` states no number, and no name but its own."""
        return not any(map(str.isdigit, text)) and all(
            name[0] in own_names for name in self.names_in(text)
        )


def name_forms(subject: str, origin: Iterable[str] = ()) -> frozenset[str]:
    """The words by which a review may name its own subject and origin."""
    own = WORD.findall(" ".join([subject, *origin]))
    return frozenset(word + ending for word in own for ending in ("", "'s"))
