"""Each row's dials, as bags of words. Unlike requested words, any few of a bag will do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

from generation.dials.turning import MOST_OFFERED
from generation.engines.gpt2.bag import MOST_TOKENS, NO_TOKEN
from generation.engines.gpt2.columns import Columns
from generation.engines.gpt2.texts import Choices
from generation.request.resolved import ResolvedRequest
from generation.text.words import FUNCTION_WORDS

_FIRST_NATS = 1.0
_NATS_A_TOKEN = 0.2
_MOST_NATS_AGAIN = 4.0
_NATS_TO_FINISH = 8.0
_USUAL_WORDS = 30


@dataclass
class DialBags(Columns):
    spellings: Tensor
    """[rows, words, tokens], padded with NO_TOKEN."""
    matched: Tensor
    """[rows, words, 1]: how many of its tokens the text now ends with."""
    bag: Tensor
    """[rows, words]: the number of its bag."""
    needed: Tensor
    """[rows, words]: how many more of its bag are wanted, or 0 once it has been written."""
    has_one: Tensor
    """[rows, words]: whether a word of its bag has been written."""
    waited: Tensor
    """[rows]: tokens since the last of these words."""
    pace: Tensor
    """[rows]: what each of those adds to the bias."""
    strength: Tensor

    @classmethod
    def empty(cls) -> Self:
        """One row."""
        spellings = torch.full((1, MOST_OFFERED, MOST_TOKENS + 1), NO_TOKEN)
        bag, needed = torch.zeros(2, 1, MOST_OFFERED, dtype=torch.long)
        matched = torch.zeros_like(spellings[..., :1])
        return cls(spellings, matched, bag, needed, needed.bool(), *torch.zeros(3, 1))

    @classmethod
    def of(
        cls,
        resolved: ResolvedRequest,
        tokens: Mapping[str, list[int]],
        pieces: Mapping[str, list[str]],
        strength: float,
    ) -> Self:
        """One row, given each word's tokens and their texts."""
        row, place = cls.empty(), 0
        for number, (words, wanted) in enumerate(resolved.bags):
            for word in _steerable(words, pieces):
                row.spellings[0, place, : len(tokens[word])] = torch.tensor(tokens[word])
                row.bag[0, place], row.needed[0, place] = number, wanted
                place += 1
        row.strength += strength
        row.pace += strength * _NATS_A_TOKEN * max(1, _USUAL_WORDS / resolved.limit.room)
        return row

    def next_tokens(self) -> Tensor:
        """[rows, words]: those that would begin or advance a wanted word, else NO_TOKEN."""
        wanted = self.needed > 0
        begun = wanted & (self.matched[..., 0] > 0)
        offered = torch.where(begun.any(1, keepdim=True), begun, wanted)
        return self.spellings.gather(2, self.matched)[..., 0].masked_fill(~offered, NO_TOKEN)

    def biased(self, choices: Choices, offered: Tensor) -> Choices:
        """The bias grows until a word is written, so that it comes where it fits best, and a word
        that the model would never choose still comes. A second of the same bag is not forced."""
        nats = (_FIRST_NATS + self.pace * self.waited)[:, None]
        gentler = nats.minimum(_MOST_NATS_AGAIN * self.strength[:, None])
        nats = torch.where(self.has_one, gentler, nats)
        nats += _NATS_TO_FINISH * (self.matched[..., 0] > 0)
        matches = choices.tokens[..., None] == offered[:, None]
        is_offered = matches.any(2)
        raised = choices.log_probs + (matches * nats[:, None]).amax(2)
        # A row with no dial keeps its numbers to the last bit, whoever shares its batch.
        log_probs = torch.where(is_offered.any(1, True), raised.log_softmax(1), choices.log_probs)
        return replace(choices, log_probs=log_probs, steerable=choices.steerable | is_offered)

    def write(self, tokens: Tensor) -> None:
        tokens = tokens[:, None, None]
        continues = self.spellings.gather(2, self.matched) == tokens
        self.matched.copy_(
            torch.where(continues, self.matched + 1, self.spellings[..., :1] == tokens)
        )
        ended = (self.matched > 0) & (self.spellings.gather(2, self.matched) == NO_TOKEN)
        written = ended[..., 0] & (self.needed > 0)
        is_of_its_bag = ((self.bag[..., None] == self.bag[:, None]) & written[:, None]).any(2)
        self.needed.copy_((self.needed - is_of_its_bag.long()) * ~written)
        self.has_one |= is_of_its_bag
        self.matched *= ~ended
        self.waited.copy_((self.waited + 1) * ~written.any(1))


def _steerable(words: Sequence[str], pieces: Mapping[str, list[str]]) -> list[str]:
    """A token that is part of a letter cannot be written. And steering toward the `to` that begins
    `toasty` would put that word wherever `to` belongs, so it is a last resort."""
    whole = [
        w for w in words if len(pieces[w]) <= MOST_TOKENS and "\ufffd" not in "".join(pieces[w])
    ]
    return [w for w in whole if pieces[w][0].strip() not in FUNCTION_WORDS] or whole
