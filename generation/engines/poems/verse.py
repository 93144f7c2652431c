"""The rules of each form, applied to a poem as it grows by pieces of words."""

from typing import NamedTuple

from generation.engines.poems.sounds import Sounds
from generation.text.words import FUNCTION_WORDS, starts_sentence, words


class Form(NamedTuple):
    lines: tuple[tuple[int, int], ...]
    """The fewest and most syllables in each."""
    rhymes: bool


FORMS = {"haiku": Form(((5, 5), (7, 7), (5, 5)), False), "couplet": Form(((8, 10), (8, 10)), True)}
_MOST_RHYMES = 12


class Verse(NamedTuple):
    text: str = ""
    word: str = ""
    """Still being written, and not yet in the text."""
    line: int = 0
    syllables: int = 0
    rhymes: tuple[str, ...] = ()
    """What the last line may end with."""
    run_on_lines: int = 0


class Rules:
    def __init__(self, form: Form, sounds: Sounds, shunned: frozenset[str] = frozenset()) -> None:
        self._form, self._sounds, self._shunned = form, sounds, shunned

    def is_finished(self, verse: Verse) -> bool:
        return verse.line == len(self._form.lines)

    def extend(self, verse: Verse, piece: str) -> Verse | None:
        """None if the form does not allow it."""
        if piece in (",", "."):
            closed = self._close(verse, paused=True) if verse.word else None
            if not closed or (self.is_finished(closed) and piece != "."):
                return None
            return closed._replace(text=closed.text + piece)
        if piece.startswith(" ") and piece[1:].isalpha():
            closed = self._close(verse, paused=False) if verse.word else verse
            if not closed or self.is_finished(closed):
                return None
            spelt = piece[1:].capitalize() if starts_sentence(closed.text) else piece[1:].lower()
            longer = closed._replace(word=piece[1:]) if piece[1:] == spelt else None
        elif verse.word and piece.isalpha() and piece.islower():
            longer = verse._replace(word=verse.word + piece)
        else:
            return None
        return longer if longer and self._can_be_completed(longer) else None

    def rhymes_within_reach(self, verse: Verse) -> list[str]:
        closed = self._close(verse, paused=False) if verse.word else verse
        if not closed or self.is_finished(closed):
            return []
        return [word for word in closed.rhymes if self._would_end(closed, word)]

    def promise(self, verse: Verse) -> float:
        """Nats of credit for what is hard and done, so that a search does not put it off."""
        if not self._form.rhymes or self.is_finished(verse):
            return -2.5 * verse.run_on_lines
        can_end = self._would_end(verse, verse.word.lower())
        return 5.0 * bool(verse.line) + can_end * (9.0 if verse.line else 4.0)

    def _would_end(self, verse: Verse, word: str) -> bool:
        fewest, most = self._form.lines[verse.line]
        if not fewest <= verse.syllables + self._sounds.syllables.get(word, most + 1) <= most:
            return False
        if not self._form.rhymes:
            return word not in FUNCTION_WORDS
        return word in verse.rhymes if verse.line else bool(self._sounds.rhymes(word))

    def _fits(self, verse: Verse, word: str) -> bool:
        most = self._form.lines[verse.line][1]
        return (
            word not in self._shunned
            and (
                verse.syllables + self._sounds.syllables[word] < most
                or self._would_end(verse, word)
            )
            and (word in FUNCTION_WORDS or all(word[:5] != said[:5] for said in words(verse.text)))
        )

    def _can_be_completed(self, verse: Verse) -> bool:
        begun = verse.word.lower()
        # A piece that is a word by itself nearly always turns out to be that word.
        options = [begun] if begun in self._sounds.syllables else self._sounds.beginning_with(begun)
        return any(self._fits(verse, word) for word in options)

    def _close(self, verse: Verse, paused: bool) -> Verse | None:
        word = verse.word.lower()
        if word not in self._sounds.syllables:
            return None
        text = (verse.text + (" " if verse.syllables else "\n") + verse.word).lstrip()
        syllables = verse.syllables + self._sounds.syllables[word]
        if self._would_end(verse, word) and (paused or not self._form.rhymes):
            rhymes = self._sounds.rhymes(word)[:_MOST_RHYMES] if self._form.rhymes else []
            return Verse(
                text, "", verse.line + 1, 0, tuple(rhymes), verse.run_on_lines + (not paused)
            )
        is_full = syllables >= self._form.lines[verse.line][1]
        return None if is_full else verse._replace(text=text, word="", syllables=syllables)
