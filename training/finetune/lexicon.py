"""Builds a lexicon from rows: what can be asked for, and which words are ordinary."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import pandas as pd

from generation.artifacts.catalogue import Place, Subject
from generation.artifacts.lexicon import Lexicon
from generation.text.words import COMPOUND, FUNCTION_WORDS, WORD, sentences
from training.data.presets import Preset

_COMMONEST = 12
_ROWS_FOR_A_STYLE = 30
_NAME_THEN_WORD = re.compile(r"(?:,|[a-z]{3}|of|a) ((?:[A-Z][a-z]+ )+)([a-z]{3,})")


def build_lexicon(rows: pd.DataFrame, preset: Preset, inherited: Lexicon | None = None) -> Lexicon:
    """Nothing in `inherited` is lost. Of two entries for a name, the one with more rows is kept."""
    subjects, places = _subjects(rows), _places(rows)
    authors = Counter(rows["author"].dropna())
    name_words = set(WORD.findall(" ".join([*subjects, *places])))
    words = _ordinary_words(rows["text"], name_words)
    phrases = _stock_phrases(rows["text"], name_words)
    compounds = _compounds(rows["text"], words)
    if inherited:
        for name in subjects.keys() & inherited.subjects.keys():
            subjects[name].origins = subjects[name].origins or inherited.subjects[name].origins
        subjects = _best_backed(inherited.subjects, subjects)
        places = _best_backed(inherited.places, places)
        authors |= Counter(inherited.authors)
        words |= inherited.ordinary
        phrases |= set(inherited.phrases)
        compounds |= set(inherited.compounds)
    return Lexicon(
        scale=preset.scale,
        style=preset.style,
        goes_by_keywords=not preset.subject,
        subjects=subjects,
        places=places,
        authors={name: count for name, count in authors.items() if count >= _ROWS_FOR_A_STYLE},
        words=sorted(words),
        phrases=sorted(phrases),
        compounds=sorted(compounds),
    )


def _best_backed[Entry: (Subject, Place)](
    old: dict[str, Entry], new: dict[str, Entry]
) -> dict[str, Entry]:
    return old | {
        name: entry for name, entry in new.items() if name not in old or entry.rows > old[name].rows
    }


def _subjects(rows: pd.DataFrame) -> dict[str, Subject]:
    subjects = {}
    for name, group in rows.groupby("subject"):
        family = next(iter(group["family"].mode()), None)
        typical = group[group["family"] == family] if family else group
        origins = Counter(path[-1] for path in typical["origin"] if path)
        subjects[str(name)] = Subject(
            rows=len(group), family=family, origins=dict(origins.most_common(_COMMONEST))
        )
    return subjects


def _places(rows: pd.DataFrame) -> dict[str, Place]:
    paths: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    subjects: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for subject, origin in zip(rows["subject"], rows["origin"], strict=True):
        for depth, name in enumerate(origin, start=1):
            paths[name][tuple(origin[:depth])] += 1
            subjects[name][subject] += 1
    return {
        name: Place(
            rows=seen.total(),
            path=seen.most_common(1)[0][0],
            subjects=dict(subjects[name].most_common(_COMMONEST)),
        )
        for name, seen in paths.items()
    }


def _ordinary_words(texts: Iterable[str], name_words: set[str]) -> set[str]:
    """Words seen in lower case twice (once may be a typo) and not mostly as a name, and words
    that often open a sentence and are never a name."""
    found = [WORD.findall(sentence) for text in texts for sentence in sentences(text)]
    opening = Counter(word for sentence in found for word in sentence[:1])
    inside = Counter(word for sentence in found for word in sentence[1:])
    lower = {
        word
        for word, count in inside.items()
        if word.islower() and count >= 2 and 4 * count >= inside[word.capitalize()]
    }
    openers = {word for word, count in opening.items() if count >= 20 and word not in inside}
    return {*FUNCTION_WORDS, *lower, *map(str.lower, openers - name_words)}


def _compounds(texts: Iterable[str], words: set[str]) -> set[str]:
    seen = Counter(found for text in texts for found in COMPOUND.findall(text.lower()))
    return {c for c, count in seen.items() if count >= 2 and words.issuperset(c.split("-"))}


def _stock_phrases(texts: Iterable[str], name_words: set[str]) -> set[str]:
    """A name that usually comes before one noun is part of it, as in `Meyer lemon`."""
    pairs = Counter(pair for text in texts for pair in _NAME_THEN_WORD.findall(text))
    uses: Counter[str] = Counter()
    for (name, _), count in pairs.items():
        uses[name] += count
    return {
        name + noun
        for (name, noun), count in pairs.items()
        if count >= 20
        and 3 * count >= uses[name]
        and noun not in FUNCTION_WORDS
        and (name_words.isdisjoint(name.split()) or count >= 100)
    }
