"""The one grammar, for every platform and the command line. Parts may come in any order."""

import copy
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Self

from generation.artifacts.catalogue import Sentiment
from generation.artifacts.lexicon import Lexicon
from generation.dials.dial import Dial
from generation.dials.grammar import take_dials
from generation.dials.house import house_dials
from generation.errors import SommelierError
from generation.guards.abuse import REFUSAL, is_abusive
from generation.request.parsing.chat import as_words
from generation.request.parsing.descriptors import (
    check_apart,
    counted,
    goes_on_with_descriptors,
    take_descriptors,
    without_quoted_descriptors,
)
from generation.request.parsing.parts import as_phrases
from generation.request.parsing.tasks import TASKS, as_poem, take_task
from generation.request.parsing.terms import DESCRIPTORS, WINE_KINDS, tokens_of
from generation.request.parsing.vocabulary import Vocabulary
from generation.request.parsing.wines import clues_in, wine_from
from generation.request.parsing.wishes import read_wishes
from generation.request.refusal import Refusal
from generation.request.tasks import (
    DEFAULT_ENGINE,
    PoemRequest,
    Request,
    ReviewRequest,
    Wine,
    make_request,
    read_request,
)
from generation.text.words import tidy
from generation.wine.tables import is_wine

LONGEST_REQUEST = 500
LONGEST_OPENING = 300
_QUOTED = re.compile(r"""["“”„«](.*)["“”»]|["“”„«](.*)|(?<!\S)['‘](?!\d\d\b)(.+)'(?!\S)""")
_PARTS = ("sentiment", "tone", "engine", "task", "author", "points", "words", "characters", "short")
_CLAUSES = ("with", "without", "not", "from", "like")
_NOT_GRAMMAR = ("unknown", "aside", "dish", "producer", *DESCRIPTORS)


