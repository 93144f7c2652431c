"""Logging, to standard error: our own notices, and only warnings from libraries."""

import logging
import re


def configure_logging() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("bot").setLevel(logging.INFO)


def describe(error: BaseException) -> str:
    """Without the address that HTTP errors quote, which can hold a token."""
    return re.sub(r"https?://\S+", "(address)", f"{type(error).__name__}: {error}")
