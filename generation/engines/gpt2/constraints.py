"""The guards' rules applied token by token, so that few drafts are written in vain.

Each row's constraints say which tokens may come next; the guards have the last word. Words are
held as hashes that can be extended piece by piece, which makes all of it arithmetic on tensors.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple, Self

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor

from generation.artifacts.lexicon import Lexicon
from generation.engines.gpt2.columns import Columns
from generation.engines.gpt2.false_starts import false_starts
from generation.guards.checks import own_words
from generation.guards.faithful import is_plain
from generation.request.resolved import ResolvedRequest
from generation.text.words import (
    COMPOUND,
    FIRST_PERSON,
    FUNCTION_WORDS,
    SENTENCE_END,
    starts_sentence,
    takes_no_space,
    words,
)
from generation.wine.flavours import flavours_in

LEAST_LIKELY = -12.0
_LETTERS = re.compile(r" ?[^\W\d_]+|'[a-z]+")
_WORD_GAP = re.compile("[ —-]")
_STOPS = frozenset(".!?")
_PUNCTUATION = _STOPS | frozenset(",;:—")  # a hyphen is part of a word, so none is made up
_REPEAT_COST = 6.5
_NEAR = 3
_WORDS_REMEMBERED = 96
_OWN_SPELLINGS = 2048
_PRIME = 2_147_483_629  # two numbers below it multiply within an int64
_OPENING = "^"  # spelt before a word that opens a sentence, which needs a capital
_BEGUN, _WHOLE, _BANNED = 1, 2, 3
_WIND_DOWN = 0.6  # of the room that a limit leaves
_STOP_NATS = 10.0  # for a full stop, rising to this as the whole of the room is used


@dataclass
class Constraints(Columns):
    word: Tensor
    """The hash of the word being written, or 0. A typed word is never extended."""
    whole: Tensor
    """Whether the word may end here."""
    opens_sentence: Tensor
    joins: Tensor
    may_pause: Tensor
    at_sentence_end: Tensor
    word_count: Tensor
    room: Tensor
    """How many words fit within the request's limit."""
    stems: Tensor
    """Of each word's first piece, the latest last."""
    own: Tensor
    """The spellings of the request's own words, and of those that it must not use."""

    @classmethod
    def of(cls, resolved: ResolvedRequest, banned: Iterable[int] = ()) -> Self:
        """One row. `banned` is from `Dictionary.banned`."""
        typed, named = (
            resolved.opening,
            " ".join([resolved.subject, *resolved.origin, *resolved.keywords, *resolved.offered]),
        )
        own = own_words(resolved) | set(COMPOUND.findall(named))
        stems = [0] * _WORDS_REMEMBERED + [_hash(_stem(word)) for word in words(typed)]
        state = {
            "word": 0,
            "whole": True,
            "opens_sentence": starts_sentence(typed),
            "joins": takes_no_space(typed),
            "may_pause": typed[-1:].isalnum() or typed[-1:] in ("%", ")"),
            "at_sentence_end": bool(SENTENCE_END.search(typed)),
            "word_count": len(words(typed)),
            "room": resolved.limit.room,
            "stems": stems[-_WORDS_REMEMBERED:],
        }
        spellings = _spellings(own, own, banned, _OWN_SPELLINGS)[None]
        return cls(**{name: torch.tensor([value]) for name, value in state.items()}, own=spellings)

    @property
    def is_winding_down(self) -> Tensor:
        return self.word_count >= _WIND_DOWN * self.room


class _Piece(NamedTuple):
    """What the constraints need to know about a token."""

    tail: int = 0
    shift: int = 0
    start: int = 0
    opening: int = 0
    stem: int = 0
    after_space: int = 0
    after_joiner: int = 0
    costs: int = 0
    pause: int = 0
    stop: int = 0
    joiner: int = 0


class Moves(NamedTuple):
    """For each token on offer [rows, tokens]: whether it is allowed, and what it would do."""

    allowed: Tensor
    cost: Tensor
    """Nats to take off for saying something again, or to add for stopping within a limit."""
    effects: Tensor
    is_stop: Tensor