class Parser:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.dials = {dial.name: dial for dial in house_dials() if is_wine(lexicon)}

    def with_dials(self, dials: Iterable[Dial]) -> Self:
        """A copy that also knows these, in place of any of the same name. It costs next to nothing,
        since the two share their vocabulary."""
        other = copy.copy(self)
        other.vocabulary = self.vocabulary
        other.dials = self.dials | {dial.name: dial for dial in dials}
        return other

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.lexicon)

    def warm_up(self) -> None:
        """Reads the tables now, so that the first request does not wait for them."""
        self.vocabulary.read("anything")

    def parse(self, text: str, mood: Sentiment | None = None) -> Request:
        """Raises SommelierError, or a Refusal with suggestions, with a reply for the asker."""
        word, rest = take_task(text)
        if word in ("score", "name", "complete"):  # free text, where a mood would be more of it
            request = TASKS[word](rest, self)
            return (
                read_request(request.model_dump() | {"task": "review", "sentiment": mood})
                if mood and word == "complete"
                else request
            )
        # In front, where an opening with no closing quote cannot swallow it.
        rest = f"{mood}, {rest}" if mood else rest
        try:
            return TASKS[word](rest, self) if word else self._parse(rest, wants_note=False)
        except Refusal as refusal:
            raise Refusal(str(refusal), filter(self._accepts, refusal.suggestions)) from None

    def parse_wishes(self, text: str) -> ReviewRequest | PoemRequest:
        request = self._parse(text, wants_note=True)
        assert isinstance(request, ReviewRequest | PoemRequest)
        return request

    def knows(self, word: str) -> bool:
        terms = self.vocabulary.read_words(tokens_of(word))
        return all(term.kind not in _NOT_GRAMMAR and not term.typos for term in terms)

    def named_wine(self, text: str) -> Wine:
        """The first grape and place that free text names. `melon` is taken for a flavour."""
        terms = [t for t in self.vocabulary.read_words(tokens_of(text)) if not t.is_weak]
        grapes = [term for term in terms if term.kind in ("subject", "nickname")]
        places = [
            t for t in terms if t.kind == "origin" and len(self.vocabulary.path_of(t.value)) > 1
        ]
        return wine_from(clues_in(grapes[:1] or places[:1], self.vocabulary), self.vocabulary)

    def parse_arguments(self, arguments: Sequence[str]) -> Request:
        """A shell strips the quotes from an opening, but keeps it in one piece."""
        if [word.lower() for word in arguments[:1]] == ["complete"] and " " in arguments[-1]:
            return self.parse(f'{" ".join(arguments[:-1])} "{arguments[-1]}"')
        phrases = [n for n, argument in enumerate(arguments) if " " in argument.strip()]
        if phrases and self._is_opening(arguments, phrases[-1]):
            rest = " ".join([*arguments[: phrases[-1]], *arguments[phrases[-1] + 1 :]])
            return self.parse(f'{rest} "{arguments[phrases[-1]]}"')
        return self.parse(" ".join(arguments))

    def _accepts(self, text: str) -> bool:
        try:
            return bool(self._parse(text, wants_note=False))
        except SommelierError:
            return False

    def _is_opening(self, arguments: Sequence[str], index: int) -> bool:
        """It is if the rest names the wine, and it is neither more wishes nor a clause's end."""
        earlier, later, phrase = (
            self.vocabulary.read_words(tokens_of(" ".join(part)[:LONGEST_REQUEST]))
            for part in (arguments[:index], arguments[index + 1 :], arguments[index : index + 1])
        )
        if _QUOTED.search(" ".join(arguments)) or self.lexicon.goes_by_keywords:
            return False
        if goes_on_with_descriptors(" ".join(arguments[:index]), arguments[index]):
            return False
        if all(term.kind not in WINE_KINDS for term in [*earlier, *later]):
            return False
        if any(term.kind in (*_CLAUSES, "question", "pairing") for term in earlier[-3:]):
            return earlier[-1].kind in (*_PARTS, *WINE_KINDS)
        _, rest = take_dials(arguments[index][:LONGEST_REQUEST], self.dials)
        for term in self.vocabulary.read(rest):
            if term.kind in _CLAUSES:
                break
            is_part = term.kind in (*_PARTS, *WINE_KINDS, "vintage", "number", "request")
            if not is_part and term.key not in ("a", "an", "the", "very", "really", "please", "be"):
                return bool(phrase)
        return False

    def _parse(self, text: str, wants_note: bool) -> Request:
        if len(text) > LONGEST_REQUEST or len(text := tidy(text)) > LONGEST_REQUEST:
            raise SommelierError(f"That is too long: {LONGEST_REQUEST} characters at most.")
        opening, text = _take_opening(without_quoted_descriptors(text))
        only, text = list[str](), as_words(text)
        if self.vocabulary.is_wine:
            only, text = take_descriptors(text, self.vocabulary)
        dials, text = take_dials(text, self.dials)
        fields = read_wishes(text, self.vocabulary, wants_note or bool(opening or dials or only))
        fields = _faithful(fields, only) if only else fields
        fields |= {"dials": dials} if dials else {}
        if opening and not self.lexicon.goes_by_keywords and not {*fields} & {*Wine.model_fields}:
            fields |= self.named_wine(opening).model_dump(exclude_defaults=True)
        form = fields.pop("form", None)
        request = make_request(**fields, **{"opening": opening} if opening else {})
        if form and isinstance(request, ReviewRequest):
            request = as_poem(request, form)
        if is_abusive(request.typed_text):
            raise SommelierError(REFUSAL)
        return request


def _faithful(fields: dict[str, Any], only: list[str]) -> dict[str, Any]:
    """The other words to use join the list, and GPT-2 writes it whichever engine is named."""
    descriptors = counted([*only, *fields.pop("keywords", ())])
    check_apart(descriptors, fields.get("avoided", ()))
    if (engine := fields.pop("engine", DEFAULT_ENGINE)) != DEFAULT_ENGINE:
        fields["set_aside"] = as_phrases([engine, *fields.get("set_aside", ())])
    return fields | {"only": descriptors}


def _take_opening(text: str) -> tuple[str, str]:
    if not (quoted := _QUOTED.search(text)):
        return "", text
    opening = re.sub(r"\s*\.{3}$", "", (quoted[1] or quoted[2] or quoted[3] or "").strip())
    if len(opening) > LONGEST_OPENING:
        raise SommelierError(f"An opening can be {LONGEST_OPENING} characters at most.")
    return opening, f"{text[: quoted.start()]}, {text[quoted.end() :]}"
