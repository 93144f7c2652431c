"""Turns rows into token sequences: a control header, the review, the end token."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from tokenizers import Tokenizer

from generation.artifacts.lexicon import Lexicon, name_forms
from generation.engines.gpt2.base import end_token
from generation.engines.gpt2.header import header
from generation.text.words import FUNCTION_WORDS, WORD, sentences, words
from generation.wine.flavours import flavours_in
from generation.wine.tables import is_wine
from training.core.loop import Tokenized
from training.core.pruning import pruned, states_no_fact

_LONGEST_EXAMPLE = 256
_MOST_REPEATS = 4
_SHARE_PRUNED = 0.55
_SHARE_SHORTENED = 0.08
_SHARE_FAITHFUL = 0.3
_BATCHES_SORTED_TOGETHER = 100


@dataclass(frozen=True)
class Example:
    tokens: list[int]
    review_start: int


def encode(tokenizer: Tokenizer, headers: Iterable[str], texts: Iterable[str]) -> list[Example]:
    end = end_token(tokenizer)
    heads = tokenizer.encode_batch_fast(list(headers))
    bodies = tokenizer.encode_batch_fast([f" {text}" for text in texts])
    return [
        Example([end, *head.ids, *body.ids, end][:_LONGEST_EXAMPLE], 1 + len(head.ids))
        for head, body in zip(heads, bodies, strict=True)
    ]


def scored_examples(
    tokenizer: Tokenizer, rows: pd.DataFrame, lexicon: Lexicon, plain: bool = False
) -> list[Example]:
    """The header tells only the subject (hence its family) and the score."""
    family = {name: subject.family for name, subject in lexicon.subjects.items()}
    headers = (
        header(subject, family=family.get(subject), score=score, plain=plain)
        for subject, score in zip(rows["subject"], rows["score"], strict=True)
    )
    return encode(tokenizer, headers, rows["text"])


def training_pass(
    tokenizer: Tokenizer,
    rows: pd.DataFrame,
    lexicon: Lexicon,
    batch_size: int,
    seed: int,
    balanced: bool = False,
) -> list[list[Example]]:
    """Every row once, and rows with rare scores more often, in batches of like length. Or, if
    `balanced`, as many rows in all, with each score about equally often."""
    rng = random.Random(seed)
    frequency = rows.groupby("score")["score"].transform("size")
    repeats = (frequency.median() / frequency).pow(0.7).clip(1, _MOST_REPEATS).round().astype(int)
    drawn = rows.iloc[pd.RangeIndex(len(rows)).repeat(repeats.tolist())]
    if balanced:
        chances = 1 / frequency.clip(lower=len(rows) / 50)  # a handful would be learned by heart
        drawn = rows.iloc[rng.choices(range(len(rows)), chances.tolist(), k=len(rows))]
    return shuffled_batches(random_examples(tokenizer, drawn, lexicon, rng), batch_size, rng)


def random_examples(
    tokenizer: Tokenizer, rows: pd.DataFrame, lexicon: Lexicon, rng: random.Random
) -> list[Example]:
    """Some whole, some pruned to plain notes, and a few stopped early, as under a limit."""
    headers, texts = [], []
    row: Any
    for row in rows.itertuples():
        text = whole = row.text
        if is_wine(lexicon) and rng.random() < _SHARE_PRUNED:
            text = pruned(text, name_forms(row.subject, row.origin), lexicon)
        if is_short := len(said := sentences(text)) > 1 and rng.random() < _SHARE_SHORTENED:
            text = " ".join(said[: rng.randrange(1, len(said))])
        taught = row if text == whole else row._replace(text=text)
        headers.append(random_header(taught, lexicon, rng, is_short))
        texts.append(text)
    return encode(tokenizer, headers, texts)


def shuffled_batches[Item: Tokenized](
    examples: Sequence[Item], batch_size: int, rng: random.Random
) -> list[list[Item]]:
    examples = list(examples)
    rng.shuffle(examples)
    pool = batch_size * _BATCHES_SORTED_TOGETHER
    batches = [
        batch
        for start in range(0, len(examples), pool)
        for batch in batched_by_length(examples[start : start + pool], batch_size)
    ]
    rng.shuffle(batches)
    return batches


def batched_by_length[Item: Tokenized](examples: Sequence[Item], size: int) -> list[list[Item]]:
    ordered = sorted(examples, key=lambda example: len(example.tokens))
    return [ordered[start : start + size] for start in range(0, len(ordered), size)]


def random_header(row: Any, lexicon: Lexicon, rng: random.Random, is_short: bool = False) -> str:
    """Drops each part but the subject at random, so that any may be missing from a request."""
    depth = rng.choice([0, 1, 2, 3, 3, 3])
    with_keywords = 0.8 if lexicon.goes_by_keywords else 0.3
    origin = row.origin[:depth]
    own_names = name_forms(row.subject, origin)
    plain = rng.random() < 0.9 and states_no_fact(row.text, own_names, lexicon)
    is_faithful = plain and is_wine(lexicon) and rng.random() < _SHARE_FAITHFUL
    only = _flavours(row.text, rng) if is_faithful else []
    keywords = _keywords(row.text, rng) if rng.random() < with_keywords else []
    return header(
        row.subject,
        family=row.family if rng.random() < 0.95 and pd.notna(row.family) else None,
        origin=origin,
        score=row.score if rng.random() < 0.9 else None,
        author=row.author if row.author in lexicon.authors and rng.random() < 0.5 else None,
        keywords=() if only else keywords,
        plain=plain,
        words=len(words(row.text)) if is_short or rng.random() < (0.7 if only else 0.4) else None,
        only=only + [word for word in keywords if only and not flavours_in(word)],
    )


def _flavours(text: str, rng: random.Random) -> list[str]:
    """All that the review names, as people list them: in its order, or in none."""
    found = list(dict.fromkeys(flavours_in(text)))
    return rng.sample(found, len(found)) if rng.random() < 0.7 else found


def _keywords(text: str, rng: random.Random) -> list[str]:
    """Up to three of the review's words or word pairs, in no telling order."""
    found = [
        word
        for word in WORD.finditer(text)
        if word[0].islower() and len(word[0]) > 2 and word[0] not in FUNCTION_WORDS
    ]
    keywords = []
    for index in rng.sample(range(len(found)), min(len(found), rng.choice([1, 1, 2, 2, 3]))):
        first, last = found[index], found[min(index + 1, len(found) - 1)]
        paired = text[first.end() : last.start()] == " " and rng.random() < 0.5
        keywords.append(text[first.start() : (last if paired else first).end()])
    return list(dict.fromkeys(keywords))
