"""The control header that GPT-2 reads before every review, in training and in service.

    red Pinot Noir from Oregon, US 93 by Paul Gregutt with cherry, smoked meat:

Trained adapters depend on this wording: changing it needs a new model format.
"""

from collections.abc import Sequence


def header(
    subject: str,
    *,
    family: str | None = None,
    origin: Sequence[str] = (),
    score: int | None = None,
    author: str | None = None,
    keywords: Sequence[str] = (),
    plain: bool = False,
) -> str:
    """`origin` runs from broad to narrow. `plain` promises a review that states no name or
    number beyond the header's, which keeps producers, vintages and other grapes out."""
    place = ", ".join(dict.fromkeys([origin[-1], origin[0]])) if origin else None
    parts = [
        family,
        subject,
        place and f"from {place}",
        None if score is None else str(score),
        author and f"by {author}",
        keywords and f"with {', '.join(keywords)}",
    ]
    return "".join(f" {part}" for part in parts if part) + (":" if plain else ";")
