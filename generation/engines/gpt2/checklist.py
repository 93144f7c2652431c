"""Gets every descriptor into a faithful note, before its room runs out.

Wherever the model reaches for a flavour that it may not use, it is given one that is still wanted.
As the room shrinks the wanted ones grow likelier, and at last no other word may begin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import torch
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

_MOST_WORDS_IN_A_NOTE = 65
_FIRST_NATS = 1.0
_LAST_NATS = 7.0
_SPARE_WORDS = 10
"""With fewer than this to spare, the nats rise from the first to the last."""
_NATS_TO_FINISH = 6.0
_WORDS_FOR_A_SENTENCE = 4
_WORDS_FOR_A_CLAUSE = 3
_NATS_FOR_AND = 2.0
_STRAIN = 0.05


@dataclass
class Checklists(Columns):
    is_faithful: Tensor
    left: Tensor
    """[rows, 2]: the words and the characters that the limit still allows."""
    sizes: Tensor
    """[rows, the bag's words, 2]: what each takes, with its space and its comma."""
    are_nouns: Tensor
    """[rows, the bag's words]"""
    after_noun: Tensor
    """Whether the text ends in such a descriptor, so that the next needs a comma or an `and`."""
    strain: Tensor
    """A hazard for the last token: how much the model had wanted what it may not write."""

    @classmethod
    def empty(cls) -> Self:
        """One row."""
        return cls(
            is_faithful=torch.tensor([False]),
            left=torch.zeros(1, 2),
            sizes=torch.zeros(1, MOST_WORDS, 2),
            are_nouns=torch.zeros(1, MOST_WORDS, dtype=torch.bool),
            after_noun=torch.tensor([False]),
            strain=torch.zeros(1),
        )

    @classmethod
    def of(cls, resolved: ResolvedRequest, wanted: Sequence[str]) -> Self:
        """One row, whose bag has these words."""
        row, limit, typed = cls.empty(), resolved.limit, resolved.opening
        row.is_faithful[0] = True
        most_words = min(limit.words - len(words(typed)), _MOST_WORDS_IN_A_NOTE)
        row.left[0] = torch.tensor([most_words, limit.characters - len(typed) + (not typed)])
        for place, phrase in enumerate(wanted):
            row.sizes[0, place] = torch.tensor([len(words(phrase)), len(phrase) + 2])
            row.are_nouns[0, place] = not is_adjective(phrase)
        return row

    def next_tokens(self, bags: Bags, opens_sentence: Tensor) -> Tensor:
        """[rows, words]: those that would begin or advance a wanted word, else NO_TOKEN. A word's
        second spelling has the capital."""
        plain, capital = bags.spellings.gather(3, bags.matched)[:, :, :2, 0].unbind(2)
        plain_at, capital_at = bags.matched[:, :, :2, 0].unbind(2)
        tokens = torch.where(opens_sentence[:, None] | (capital_at > plain_at), capital, plain)
        return tokens.masked_fill(~(bags.wanted & self.is_faithful[:, None]), NO_TOKEN)

    def urge(
        self,
        bags: Bags,
        constraints: Constraints,
        choices: Choices,
        moves: Moves,
        nats: Tensor,
        dictionary: Dictionary,
    ) -> tuple[Tensor, Tensor]:
        """The choices that are allowed, and the nats to add to each, in place of `nats`."""
        sizes = dictionary.sizes[choices.tokens]
        wanted = self.next_tokens(bags, constraints.opens_sentence)
        matches = choices.tokens[..., None] == wanted[:, None]
        strays = dictionary.false_starts[constraints.opens_sentence.long()[:, None], choices.tokens]
        sayable = moves.allowed & ~(strays & ~matches.any(2) & self.is_faithful[:, None])
        allowed, is_stop = sayable, moves.is_stop
        is_wanted = matches.any(2) & allowed & (choices.unsteered > IMPOSSIBLE / 2)
        goes_on = (matches & (bags.matched[:, None, :, :2, 0] > 0).any(3)).any(2)
        runs_on = is_wanted & ~goes_on & self.after_noun[:, None] & (sizes[..., 0] > 0)
        allowed, is_wanted = allowed & ~runs_on, is_wanted & ~runs_on
        has_more = self.is_faithful[:, None] & bags.wanted.any(1, keepdim=True)

        needed = (self.sizes * bags.wanted[..., None]).sum(1)
        words_over, characters_over = (self.left - needed)[:, :, None].unbind(1)
        spare = torch.minimum(words_over, characters_over / CHARACTERS_A_WORD)
        is_word = sizes[..., 0] > 0
        too_long = is_word & ((sizes[..., 0] > words_over) | (sizes[..., 1] > characters_over))
        # With no room for a sentence around them, the descriptors are only listed.
        is_tight = spare < _WORDS_FOR_A_SENTENCE
        wastes_room = is_tight & (is_stop | (is_word & constraints.opens_sentence[:, None]))
        overruns = self.after_noun[:, None] & (spare < _WORDS_FOR_A_CLAUSE) & ~is_stop
        barred = torch.where(has_more, (too_long | wastes_room) & ~is_wanted, overruns)
        barred &= self.is_faithful[:, None]

        chances = choices.log_probs.exp()
        refused = (chances * (is_word & ~sayable)).sum(1, keepdim=True)
        offered = (chances * is_wanted).sum(1, keepdim=True).clamp(min=1e-9)
        haste = (1 - spare / _SPARE_WORDS).clamp(0, 1)
        urged = (refused / offered).log1p() + _FIRST_NATS + (_LAST_NATS - _FIRST_NATS) * haste
        nats = torch.where(has_more & is_stop, 0.0, nats)  # a limit hurries only the last sentence
        # A list that has at most one more to come goes on with `and`, or ends.
        is_closing = self.after_noun[:, None] & (bags.wanted.sum(1, keepdim=True) < 2)
        nats = nats - _NATS_FOR_AND * (is_closing & moves.is_pause & ~is_stop)
        nats = torch.where(is_wanted, urged + _NATS_TO_FINISH * goes_on, nats)
        self.strain.copy_(_STRAIN * (refused**2 * ~has_more)[:, 0] * self.is_faithful)
        return allowed & ~barred & (is_wanted | (choices.log_probs > LEAST_LIKELY)), nats

    def write(self, sizes: Tensor, finished: Tensor) -> None:
        """`sizes` [rows, 2] are of the tokens written, and `finished` is from `Bags.write`."""
        self.left -= sizes
        self.after_noun.copy_((finished & self.are_nouns).any(1))
