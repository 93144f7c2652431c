"""Tells a question about a wine from a request for a note, and both from other talk."""

from generation.request.parsing.terms import (
    DESCRIPTORS,
    SMALL_WORDS,
    WINE_KINDS,
    Term,
    after,
    at,
    before,
    spelt,
)
from generation.request.parsing.vocabulary import Vocabulary
from generation.request.refusal import Refusal
from generation.text.words import clip, joined
from generation.wine.facts import glossary
from generation.wine.tables import typed_table

_OPEN_A_QUESTION = ("is", "are", "does", "do")
_ASK_FOR_A_NOTE = ("sentiment", "tone", "request", "task", "engine", "points", "words")
_ARTICLES = ("a", "an", "some", "any", "something", "this", "that", "nice")
_SMALL_TALK = ("filler", "in", "and", "or", "for", "from", "suits", "question")
_ASKING = ("please", "something", "anything", "any", "another", "one", "give", "hit me", "cheap")
_HAVE_OTHER_SENSES = ("cab", "port")
_LONGEST_QUOTE = 40


def is_question(terms: list[Term]) -> bool:
    """`what's a good red?` asks for a note."""
    is_asked = any(term.kind == "question" for term in terms) or (
        at(terms, 0).key in _OPEN_A_QUESTION and at(terms, 1).key not in ("you", "a", "me", "one")
    )
    wishes = (t for t in terms if t.kind in _ASK_FOR_A_NOTE and (t.key, t.kind) != ("mean", "tone"))
    return is_asked and not any(wishes)


def glossary_term(terms: list[Term]) -> str | None:
    """The one thing that is asked about, if the glossary has it."""
    for skipped in (SMALL_WORDS, ("question",)):
        asked = [
            t for t in terms if t.kind not in (*skipped, "question", "like") and t.key != "mean"
        ]
        for term_key in (" ".join(t.key for t in asked), " ".join(t.key for t in asked) + " wine"):
            if (key := term_key.removeprefix("a ").removeprefix("the ")) in glossary():
                return glossary()[key][0]
    return None


def check_topic(terms: list[Term], vocabulary: Vocabulary, is_about_wine: bool) -> None:
    """Words that are not understood are set aside only if something else is clearly wine."""
    unknown = [term for term in terms if term.kind in ("unknown", "producer", "dish")]
    is_small_talk = all(t.kind in (*_SMALL_TALK, "aside") and t.key not in _ASKING for t in terms)
    if is_about_wine or not (unknown or (terms and is_small_talk)):
        return
    if not any(_is_clearly_wine(terms, index, vocabulary) for index in range(len(terms))):
        raise not_known(terms, vocabulary)


def not_known(terms: list[Term], vocabulary: Vocabulary) -> Refusal:
    unknown = [term for term in terms if term.kind in ("unknown", "producer", "dish")]
    typed = clip(
        spelt(unknown or [t for t in terms if t.kind not in (*SMALL_WORDS, "question")]),
        _LONGEST_QUOTE,
    )
    named = [t.value for t in terms if t.kind in ("subject", "origin", "family") and not t.typos]
    nearest = (vocabulary.subjects.nearest(typed, 66) + vocabulary.places.nearest(typed, 78))[:3]
    if not typed:
        message = "Which wine?"
    elif is_question(terms) or named or len(unknown) > 3:
        message, nearest = (
            f"I know only about wine, and I don't know “{typed}”.",
            nearest[:1] * (not named),
        )
    else:
        message = f"I don't know a wine called “{typed}”."
    hint = f" The nearest {'are' if nearest[1:] else 'is'} {joined(nearest)}." if nearest else ""
    asking = "what is {}?" if is_question(terms) else "{}"
    examples = typed_table("names")["examples"] if vocabulary.is_wine else []
    suggestions = [*map(asking.format, [*named, *nearest]), *examples]
    return Refusal(f"{message}{hint} Say “help” for examples.", suggestions)


def _is_clearly_wine(terms: list[Term], index: int, vocabulary: Vocabulary) -> bool:
    term, earlier, later = terms[index], before(terms, index), after(terms, index)
    is_doubtful = term.is_weak and not (term.typos == 1 and len(term.key) > 6)
    if term.kind == "topic":
        return not is_question(terms) and term.key not in ("glass", "bottle", "bottles", "variety")
    if term.kind not in WINE_KINDS or (is_doubtful and "unknown" in (earlier.kind, later.kind)):
        return False
    if _is_an_errand(terms, index):
        return False
    if term.kind in ("subject", "nickname") and term.key != "port":
        return True
    others = [t for n, t in enumerate(terms) if n != index]
    if any(
        t.kind in (*WINE_KINDS, "vintage", "task") or t.key in ("pour", "review") for t in others
    ):
        return True
    if term.kind == "origin":
        path = vocabulary.path_of(term.value)
        is_wide = len(path) == 1 or (path[0] == "US" and len(path) == 2) or term.is_weak
        return not is_wide and earlier.key not in ("in", "to", "at")
    if term.kind == "style" and term.key not in vocabulary.lexicon.ordinary:
        return True
    # As a noun: `a gluggable red for Friday`, but not `my car is red` or `a red car`.
    opener = (
        earlier if earlier.kind not in ("unknown", "aside", *DESCRIPTORS) else at(terms, index - 2)
    )
    is_introduced = opener.key in _ARTICLES or opener.kind in ("taken", "sentiment", "adjective")
    return is_introduced and later.kind not in ("unknown", "aside") and term.kind != "style"


def _is_an_errand(terms: list[Term], index: int) -> bool:
    """As in `call me a cab` or `forward a port`, where nothing else is a wish for a note."""
    wishes = (*_ASK_FOR_A_NOTE, *DESCRIPTORS, "vintage", "taken")
    return (
        terms[index].key in _HAVE_OTHER_SENSES
        and terms[0].kind == "unknown"
        and before(terms, index).key in (*_ARTICLES, "the", "my")
        and not any(term.kind in wishes for term in terms)
    )
