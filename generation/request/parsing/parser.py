"""The one grammar, for every platform and the command line. Parts may come in any order."""

import re
from collections.abc import Sequence
from typing import Any

from generation.artifacts.catalogue import SENTIMENTS, Sentiment
from generation.artifacts.lexicon import Lexicon
from generation.engines.registry import review_engines
from generation.errors import SommelierError
from generation.guards.abuse import REFUSAL, is_abusive
from generation.request.parsing.names import Names, Term, Vocabulary
from generation.request.parsing.points import take_points
from generation.request.parsing.tasks import NO_POEM, TASKS, take_task
from generation.request.parsing.words import FORMS
from generation.request.tasks import (
    DEFAULT_ENGINE,
    LONGEST_KEYWORD,
    MOST_KEYWORDS,
    PoemRequest,
    Request,
    ReviewRequest,
    read_request,
)
from generation.text.words import WORD, fold, tidy

LONGEST_REQUEST = 500
LONGEST_OPENING = 300
_MOST_WORDS = 40
_QUOTED = re.compile(r"""["“”„«](.*)["“”»]|["“”„«](.*)|(?<!\S)['‘](.+)'(?!\S)""")
_CLAUSE = re.compile(r"\b(with|from|like|in the style of)\b", re.IGNORECASE)
_LIMIT = re.compile(
    r"(?:\b(?:up to|in|within|at most|max)\s+)?(\d{1,9})\s*char(?:acter)?s?\b", re.IGNORECASE
)
_KEYWORD = re.compile(rf"{WORD.pattern}(?:[ -]{WORD.pattern})*")
_NOUNS = {
    "subject": "wine",
    "family": "style",
    "sentiment": "mood",
    "origin": "place",
    "author": "taster",
    "engine": "engine",
    "task": "form",
}


