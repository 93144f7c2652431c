"""Takes the list out of a faithful request: `malbec only plum, cocoa, violet under 35 words`."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from generation.errors import SommelierError
from generation.request.parsing.clauses import as_keyword
from generation.request.parsing.everyday import is_everyday
from generation.request.parsing.numbers import measures
from generation.request.parsing.terms import DESCRIPTORS, SMALL_WORDS, WINE_KINDS, Term, at, spelt
from generation.request.parsing.vocabulary import Vocabulary
from generation.request.tasks import FEWEST_DESCRIPTORS, MOST_DESCRIPTORS
from generation.wine.flavours import flavour_spans, flavour_words, flavours_in, is_adjective
from generation.wine.styles import with_kin

_NOUNS = r"(?:notes?|flavou?rs?|aromas?|descriptors?|words?)"
_MARKER = re.compile(
    r"(?:\b(?:with|using|use|mention(?:ing)?|say)\s+)?"
    r"(?<![\w-])(?<!\bnot )(?<!\bfor )(?<!\bone and )"
    r"(?P<word>only|just|nothing (?:but|except|other than)|solely|strictly|exclusively)(?![\w-])"
    r"(?:\s+(?:with|using|use|mention(?:ing)?|say|tast(?:es|ing) of))?"
    rf"(?:\s+(?:these|the following|the))?(?:\s+{_NOUNS}(?:\s+of)?\b)?[\s:=(\[-]*",
    re.IGNORECASE,
)
_END = re.compile(
    r"(?:(?<!\s\d)(?<!^\d)[.)]|[!?\]])(?:\s|$)|(?<![\w-])(?:without|no|not|from|like|for|please|pls|thanks|but|more|less|in"
    r"|by|keep it|make it)(?![\w-])",
    re.IGNORECASE,
)
_COMMA = r"[,;/|、\n]|(?<!\S)(?:\d\d?[.)](?= )|#)"  # or what numbers or tags the items
_SEPARATOR = re.compile(
    rf"{_COMMA}|[&+•·]|\s[-–—]\s"
    r"|(?<![\w-])(?:and|or|plus|with|etc|nothing (?:else|more))(?![\w-])",
    re.IGNORECASE,
)
# A cell may be a sentence or two, with headings, or a list as a program prints one.
_BREAK_IN_A_CELL = re.compile(
    r"\b(?:nose|aromas?|palate|taste|finish|flavou?rs?|notes?) ?:|^only\b:?"
    r"""|(?<!\d)\.(?= )|["“”\[\]]|(?<!\w)'|'(?!\w)""",
    re.IGNORECASE,
)
_DENIED = re.compile(r"(?:no|not|without) (.+)")
_PADDING = re.compile(
    r"^(?:(?:an?|the|some)\s+)?(?:(?:notes?|hints?|touch|aromas?|flavou?rs?|lots) of\s+)?"
    rf"|\s+{_NOUNS}$"
)
_QUOTE = re.compile(r"""["“”„«»‘]|(?<!\w)'|'(?!\w)""")
_QUOTED_ITEM = re.compile(
    rf"(?:^|(?<=[,;])|(?<=[,;] )|(?<=and ))(?:{_QUOTE.pattern})"
    rf"((?:[\w-]+ ){{0,2}}[\w-]+(?:, ?(?:[\w-]+ ){{0,2}}[\w-]+)*)(?:{_QUOTE.pattern})"
)
_WISHES = ("sentiment", "tone", "engine", "task", "short", "author", "vintage", "number", "topic")
_ASKS = ("question", "pairing")


