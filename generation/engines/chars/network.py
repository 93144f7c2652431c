"""Stacked LSTMs over characters, told what to write by tags such as `red` and `positive`.

A text runs from a start marker to an end marker. With an encoder, the text so far is read by a
second LSTM, whose last state is the first state of the one that writes.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import torch
from pydantic import BaseModel
from torch import Tensor, nn

from generation.artifacts.part import Part

START, END, UNKNOWN = range(3)
_MARKERS = 3
_LETTER_WIDTH, _TAG_WIDTH = 40, 24
_STRESS = 2.5

type State = tuple[Tensor, Tensor]


class Shape(BaseModel):
    alphabet: str
    tags: list[str]
    width: int
    layers: int
    has_encoder: bool = False
    dropout: float = 0.0


class Line(NamedTuple):
    text: str
    log_prob: float
    """For each character."""


class CharNet(Part):
    About = Shape
    about: Shape

    def __init__(self, about: Shape) -> None:
        super().__init__()
        self.about = about
        self._numbers = {letter: n for n, letter in enumerate(about.alphabet, start=_MARKERS)}
        self.letters = nn.Embedding(_MARKERS + len(about.alphabet), _LETTER_WIDTH)
        self.tags = nn.Linear(len(about.tags), _TAG_WIDTH)
        sizes = _LETTER_WIDTH + _TAG_WIDTH, about.width, about.layers
        self.decoder = nn.LSTM(*sizes, batch_first=True)
        self.encoder = nn.LSTM(*sizes, batch_first=True) if about.has_encoder else None
        self.dropout = nn.Dropout(about.dropout)
        self.output = nn.Linear(about.width, self.letters.num_embeddings)

    def spell(self, text: str) -> list[int]:
        return [START, *(self._numbers.get(letter, UNKNOWN) for letter in text)]

    def mark(self, tags: Iterable[str | None]) -> list[float]:
        """A tag that it has not learned is left out."""
        given = set(tags)
        return [float(tag in given) for tag in self.about.tags]

    def forward(self, tokens: Tensor, marks: Tensor, read: int = 0) -> Tensor:
        """Logits for what follows each token, but for the first `read`, which are only read."""
        x = self.dropout(self._embed(tokens, marks))
        states, _ = self.decoder(x[:, read:], self._read(x[:, :read]) if read else None)
        logits: Tensor = self.output(self.dropout(states))
        return logits

    def _embed(self, tokens: Tensor, marks: Tensor) -> Tensor:
        tags = self.tags(marks)[:, None].expand(*tokens.shape, -1)
        return torch.cat([self.letters(tokens), tags], -1)

    def _read(self, x: Tensor) -> State:
        state: State = (self.encoder or self.decoder)(x)[1]
        return state

    @torch.inference_mode()
    def write(
        self,
        start: str,
        tags: Iterable[str | None],
        count: int,
        longest: int,
        temperature: float,
        seed: int,
        dictate: Callable[[str], str] = lambda _: "",
        stressed: str | None = None,
    ) -> list[Line]:
        """Up to `count` ways to go on from `start`: any that has not ended within `longest`
        characters is dropped. Given a text so far, `dictate` may say what has to come next.
        The `stressed` tag is fed in more strongly than it ever was in training."""
        *read, last = self.spell(start)
        marks, tokens = torch.tensor([self.mark(tags)]), torch.full((count,), last)
        marks += (_STRESS - 1) * torch.tensor([self.mark([stressed])])
        hidden = cells = torch.zeros(self.about.layers, 1, self.about.width)
        if read:
            hidden, cells = self._read(self._embed(torch.tensor([read]), marks))
        layers = [
            (h.repeat(count, 1), c.repeat(count, 1)) for h, c in zip(hidden, cells, strict=True)
        ]
        inputs = self._embed(torch.arange(self.letters.num_embeddings)[None], marks)[0]
        noise = torch.Generator().manual_seed(seed)
        texts, owed, totals = [start] * count, [""] * count, [0.0] * count
        writing, lines = list(range(count)), []
        for _ in range(longest):
            x = inputs[tokens]
            # Cell by cell, since nn.LSTM packs its weights anew at every call.
            for depth, weights in enumerate(self.decoder.all_weights):
                x, _ = layers[depth] = torch.lstm_cell(x, layers[depth], *weights)
            log_probs = self.output(x).log_softmax(1)
            odds = (log_probs / temperature).softmax(1)
            odds[:, START] = odds[:, UNKNOWN] = 0
            drawn = odds.multinomial(1, generator=noise)
            chosen, gains = drawn[:, 0].tolist(), log_probs.gather(1, drawn)[:, 0].tolist()
            for row in list(writing):
                if owed[row] or (wanted := dictate(texts[row])):
                    letter, owed[row] = (rest := owed[row] or wanted)[0], rest[1:]
                    texts[row] += letter
                    chosen[row] = self._numbers.get(letter, UNKNOWN)
                elif chosen[row] == END:
                    writing.remove(row)
                    lines.append(Line(texts[row], totals[row] / (1 + len(texts[row]) - len(start))))
                else:
                    texts[row] += self.about.alphabet[chosen[row] - _MARKERS]
                    totals[row] += gains[row]
            if not writing:
                break
            tokens = torch.tensor(chosen)
        return lines