class Dictionary:
    def __init__(self, lexicon: Lexicon, tokens: int, device: torch.device) -> None:
        ordinary = [*lexicon.words, *lexicon.compounds]
        phrases = [*lexicon.phrases, *(FIRST_PERSON if lexicon.style.first_person else ())]
        anywhere, opening = [*ordinary, *phrases], [*map(str.capitalize, ordinary), *phrases]
        self._spellings = _spellings(anywhere, opening).to(device)
        self._words = anywhere, opening
        self._plain: Tensor | None = None
        self.false_starts = torch.zeros(2, tokens, dtype=torch.bool, device=device)
        self.sizes = torch.zeros(tokens, 2, device=device)
        """The words and the characters that each token adds."""
        self.banned = lru_cache(maxsize=64)(partial(_banned, sorted(ordinary)))
        self._pieces = torch.zeros(tokens, len(_Piece._fields), dtype=torch.long, device=device)
        self._nearness = torch.ones(_WORDS_REMEMBERED, device=device) * _REPEAT_COST
        self._nearness[-_NEAR:] *= 2

    def learn(self, pieces: Mapping[int, str]) -> None:
        """A token that it has not learned is never allowed."""
        described = np.array([_describe(piece) for piece in pieces.values()], np.int64)
        self._pieces[list(pieces)] = torch.from_numpy(described).to(self._pieces)
        sizes = [(len(_WORD_GAP.findall(piece)), len(piece)) for piece in pieces.values()]
        self.sizes[list(pieces)] = self.sizes.new_tensor(sizes)

    def prepare_for_faithful(self, tokenizer: Tokenizer) -> None:
        """Before the first step of a faithful note, and not at start-up, which it would slow."""
        if self._plain is None:
            anywhere, opening = (
                [word for word in words if is_plain(word) and not flavours_in(word)]
                for words in self._words
            )
            self._plain = _spellings(anywhere, opening).to(self._spellings.device)
            self.false_starts.copy_(false_starts(tokenizer, len(self.sizes)))

    def moves(
        self, constraints: Constraints, tokens: Tensor, faithful: Tensor | None = None
    ) -> Moves:
        """`faithful` marks the rows that write a faithful note, if any do."""
        pieces = torch.embedding(self._pieces, tokens)
        tail, shift, start, opening, stem = pieces[..., :5].unbind(-1)
        after_space, after_joiner, costs, pause, stop, joiner = pieces[..., 5:].bool().unbind(-1)
        word = constraints.word[:, None]
        longer = (word * shift + tail) % _PRIME * (word > 0)
        fresh = torch.where(constraints.opens_sentence[:, None], opening, start)
        both = torch.cat([longer, fresh], 1)
        known = _look_up(self._spellings, both)
        if faithful is not None and self._plain is not None:
            known = torch.where(faithful[:, None], _look_up(self._plain, both), known)
        known = torch.maximum(known, _look_up(constraints.own, both))
        longer_is, fresh_is = (known % _BANNED).chunk(2, 1)

        cost, said_thrice = self._repeats(constraints.stems, stem)
        extends = longer_is > 0
        starts = torch.where(constraints.joins[:, None], after_joiner, after_space) & (fresh_is > 0)
        starts &= ~(extends | said_thrice)
        pauses = pause & constraints.may_pause[:, None]
        allowed = extends | (starts | pauses) & constraints.whole[:, None]

        word = torch.where(extends, longer, fresh * starts)
        whole = pause | (torch.where(extends, longer_is, fresh_is) == _WHOLE)
        effects = torch.stack([word, stem, whole, starts, pause, stop, joiner], -1)
        lateness = (constraints.word_count / constraints.room - _WIND_DOWN) / (1 - _WIND_DOWN)
        hurry = _STOP_NATS * lateness.clamp(0, 1)[:, None]
        return Moves(allowed, cost * (costs & starts) - hurry * stop, effects, stop)

    def _repeats(self, stems: Tensor, stem: Tensor) -> tuple[Tensor, Tensor]:
        """The cost of each stem, and whether it would repeat three words in a row."""
        same_lead = (stems[:, :-2] == stems[:, -2:-1]) & (stems[:, 1:-1] == stems[:, -1:])
        same = (stem[..., None] == stems[:, None]).float()
        return same @ self._nearness, same[..., 2:].bmm(same_lead[..., None].float())[..., 0] > 0