def take_descriptors(text: str, vocabulary: Vocabulary) -> tuple[list[str], str]:
    """The descriptors, and the rest of the text. In `only kidding`, `only 20 words` and `just a
    smoky red`, the word has another sense, and there are none."""
    for marker in _MARKER.finditer(text):
        before, after = text[: marker.start()], text[marker.end() :]
        if any(term.kind in _ASKS or term.key == "goes" for term in vocabulary.read(before)):
            continue
        ends = [found.start for found in measures(after, vocabulary.lexicon.scale)]
        end = min([*ends, *(found.start() for found in _END.finditer(after)), len(after)])
        is_just = marker["word"].lower() == "just"
        has_wine = any(_names_a_wine(term) for term in vocabulary.read(before))
        descriptors, wishes = _read_list(after[:end], vocabulary, is_just, has_wine)
        if not (descriptors or is_just) and (start := _start_of_list_before(before)) is not None:
            descriptors, wishes = _read_list(before[start:], vocabulary, is_just=True)
            before, end = re.sub(r"\bwith\s*$", "", before[:start], flags=re.IGNORECASE), 0
        if descriptors:
            return descriptors, ", ".join([before, *wishes, after[end:].lstrip(")]")])
    return [], text


def without_quoted_descriptors(text: str) -> str:
    """In `only "wet slate", "yuzu"`, the quotes mark no opening."""
    marker = _MARKER.search(text)
    if not marker or _QUOTE.search(text, 0, marker.end()):
        return text
    rest = _QUOTED_ITEM.sub(r"\1", text[marker.end() :])
    return text[: marker.end()] + rest


def goes_on_with_descriptors(before: str, phrase: str) -> bool:
    """Whether a phrase that a shell kept in one piece is part of the list, and no opening."""
    if not (marker := _MARKER.search(f"{before} {phrase}")) or marker.start() > len(before) + 1:
        return False
    return marker.end() >= len(before) or bool(re.search(r"(?:,|\band)$", before))


def descriptors_in(text: str) -> tuple[list[str], list[str]]:
    """Of a text that is all list, such as a spreadsheet's cell: those to use, and those that it
    denies, as in `no oak`."""
    wanted, denied = list[str](), list[str]()
    for item in _plain(_items(_BREAK_IN_A_CELL.sub(",", text))):
        found = _DENIED.fullmatch(item)
        (denied if found else wanted).append(as_keyword(found[1] if found else item))
    return wanted, denied


def counted(descriptors: Iterable[str]) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(descriptors))
    if not FEWEST_DESCRIPTORS <= len(distinct) <= MOST_DESCRIPTORS:
        raise SommelierError(
            f"A faithful note takes {FEWEST_DESCRIPTORS} to {MOST_DESCRIPTORS} descriptors, with "
            f"commas between them, and that is {len(distinct)}. For example: only plum, cocoa"
        )
    return distinct


def check_apart(descriptors: Iterable[str], avoided: Iterable[str]) -> None:
    unwanted = set(with_kin(avoided))
    if both := [d for d in descriptors if not unwanted.isdisjoint([d, *d.split()])]:
        raise SommelierError(f"I can't both use “{both[0]}” and leave it out.")


def _read_list(
    text: str, vocabulary: Vocabulary, is_just: bool, has_wine: bool = False
) -> tuple[list[str], list[str]]:
    """The descriptors, and the other wishes among them, such as a mood that comes last. Once the
    wine has been named, another in mid-list is a descriptor: `barolo only tar, sherry, leather`."""
    items, wishes, terms = list[str](), list[str](), list[Term]()
    for item, following in pairwise([*_items(text), ""]):
        read = vocabulary.read(item)
        is_a_likeness = has_wine and items and flavours_in(following)
        own = read if is_a_likeness and all(map(_names_a_wine, read)) else _without_wishes(read)
        own = [] if items and all(map(is_everyday, own)) else own
        if not (own or items) or _describes_the_wine(own, read[len(own) :]):
            return [], []
        wishes += [spelt(read[len(own) :])] if read[len(own) :] else []
        items += [item if own == read else spelt(own)] if own else []
        terms += own
    flavours = flavours_in(", ".join(items := _plain(items)))
    first = next((term for term in terms if term.key not in ("a", "an", "some")), None)
    if not first or not _may_open_a_list(first):
        return [], []
    if is_just:
        has_dish = any(term.kind == "dish" and not flavours_in(term.key) for term in terms)
        is_list = len(items) > 1 and bool(flavours) and not has_dish
    elif len(items) == 1:
        is_list = flavours == items
    else:
        is_list = bool(flavours) or any(term.kind in (*DESCRIPTORS, "unknown") for term in terms)
    return ([*map(as_keyword, items)], wishes) if is_list else ([], [])


