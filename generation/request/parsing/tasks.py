"""Requests that open with a word for what is wanted, such as `score` or `poem`."""

import re
from collections.abc import Callable, Container
from typing import Protocol

from generation.artifacts.lexicon import Lexicon
from generation.engines.registry import review_engines
from generation.errors import SommelierError
from generation.guards.abuse import REFUSAL, is_abusive
from generation.request.tasks import (
    DEFAULT_ENGINE,
    LONGEST_TYPED_TEXT,
    MOST_PHRASES,
    NameRequest,
    PoemRequest,
    Request,
    ReviewRequest,
    ScoreRequest,
    Wine,
    read_request,
)
from generation.text.words import fold, tidy
from generation.wine.corpus import DEFAULT_CORPUS

_LONGEST_HALF = 500
_LONGEST_LETTERS = 12
_ANY_ENGINE = "|".join(engine.name for engine in review_engines())
_ENGINE = re.compile(rf"^({_ANY_ENGINE})\b|\b({_ANY_ENGINE})$", re.IGNORECASE)
_A_SCORE = re.compile(r"\d\s*(?:points?|pts?|stars?)\b", re.IGNORECASE)
_PROSE = re.compile(r"\b(?:this|it|is|has)\b", re.IGNORECASE)
_IN_QUOTES = re.compile(r"""([^"“”]*)["“](.*)["”]([^"“”]*)""")


class Grammar(Protocol):
    lexicon: Lexicon

    def parse_wishes(self, text: str) -> ReviewRequest | PoemRequest: ...

    def named_wine(self, text: str) -> Wine: ...


def _score(text: str, _: Grammar) -> Request:
    text = _typed(text, LONGEST_TYPED_TEXT, "score Ripe cherry and cedar, with a long finish.")
    quoted = _IN_QUOTES.fullmatch(text)
    return ScoreRequest(text=quoted[2] if quoted and not quoted[1] + quoted[3] else text)


def _complete(text: str, grammar: Grammar) -> Request:
    """Around quotes may stand the usual wishes. Without quotes, only an engine may."""
    text = _typed(text, _LONGEST_HALF, "complete Ripe cherry and")
    wishes: ReviewRequest | PoemRequest = ReviewRequest()
    if quoted := _IN_QUOTES.fullmatch(text):
        outside = f"{quoted[1]} {quoted[3]}"
        try:
            found = grammar.parse_wishes(outside)
        except SommelierError:
            if _A_SCORE.search(outside):
                raise
        else:
            is_prose = found.set_aside or _PROSE.search(outside)
            # Otherwise the quotes are part of the text.
            if not outside.strip() or (found.model_fields_set - {"task"} and not is_prose):
                wishes, text = found, quoted[2]
    elif engine := _ENGINE.search(text):
        wishes, text = grammar.parse_wishes(engine[0]), _ENGINE.sub("", text, count=1)
    opening = _typed(re.sub(r"\.{3}\s*$", "", text), _LONGEST_HALF, "complete Ripe cherry and")
    named = Wine() if wishes.wine.subject else grammar.named_wine(opening)
    return _as(
        wishes,
        **named.model_dump(exclude_defaults=True) | wishes.wine.model_dump(exclude_defaults=True),
        task="review" if "sentiment" in wishes.model_fields_set else "complete",
        opening=opening,
    )


def _name(text: str, _: Grammar) -> Request:
    letters = tidy(text[:100]).strip('"“”')
    if letters and not re.fullmatch(
        rf"[^\W\d_](?:[^\W\d_]| ){{0,{_LONGEST_LETTERS - 1}}}", letters
    ):
        raise SommelierError(f"Give up to {_LONGEST_LETTERS} first letters, as in: name gr")
    if is_abusive(letters):
        raise SommelierError(REFUSAL)
    return NameRequest(letters=letters)


def _invent(text: str, grammar: Grammar) -> Request:
    """A real grape says only what kind the new one is to be."""
    wishes = grammar.parse_wishes(text)
    if wishes.task != "review":
        raise SommelierError("I can invent a grape or write a poem, but not both at once.")
    if wishes.producer or wishes.dish:
        raise SommelierError("An invented grape has no producer, and goes with no dish.")
    like = grammar.lexicon.subjects.get(wishes.wine.subject or "")
    family = wishes.wine.family or (like.family if like else None)
    return _as(wishes, task="invent", subject=None, family=family)


def _poem(text: str, grammar: Grammar) -> Request:
    wishes = grammar.parse_wishes(text)
    return as_poem(wishes, "haiku") if isinstance(wishes, ReviewRequest) else wishes


def as_poem(wishes: ReviewRequest, form: str) -> Request:
    if wishes.opening or wishes.engine != DEFAULT_ENGINE:
        raise SommelierError("A poem takes no opening, and only GPT-2 can write one.")
    if wishes.only:
        raise SommelierError("A poem cannot keep to a list. Say `with` in place of `only`.")
    limits = ["the limit on length"] * bool(wishes.longest or wishes.most_words)
    return _as(wishes, task=form, set_aside=[*limits, *wishes.set_aside][:MOST_PHRASES])


def _as(wishes: Request, **changes: object) -> Request:
    return read_request(wishes.model_dump() | changes)


def _typed(text: str, limit: int, example: str) -> str:
    if len(text) > 4 * limit or len(text := tidy(text)) > limit:
        raise SommelierError(f"That is too long: {limit:,} characters at most.")
    if not fold(text):
        raise SommelierError(f"That needs a text. For example: {example}")
    if is_abusive(text):
        raise SommelierError(REFUSAL)
    return text


TASKS: dict[str, Callable[[str, Grammar], Request]] = {
    "score": _score,
    "complete": _complete,
    "name": _name,
    "invent": _invent,
    "poem": _poem,
}
_TASK = re.compile(
    rf"\s*(?P<marks>[*_`~]{{0,3}})(?P<task>(?a:{'|'.join(TASKS)}))(?P<closed>(?P=marks))?(?::|\s|$)",
    re.IGNORECASE,
)


def take_task(text: str) -> tuple[str | None, str]:
    """The opening word, if it names a task, and the rest. The word or the whole may be bold."""
    if not (found := _TASK.match(text)):
        return None, text
    rest = text[found.end() :]
    return found["task"].lower(), rest if found["closed"] else rest.rstrip().removesuffix(
        found["marks"]
    )


def take_corpus(text: str, corpora: Container[str]) -> tuple[str, str]:
    """A request for any corpus but the usual one opens with its name."""
    first, *rest = text.split(maxsplit=1) or [""]
    return (first.lower(), "".join(rest)) if first.lower() in corpora else (DEFAULT_CORPUS, text)