class Parser:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self._names = Vocabulary(lexicon)
        plainest = [*SENTIMENTS, *(engine.name for engine in review_engines()), *FORMS]
        self._plainest = re.compile(rf"\b(?:{'|'.join(plainest)})\b", re.IGNORECASE)

    def parse(self, text: str, mood: Sentiment | None = None) -> Request:
        """Raises SommelierError with a reply for the asker."""
        word, rest = take_task(text)
        if word in ("score", "name", "complete"):  # free text, where a mood would be more of it
            request = TASKS[word](rest, self)
            return (
                read_request(request.model_dump() | {"task": "review", "sentiment": mood})
                if mood and word == "complete"
                else request
            )
        # In front, where an opening with no closing quote cannot swallow it.
        rest = f"{mood} {rest}" if mood else rest
        return TASKS[word](rest, self) if word else self.parse_wishes(rest)

    def knows(self, word: str) -> bool:
        return all(term.kind != "unknown" and not term.typos for term in self._read(word))

    def named_subject(self, text: str) -> str | None:
        """The first that free text names with no typo. `melon` is taken for a flavour."""
        named = (t.value for t in self._read(text) if t.kind == "subject" and not t.typos)
        return next((name for name in named if name.lower() not in self.lexicon.ordinary), None)

    def parse_wishes(self, text: str) -> ReviewRequest | PoemRequest:
        if len(text) > LONGEST_REQUEST:
            raise SommelierError(f"That is too long: {LONGEST_REQUEST} characters at most.")
        opening, text = _take_opening(tidy(text))
        text = text.replace("👍", " positive ").replace("👎", " negative ")
        longest, text = _take_limit(text) if self.lexicon.style.headline else (None, text)
        points, text = take_points(text, self.lexicon.scale, self.lexicon.goes_by_keywords)
        if len(fold(text).split()) > _MOST_WORDS:
            raise SommelierError("That is a lot of words. Put an opening in double quotes.")
        read = self._read_keywords if self.lexicon.goes_by_keywords else self._read_clauses
        terms, keywords = read(text)
        if len(keywords) > MOST_KEYWORDS:
            raise SommelierError(f"I can work in {MOST_KEYWORDS} words or phrases at most.")
        if is_abusive(" ".join([opening, *keywords])):
            raise SommelierError(REFUSAL)

        fields = self._fields(terms)
        if points is not None:
            implied = self.lexicon.scale.sentiment(points)
            if {fields.get("sentiment"), implied} == {"positive", "negative"}:
                raise SommelierError(
                    f"{points} points is a {implied} review. Drop one or the other."
                )
            fields["sentiment"] = implied
            fields["in_stars"] = self.lexicon.scale.is_stars
        fields |= {"points": points, "keywords": keywords}
        if "task" not in fields:
            return ReviewRequest.model_validate(fields | {"opening": opening, "longest": longest})
        if opening or fields.pop("engine", DEFAULT_ENGINE) != DEFAULT_ENGINE:
            raise SommelierError(NO_POEM)
        return PoemRequest.model_validate(fields)

    def parse_arguments(self, arguments: Sequence[str]) -> Request:
        """A shell strips the quotes from an opening, but keeps it in one piece."""
        if [word.lower() for word in arguments[:1]] == ["complete"] and " " in arguments[-1]:
            return self.parse(f'{" ".join(arguments[:-1])} "{arguments[-1]}"')
        try:
            return self.parse(" ".join(arguments))
        except SommelierError:
            phrases = [argument for argument in arguments if " " in argument.strip()]
            rest = " ".join(argument for argument in arguments if argument not in phrases[-1:])
            if not phrases or not self.parse(rest).model_dump().get("subject"):
                raise
            return self.parse(f'{rest} "{phrases[-1]}"')

    def _read_keywords(self, text: str) -> tuple[list[Term], tuple[str, ...]]:
        """All but the plainest words of the grammar may be what the review is to be about."""
        terms = [term for word in self._plainest.findall(text) for term in self._read(word)]
        *start, last = self._plainest.sub(",", text).strip(" ,.!").split() or [""]
        mood = [term for term in self._read(last) if term.kind == "sentiment" and not term.typos]
        terms += mood
        rest = " ".join(start if mood else [*start, last])
        parts = re.split(r"[,;&]|\b(?:and|with)\b", rest, flags=re.IGNORECASE)
        return terms, tuple(dict.fromkeys(_keyword(part) for part in parts if part.strip(" .!")))

    def _read_clauses(self, text: str) -> tuple[list[Term], tuple[str, ...]]:
        first, *rest = _CLAUSE.split(text)
        terms, wishes = self._read(first), []
        for marker, clause in zip(rest[::2], rest[1::2], strict=True):
            if marker.lower() == "with":
                wishes.append(clause)
            elif marker.lower() == "from":
                terms += self._read_name(clause, self._names.places, "origin")
            else:
                terms += self._read_name(clause, self._names.authors, "author")
        keywords: list[str] = []
        for clause in wishes:
            wish, trailing = self._split_tail(clause, terms)
            terms += trailing
            listed = re.split(r"[,;&]|\band\b", wish.strip(" .!"), flags=re.IGNORECASE)
            if not (found := [_keyword(part) for part in listed if part.strip()]):
                raise SommelierError("With what? For example: syrah with pepper, smoked meat")
            keywords += found
        return terms, tuple(dict.fromkeys(keywords))

    def _read(self, text: str) -> list[Term]:
        return self._names.everything.read(fold(text).split())

    def _read_name(self, clause: str, names: Names, kind: str) -> list[Term]:
        """The name that a clause begins with, and whatever other parts follow it."""
        typed = fold(clause).split()
        if typed[:1] == ["the"] and all(name.typos for name in names.starting(typed)):
            del typed[0]
        name = min(names.starting(typed), key=lambda t: (t.typos - t.length, t.typos), default=None)
        if not name:
            raise _not_known(" ".join(typed), names, _NOUNS[kind])
        return [name, *self._names.everything.read(typed[name.length :])]

    def _split_tail(self, clause: str, terms: Sequence[Term]) -> tuple[str, list[Term]]:
        """`with tar negative` ends in a mood, unless the mood has been given already."""
        given = {term.kind for term in terms}
        if "family" in given:
            given.add("subject")
        for gap in re.finditer(r"(?<=\S)[\s,]+", clause):
            rest = clause[gap.end() :]
            tail = self._read(rest)
            parts = [term for term in tail if term.kind != "filler"]
            kinds = {term.kind for term in parts if not term.typos} - given - {"unknown", "family"}
            # `melon` and `glass` are flavours here, though a grape and a filler elsewhere.
            word = fold(rest).removeprefix("and ")
            is_flavour = word in self.lexicon.ordinary and word != "please"
            if len(kinds) == len(parts) and ("sentiment" in kinds or not is_flavour) and tail:
                return clause[: gap.start()], tail
        return clause, []

    def _fields(self, terms: Sequence[Term]) -> dict[str, Any]:
        if any(term.kind == "unknown" for term in terms):
            raise self._not_understood(terms)
        fields: dict[str, Any] = {}
        for kind, noun in _NOUNS.items():
            values = list(dict.fromkeys(term.value for term in terms if term.kind == kind))
            if kind == "origin":  # `Barolo, Italy` is one place
                around = {wider for v in values for wider in self.lexicon.places[v].path[:-1]}
                values = [value for value in values if value not in around] or values
            if len(values) > 1:
                raise SommelierError(f"One {noun} at a time, please: {' or '.join(values)}?")
            if values:
                fields[kind] = values[0]
        if "subject" not in fields:
            fields["subject"] = self._implied_subject(fields.get("origin"), fields.get("family"))
        return fields

    def _implied_subject(self, origin: str | None, family: str | None) -> str | None:
        """Barolo is Nebbiolo, and rosé is Rosé. Otherwise the choice is left to the seed."""
        subjects = self.lexicon.subjects
        for name in self.lexicon.places[origin].subjects if origin else ():
            if family in (None, subjects[name].family):
                return name
        return family.title() if family and family.title() in subjects else None

    def _not_understood(self, terms: Sequence[Term]) -> SommelierError:
        unknown = " ".join(term.value for term in terms if term.kind == "unknown")
        if subject := next((term.value for term in terms if term.kind == "subject"), None):
            nearest = ", ".join(self._names.subjects.nearest(f"{fold(subject)} {unknown}"))
            return SommelierError(
                f"I don't understand “{unknown}”. For a flavour, say: {subject} with {unknown}. "
                f"The nearest wines are {nearest}."
            )
        return _not_known(unknown, self._names.subjects, "wine")


