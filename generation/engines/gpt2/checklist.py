"""Gets every descriptor into a faithful note, before its room runs out.

Wherever the model reaches for a flavour that it may not use, it is given one that is still wanted.
As the room shrinks the wanted ones grow likelier, and at last no other word may begin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor

from generation.engines.gpt2.bag import MOST_WORDS, NO_TOKEN, Bags
from generation.engines.gpt2.columns import Columns
from generation.engines.gpt2.constraints import LEAST_LIKELY, Constraints, Dictionary, Moves
from generation.engines.gpt2.pplm import IMPOSSIBLE
from generation.engines.gpt2.texts import Choices
from generation.request.resolved import ResolvedRequest
from generation.text.lengths import CHARACTERS_A_WORD
from generation.text.words import words
from generation.wine.flavours import is_adjective

_JOINTS = (".", ",", " and")
_MOST_WORDS_IN_A_NOTE = 60
_WORDS_FOR_A_SENTENCE = 4
_WORDS_FOR_A_CLAUSE = 3
_SPARE_WORDS = 8  # with fewer than this to spare, haste sets in

# Nats for a token that begins a wanted word.
_FOR_A_NOUN, _FOR_AN_ADJECTIVE, _FOR_HASTE = 1.5, 2.5, 3.0
_TO_FINISH_A_WORD = 6.0
_TO_GO_ON_WITH_A_LIST = 2.0
_COOLER = 0.15  # the descriptors give the variety, so chance need not

_STRAIN_A_NAT = 0.02
_NATS_WITHOUT_STRAIN = 1.5


class Urged(NamedTuple):
    """Each is [rows, tokens]."""

    allowed: Tensor
    nats: Tensor
    strain: Tensor
    """A hazard, as the flaw head gives: how far the token goes against what the model wanted."""


@dataclass
class Checklists(Columns):
    is_faithful: Tensor
    joints: Tensor
    """[rows, 3]: the tokens of a full stop, a comma and `and`."""
    left: Tensor
    """[rows, 2]: the words and the characters that the limit still allows."""
    sizes: Tensor
    """[rows, the bag's words, 2]: what each takes, with its space and its comma."""
    are_nouns: Tensor
    """[rows, the bag's words]"""
    after_noun: Tensor
    """Whether the text ends in such a descriptor, so that the next needs a comma or an `and`."""
    strain: Tensor
    """Of the last token."""

    @classmethod
    def empty(cls) -> Self:
        """One row."""
        return cls(
            is_faithful=torch.tensor([False]),
            joints=torch.full((1, len(_JOINTS)), NO_TOKEN),
            left=torch.zeros(1, 2),
            sizes=torch.zeros(1, MOST_WORDS, 2),
            are_nouns=torch.zeros(1, MOST_WORDS, dtype=torch.bool),
            after_noun=torch.tensor([False]),
            strain=torch.zeros(1),
        )

    @classmethod
    def of(cls, resolved: ResolvedRequest, wanted: Sequence[str], tokenizer: Tokenizer) -> Self:
        """One row, whose bag has these words."""
        row, limit, typed = cls.empty(), resolved.limit, resolved.opening
        row.is_faithful[0] = True
        row.joints[0] = torch.tensor([tokenizer.encode(joint).ids[0] for joint in _JOINTS])
        most_words = min(limit.words - len(words(typed)), _MOST_WORDS_IN_A_NOTE)
        row.left[0] = torch.tensor([most_words, limit.characters - len(typed) + (not typed)])
        for place, phrase in enumerate(wanted):
            row.sizes[0, place] = torch.tensor([len(words(phrase)), len(phrase) + 2])
            row.are_nouns[0, place] = not is_adjective(phrase)
        return row

    def offered(self, bags: Bags, opens_sentence: Tensor) -> Tensor:
        """[rows, tokens] to be among the choices however unlikely, else NO_TOKEN."""
        return torch.cat([self._next_tokens(bags, opens_sentence), self.joints], 1)

    def urge(
        self,
        bags: Bags,
        constraints: Constraints,
        dictionary: Dictionary,
        choices: Choices,
        moves: Moves,
        nats: Tensor,
    ) -> Urged:
        """`moves` and `nats` are what any row would have. One that is not faithful keeps them."""
        tokens, opens = choices.tokens, constraints.opens_sentence[:, None]
        sizes, after_noun = dictionary.sizes[tokens], self.after_noun[:, None]
        is_word = sizes[..., 0] > 0
        is_stop, is_comma, is_and = (tokens[..., None] == self.joints[:, None]).unbind(2)
        matches = tokens[..., None] == self._next_tokens(bags, opens[:, 0])[:, None]
        goes_on = (matches & (bags.matched[:, None, :, :2, 0] > 0).any(3)).any(2)
        is_wanted = matches.any(2) & moves.allowed & (choices.unsteered > IMPOSSIBLE / 2)
        sayable = is_wanted | (moves.allowed & ~dictionary.false_starts[opens.long(), tokens])

        # What is left once the wanted words have their room, and the last of a list its `and`.
        count = bags.wanted.sum(1, keepdim=True)
        over = self.left - (self.sizes * bags.wanted[..., None]).sum(1)
        spare = torch.minimum(over[:, :1], over[:, 1:] / CHARACTERS_A_WORD)
        kept_back = dictionary.sizes[self.joints[:, 2:]] * ((count > 1) & ~is_and)[..., None]
        too_long = is_word & (sizes + kept_back > over[:, None]).any(2)
        # With no room for a sentence around them, the descriptors are only listed.
        wastes_room = (spare < _WORDS_FOR_A_SENTENCE) & ((is_word & opens) | moves.is_stop)
        runs_on = is_wanted & is_word & after_noun & ~goes_on
        is_full = after_noun & (spare < _WORDS_FOR_A_CLAUSE) & (count == 0)
        barred = runs_on | ((count > 0) & (too_long | wastes_room) & ~is_wanted)
        is_likely = choices.log_probs > LEAST_LIKELY
        allowed = sayable & ~barred & torch.where(is_full, is_stop, is_likely | is_wanted)

        chances = choices.log_probs.exp()
        refused = (chances * (is_word & ~sayable)).sum(1, keepdim=True)
        offered = (chances * is_wanted).sum(1, keepdim=True).clamp(min=1e-9)
        is_noun = (matches & self.are_nouns[:, None]).any(2)
        for_wanted = (refused / offered).log1p() + _TO_FINISH_A_WORD * goes_on
        for_wanted += torch.where(is_noun, _FOR_A_NOUN, _FOR_AN_ADJECTIVE)
        for_wanted += _FOR_HASTE * (1 - spare / _SPARE_WORDS).clamp(0, 1)
        nouns = (bags.wanted & self.are_nouns).sum(1, keepdim=True)
        joins = (is_comma & (nouns > 1)) | (is_and & (nouns == 1))
        dangles = (is_comma & (count == 1)) | ((is_comma | is_and) & (count == 0))
        for_others = nats.masked_fill(moves.is_stop & (count > 0), 0)  # it is no time to hurry
        for_others += _TO_GO_ON_WITH_A_LIST * after_noun * (joins.float() - dangles.float())
        urged = torch.where(is_wanted, for_wanted, for_others)

        # A wanted word fits where the model wanted any flavour, and another word where it had a
        # free choice.
        free = (chances * allowed).sum(1, keepdim=True) + refused * (count > 0)
        fit = torch.where(is_wanted, refused + offered, free)
        strain = _STRAIN_A_NAT * (-fit.clamp(min=1e-6).log() - _NATS_WITHOUT_STRAIN).relu()
        is_faithful = self.is_faithful[:, None]
        return Urged(
            torch.where(is_faithful, allowed, moves.allowed & is_likely),
            torch.where(is_faithful, urged + _COOLER * (choices.log_probs + urged), nats),
            strain * (is_faithful & ~goes_on),
        )

    def write(self, sizes: Tensor, finished: Tensor, strain: Tensor) -> None:
        """`sizes` [rows, 2] are of the tokens written, and `finished` is from `Bags.write`."""
        self.left -= sizes
        self.after_noun.copy_((finished & self.are_nouns).any(1))
        self.strain.copy_(strain)

    def _next_tokens(self, bags: Bags, opens_sentence: Tensor) -> Tensor:
        """[rows, words]: those that would begin or advance a wanted word, else NO_TOKEN. A word's
        second spelling has the capital."""
        plain, capital = bags.spellings.gather(3, bags.matched)[:, :, :2, 0].unbind(2)
        plain_at, capital_at = bags.matched[:, :, :2, 0].unbind(2)
        tokens = torch.where(opens_sentence[:, None] | (capital_at > plain_at), capital, plain)
        return tokens.masked_fill(~(bags.wanted & self.is_faithful[:, None]), NO_TOKEN)