def _items(text: str) -> list[str]:
    """With no commas at all, as in `plum cocoa violet`, each flavour is an item."""
    items = [item for part in _SEPARATOR.split(text) if (item := part.strip(" \r\t.:*-(["))]
    has_commas = bool(re.search(_COMMA, text.strip(" ,;")))
    return items if has_commas else [part for item in items for part in _by_flavour(item)]


def _by_flavour(item: str) -> Iterator[str]:
    spans, done = list(flavour_spans(item.lower())), 0
    for (_, end), (start, _) in pairwise(spans):
        if item[end:start] == " " and not is_adjective(item[:end].lower()):
            yield item[done:end]
            done = start
    yield item[done:]


def _plain(items: list[str]) -> list[str]:
    """`hints of cherry` is cherry, and `red and black fruit` is red fruit and black fruit."""
    plain = [_PADDING.sub("", " ".join(item.lower().split())) or item for item in items]
    for index, (item, following) in enumerate(pairwise(plain.copy())):
        qualifier, _, noun = following.partition(" ")
        if noun and {item, qualifier} <= flavour_words().qualifiers:
            plain[index] = f"{item} {noun}"
    return plain


def _without_wishes(terms: list[Term]) -> list[Term]:
    """`violet negative` ends in a mood, and `2019 Catena Malbec` is a label."""
    end = len(terms)
    while end and _is_a_wish(terms[end - 1]):
        end -= 1
    names_wine = any(term.kind in (*WINE_KINDS, "vintage") for term in terms[end:])
    is_a_name = any(term.kind in ("producer", "vintage", "opening") for term in terms[:end])
    is_a_name |= not any(term.kind in DESCRIPTORS or flavours_in(term.key) for term in terms[:end])
    return [] if names_wine and is_a_name else terms[:end]


def _names_a_wine(term: Term) -> bool:
    return term.kind in WINE_KINDS and term.kind != "style" and not term.is_weak


def _is_a_wish(term: Term) -> bool:
    if term.key == "bubbles":  # in a list, the wine's own
        return False
    is_a_descriptor = term.typos or flavours_in(term.key) or term.key in flavour_words().qualifiers
    return (_names_a_wine(term) or term.kind in _WISHES) and not is_a_descriptor


def _describes_the_wine(own: list[Term], rest: list[Term]) -> bool:
    """As in `only smoky, spicy syrah`."""
    is_adjective = at(own, len(own) - 1).kind in ("adjective", "style", "filler")
    return is_adjective and at(rest, 0).kind in (*WINE_KINDS, "topic")


def _may_open_a_list(term: Term) -> bool:
    is_a_verb = term.kind == "unknown" and term.key.endswith("ing")
    is_padding = term.key.startswith(("note", "flavo", "aroma", "lot"))
    is_grammar = term.kind in (*SMALL_WORDS, "like") and not is_padding
    return bool(flavours_in(term.key)) or not (is_a_verb or is_grammar)


def _start_of_list_before(text: str) -> int | None:
    """For a list that ends in its `only`: after `with`, or else at the last run of flavours."""
    if found := list(re.finditer(r"\bwith\b", text, re.IGNORECASE)):
        return found[0].end()
    start = len(text)
    for first, last in reversed(list(flavour_spans(text.lower()))):
        if _SEPARATOR.sub("", text[last:start]).strip():
            break
        start = first
    return start if start < len(text) else None
