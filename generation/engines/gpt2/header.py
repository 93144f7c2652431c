"""The control header that GPT-2 reads before every review, in training and in service.

    red Pinot Noir from Oregon, US 93 by Paul Gregutt with cherry, smoked meat:
    red Malbec 92 in 30 words only plum, cocoa, violet:

Trained adapters depend on this wording. A manifest's `header` says which edition one was taught:
the second adds the length and `only`.
"""

from collections.abc import Sequence

EDITION = 2
WORDS_STEP = 5
"""Lengths are told to the nearest multiple of this."""


def header(
    subject: str,
    *,
    family: str | None = None,
    origin: Sequence[str] = (),
    score: int | None = None,
    author: str | None = None,
    keywords: Sequence[str] = (),
    plain: bool = False,
    words: int | None = None,
    only: Sequence[str] = (),
) -> str:
    """`origin` runs from broad to narrow. `plain` promises a review that states no name or
    number beyond the header's, which keeps producers, vintages and other grapes out. `only` lists
    every flavour that the review names."""
    place = ", ".join(dict.fromkeys([origin[-1], origin[0]])) if origin else None
    parts = [
        family,
        subject,
        place and f"from {place}",
        None if score is None else str(score),
        author and f"by {author}",
        words and f"in {WORDS_STEP * round(words / WORDS_STEP)} words",
        keywords and f"with {', '.join(keywords)}",
        only and f"only {', '.join(only)}",
    ]
    return "".join(f" {part}" for part in parts if part) + (":" if plain else ";")
