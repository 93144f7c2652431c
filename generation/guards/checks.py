"""The checks that every draft of every engine must pass before anyone sees it.

What the asker typed is checked for abuse and nothing else.
"""

import re
from collections.abc import Iterable, Iterator

from generation.artifacts.lexicon import Lexicon, name_forms
from generation.guards.abuse import is_abusive
from generation.guards.copies import CopyFilter
from generation.guards.faithful import unfaithful
from generation.request.resolved import ResolvedRequest
from generation.text.mentions import mentions, missing_keywords
from generation.text.words import FUNCTION_WORDS, SENTENCE_END, WORD, words

_MARKER = re.compile(r"[<>|\[\]{}_*#@`~\\\n\ufffd]")
_ECHO = re.compile(r"\b([^\W\d_]+(?: [^\W\d_]+)?)(?:,|,? and|,? or)? \1\b", re.IGNORECASE)
_DANGLING = re.compile(r"\b(?:a|an|and|but|or|the|its|of|very)[.!?]", re.IGNORECASE)
_STUTTER_RUN = 4


class Guards:
    def __init__(self, lexicon: Lexicon, copies: CopyFilter) -> None:
        self._lexicon = lexicon
        self._copies = copies

    def faults(self, text: str, resolved: ResolvedRequest) -> Iterator[str]:
        """Lazily, cheapest first: a writer needs only to know whether there is one."""
        typed = len(resolved.opening)
        written = text[typed:]
        if not words(written) or not SENTENCE_END.search(written) or _DANGLING.search(written):
            yield "unfinished"
        if resolved.longest and not (len(words(text)) > 2 and len(text) - 1 <= resolved.longest):
            yield "no headline"
        if not resolved.limit.holds(text):
            yield "too long"
        if _MARKER.search(written):
            yield "marker"
        if missing_keywords(text, resolved.keywords):
            yield "keyword missing"
        if resolved.avoided and mentions(_without(written, resolved.keywords), resolved.avoided):
            yield "avoided word"
        if resolved.only and any(unfaithful(written, resolved)):
            yield "unfaithful"
        if stutters(text, typed, resolved.keywords):
            yield "stutter"
        own = own_words(resolved)
        if any(self._is_foreign(name, own) for name in self._names_after(text, typed)):
            yield "foreign name"  # another grape, a place that does not fit, or a producer
        if any(
            word.islower() and word not in self._lexicon.ordinary and word not in own
            for word in WORD.findall(written)
        ):
            yield "made-up word"
        if self._copies.copies(written):
            yield "copied"
        if is_abusive(text):
            yield "abuse"

    def _names_after(self, text: str, start: int) -> Iterator[re.Match[str]]:
        return (name for name in self._lexicon.names_in(text) if name.start() >= start)

    def _is_foreign(self, name: re.Match[str], own: frozenset[str]) -> bool:
        if name[0] in own:
            return False
        # A capital alone does not make `Cru` a producer; following `Silver` it does for `Oak`.
        before = name.string[: name.start()].split()[-1:]
        follows_name = any(w.istitle() and w.lower() not in FUNCTION_WORDS for w in before)
        return follows_name or name[0].lower() not in self._lexicon.ordinary


def _without(text: str, keywords: Iterable[str]) -> str:
    for keyword in keywords:
        text = re.sub(rf"\b{re.escape(keyword)}\b", "…", text, flags=re.IGNORECASE)
    return text


def own_words(resolved: ResolvedRequest) -> frozenset[str]:
    """What this review may say though it is not in the lexicon."""
    typed = WORD.findall(" ".join([*resolved.keywords, *resolved.offered]))
    names = name_forms(resolved.subject, resolved.origin)
    if resolved.only:
        names = frozenset(name for name in names if name.lower() not in resolved.avoided)
    return names | {*typed, *map(str.capitalize, typed)}


def stutters(text: str, typed: int = 0, keywords: Iterable[str] = ()) -> bool:
    """`X, X`, `X and X`, or a run of four words said twice, ending after the typed characters."""
    echoes = (echo[0].lower() for echo in _ECHO.finditer(text) if echo.end() > typed)
    if any(echo not in "\n".join(keywords) for echo in echoes):
        return True
    said, typed_words = words(text), len(words(text[:typed]))
    runs = list(zip(*(said[offset:] for offset in range(_STUTTER_RUN)), strict=False))
    first_free = max(0, typed_words - _STUTTER_RUN + 1)
    free = runs[first_free:]
    return len(set(free)) < len(free) or not set(free).isdisjoint(runs[:first_free])
