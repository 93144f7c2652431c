"""Logging, to standard error: our own notices, and only warnings from libraries."""

import logging
import re

# Libraries quote addresses in their errors, and a reply address is as good as a token.
_SECRET = re.compile(r"(?:https?|wss?)://\S+|/(?:webhooks|interactions)/\S+|\bx(?:ox.|app)-\S+")


class _Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub("(hidden)", super().format(record))


def configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Discreet("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("bot").setLevel(logging.INFO)


def describe(error: BaseException) -> str:
    """On one line, and without the response bodies that some errors carry."""
    first_line = str(error).partition("\n")[0]
    return _SECRET.sub("(hidden)", f"{type(error).__name__}: {first_line}")