def _take_opening(text: str) -> tuple[str, str]:
    if not (quoted := _QUOTED.search(text)):
        return "", text
    opening = re.sub(r"\s*\.{3}$", "", (quoted[1] or quoted[2] or quoted[3] or "").strip())
    if len(opening) > LONGEST_OPENING:
        raise SommelierError(f"An opening can be {LONGEST_OPENING} characters at most.")
    return opening, f"{text[: quoted.start()]} {text[quoted.end() :]}"


def _take_limit(text: str) -> tuple[int | None, str]:
    if not (limit := _LIMIT.search(text)):
        return None, text
    if not 10 <= int(limit[1]) <= 200:
        raise SommelierError("A headline's limit can be from 10 to 200 characters.")
    return int(limit[1]), _LIMIT.sub(",", text)


def _keyword(typed: str) -> str:
    keyword = re.sub(r"^(?:an?|the|some) ", "", tidy(typed).lower())
    if len(keyword) > LONGEST_KEYWORD or not _KEYWORD.fullmatch(keyword):
        raise SommelierError(
            f"Give words or short phrases to use, up to {LONGEST_KEYWORD} letters each, with no "
            "digits and with commas between them."
        )
    return keyword


def _not_known(typed: str, names: Names, noun: str) -> SommelierError:
    if not typed:
        return SommelierError(f"Which {noun}? Say “help” for examples.")
    nearest = ", ".join(names.nearest(typed))
    hint = f" The nearest are {nearest}." if nearest else ""
    return SommelierError(f"I don't know a {noun} called “{typed}”.{hint} Say “help” for examples.")