def write(constraints: Constraints, moves: Moves, chosen: Tensor) -> None:
    """`chosen` [rows, 1] indexes the moves."""
    effects = moves.effects.take_along_dim(chosen[..., None], 1)[:, 0]
    whole, starts, pause, stop, joiner = effects[:, 2:].bool().unbind(1)
    constraints.word.copy_(effects[:, 0])
    constraints.whole.copy_(whole)
    constraints.opens_sentence.copy_(stop)
    constraints.at_sentence_end.copy_(stop)
    constraints.joins.copy_(joiner)
    constraints.may_pause.copy_(~pause)
    constraints.word_count += starts
    remembered = torch.cat([constraints.stems[:, 1:], effects[:, 1:2]], 1)
    constraints.stems.copy_(torch.where(starts[:, None], remembered, constraints.stems))


def _describe(piece: str) -> _Piece:
    if not piece:
        return _Piece()
    word, is_word = piece.removeprefix(" "), bool(_LETTERS.fullmatch(piece))
    return _Piece(
        tail=_hash(piece),
        shift=pow(256, len(piece.encode()), _PRIME),
        start=_hash(word),
        opening=_hash(_OPENING + word),
        stem=_hash(_stem(word)),
        after_space=is_word and word != piece,
        after_joiner=is_word and word == piece,
        costs=word != piece and word.lower() not in FUNCTION_WORDS,
        pause=piece in _PUNCTUATION,
        stop=piece in _STOPS,
        joiner=piece == "—",
    )


def _banned(ordinary: list[str], shunned: frozenset[str]) -> list[int]:
    """The hashes of the shunned words, and of each beginning that leads to no other word, so
    that no row writes `tann` and finds itself at a dead end."""
    words = {w for w in ordinary if not shunned.isdisjoint(w.split("-"))} if shunned else set()
    banned = set(words)
    for begun in {word[:end] for word in words for end in range(1, len(word))}:
        first, last = (bisect_left(ordinary, text) for text in (begun, f"{begun}\uffff"))
        if last - first <= len(words) and words.issuperset(ordinary[first:last]):
            banned.add(begun)
    return [_hash(form) for text in banned for form in (text, _OPENING + text.capitalize())]


def _spellings(
    anywhere: Iterable[str],
    opening: Iterable[str],
    banned: Iterable[int] = (),
    size: int | None = None,
) -> Tensor:
    """Sorted: for each beginning of a word, its hash times four, plus what it is."""
    whole = {*anywhere, *(_OPENING + word for word in opening if word[0].isupper())}
    begun = {word[:end] for word in whole for end in range(1, len(word) + 1)}
    known = {_hash(text): _WHOLE if text in whole else _BEGUN for text in begun}
    # A requested word may begin as a banned one does, and comes first.
    known |= {key: _BANNED for key in banned if key not in known}
    entries = np.fromiter((4 * key + what for key, what in known.items()), np.int64)
    table = np.full(size or len(entries) + 1, 4 * _PRIME)  # it ends above every hash
    table[: len(table) - 1][: len(entries)] = entries[: len(table) - 1]
    return torch.from_numpy(np.sort(table))


def _look_up(spellings: Tensor, hashes: Tensor) -> Tensor:
    """_BEGUN, _WHOLE, _BANNED or 0."""
    keys = 4 * hashes
    at = torch.searchsorted(spellings, keys)
    found = (spellings[at] if spellings.dim() == 1 else spellings.gather(1, at)) - keys
    return found * (found <= _BANNED)


def _hash(text: str) -> int:
    return int.from_bytes(text.encode()) % _PRIME


def _stem(piece: str) -> str:
    """Crude, but enough to see `hints` in `hint` and `intensely` in `intense`."""
    return piece.lower().removesuffix("s")[:5] if len(piece) > 3 else piece.lower()
