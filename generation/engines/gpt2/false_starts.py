"""The tokens with which a faithful note may not start a word, since they lead to a dead end.

A dictionary lets `c` through for `crisp`, but GPT-2 spells that whole, and means `cedar`.
"""

import torch
from tokenizers import Tokenizer
from torch import Tensor

from generation.guards.faithful import plain_words
from generation.wine.flavours import flavour_words

_SPACE = "Ġ"  # as GPT-2's vocabulary writes it
_NEEDED = ("tannins", "tannic")


def false_starts(tokenizer: Tokenizer, tokens: int) -> Tensor:
    """[2, tokens]: within a sentence, where a capital starts a name, and at its opening."""

    def spelt(words: frozenset[str]) -> list[list[int]]:
        forms = [f" {form}" for word in words for form in (word, word.capitalize())]
        return [encoding.ids for encoding in tokenizer.encode_batch(forms)]

    known, plain = flavour_words(), spelt(plain_words())
    doubtful = {ids[0] for ids in spelt(known.qualifiers | known.parts | frozenset(known.roots))}
    sure = {ids[0] for ids in plain if len(ids) == 1 or ids[0] not in doubtful}
    sure |= {ids[0] for ids in spelt(frozenset(_NEEDED))}
    table = torch.zeros(2, tokens, dtype=torch.bool)
    starts = {n: p for p, n in tokenizer.get_vocab().items() if p[0] == _SPACE and n not in sure}
    table[0, [number for number, piece in starts.items() if not piece[1:2].isupper()]] = True
    table[1, list(starts)] = True
    return table
