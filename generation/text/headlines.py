"""A headline is written as a sentence, so that every engine and guard can deal with it."""

from generation.text.words import FUNCTION_WORDS

USUAL_LIMIT = 50


def shortened(sentence: str, limit: int) -> str:
    """To its first sentence, and then by whole phrases from the end."""
    text = sentence.partition(". ")[0].rstrip(".!?")
    while len(text) > limit and ", " in text:
        text = text.rpartition(", ")[0]
    return f"{text}."


def as_title(sentence: str) -> str:
    return " ".join(
        word if word in FUNCTION_WORDS else word[:1].upper() + word[1:]
        for word in sentence.removesuffix(".").split()
    )
