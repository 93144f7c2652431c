"""A steered note beside its unsteered twin, with what steering did to each word."""

from typing import NamedTuple

from pydantic import BaseModel

from generation.request.results import Review, TokenTrace


class WordTrace(NamedTuple):
    text: str
    """With the space before it."""
    shift: float
    """In nats: 1 means that steering made it 2.7 times as likely."""
    preferred: tuple[tuple[str, float], ...]
    """The unsteered model's likeliest tokens where it begins."""


class Trace(BaseModel):
    review: Review
    unsteered: Review | None
    """The same request and seed at strength 0. None if no draft of it could be poured."""

    @property
    def opening(self) -> str:
        return self.review.resolved.opening if self.review.resolved else ""

    @property
    def tokens(self) -> list[TokenTrace]:
        """Of the text after the opening, without any that a limit on length cut off."""
        kept, said = [], self.opening
        for token in self.review.trace:
            said += token.token
            if not self.review.text.casefold().startswith(said.lstrip().casefold()):
                break
            kept.append(token)
        return kept

    @property
    def words(self) -> list[WordTrace]:
        words: list[WordTrace] = []
        for token in self.tokens:
            if words and token.token[:1] not in " ,.;:!?—" and words[-1].text != "—":
                text, shift, preferred = words.pop()
                words.append(WordTrace(text + token.token, shift + token.shift, preferred))
            else:
                words.append(WordTrace(token.token, token.shift, token.preferred))
        return words
