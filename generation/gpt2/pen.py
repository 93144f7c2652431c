"""The guards' rules applied token by token, so that few drafts are written in vain.

A pen holds one draft and says which piece of text may come next. The guards have the last word.
"""

import re
from collections.abc import Iterable

from generation.guards import own_words
from generation.lexicon import Lexicon
from generation.request import Brief
from generation.text import FUNCTION_WORDS, SENTENCE_END, starts_sentence, takes_no_space, words

_LETTERS = re.compile(r" ?[^\W\d_]+|'[a-z]+")
_PUNCTUATION = frozenset(",.;:!?-—")
_REPEAT_COST = 4.0
_NEAR = 3


class Spellings:
    """A set of words that can also be asked about their beginnings."""

    def __init__(self, whole: Iterable[str]) -> None:
        self.whole = frozenset(whole)
        self.begun = frozenset(w[:end] for w in self.whole for end in range(1, len(w) + 1))


class Dictionary:
    def __init__(self, lexicon: Lexicon) -> None:
        self.anywhere = Spellings([*lexicon.words, *lexicon.phrases])
        self.opening = Spellings([*map(str.capitalize, lexicon.words), *lexicon.phrases])


class Pen:
    def __init__(self, brief: Brief, dictionary: Dictionary) -> None:
        self.text = brief.opening
        self._dictionary = dictionary
        self._own = Spellings(own_words(brief))
        self._word = ""  # the one being written; a typed word is never extended
        self._known = dictionary.anywhere
        self._stems = list(map(_stem, words(brief.opening)))  # of each word's first piece
        self._triples: set[tuple[str, ...]] = set()

    @property
    def at_sentence_end(self) -> bool:
        return bool(SENTENCE_END.search(self.text[-2:]))

    @property
    def word_count(self) -> int:
        return len(self._stems)

    def allows(self, piece: str) -> bool:
        if self._extends_word(piece):
            return True
        if self._word and self._word not in self._known.whole and self._word not in self._own.whole:
            return False
        if piece in _PUNCTUATION:
            return self.text[-1:].isalnum() or self.text[-1:] in ("%", ")")
        word = piece.removeprefix(" ")
        return (
            bool(_LETTERS.fullmatch(piece))
            and (word == piece) == takes_no_space(self.text)
            and (word in self._known_next().begun or word in self._own.begun)
            and (word[0].isupper() or not starts_sentence(self.text))
            and (*self._stems[-2:], _stem(word)) not in self._triples
        )

    def cost(self, piece: str) -> float:
        """Nats to take off a piece for saying something again."""
        stem = _stem(piece[1:])
        if (
            not piece.startswith(" ")
            or stem not in self._stems
            or piece[1:].lower() in FUNCTION_WORDS
        ):
            return 0.0
        return _REPEAT_COST * (self._stems.count(stem) + (stem in self._stems[-_NEAR:]))

    def write(self, piece: str) -> None:
        if self._extends_word(piece):
            self._word += piece
        elif piece in _PUNCTUATION:
            self._word = ""
        else:
            self._word, self._known = piece.removeprefix(" "), self._known_next()
            self._stems.append(_stem(self._word))
            self._triples.add(tuple(self._stems[-3:]))
        self.text = (self.text + piece).lstrip()

    def _extends_word(self, piece: str) -> bool:
        longer = self._word + piece
        return bool(self._word and piece) and (
            longer in self._known.begun or longer in self._own.begun
        )

    def _known_next(self) -> Spellings:
        return self._dictionary.opening if starts_sentence(self.text) else self._dictionary.anywhere


def _stem(piece: str) -> str:
    """Crude, but enough to see `hints` in `hint` and `intensely` in `intense`."""
    return piece.lower().removesuffix("s")[:5] if len(piece) > 3 else piece.lower()
