"""Logging, to standard error: our own notices, and only warnings from libraries."""

import json
import logging
import re
from datetime import UTC, datetime

# Libraries quote addresses in their errors, and a reply address is as good as a token.
_SECRET = re.compile(r"(?:https?|wss?)://\S+|/(?:webhooks|interactions)/\S+|\bx(?:ox.|app)-\S+")


class _Discreet(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _SECRET.sub("(hidden)", super().format(record))


class _Structured(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _Discreet().format(record),
        }
        return json.dumps(line | getattr(record, "facts", {}))


def configure_logging(as_json: bool = False) -> None:
    """As JSON, there is also a line for each request."""
    handler = logging.StreamHandler()
    plain = _Discreet("%(asctime)s %(levelname)s %(message)s", "%H:%M:%S")
    handler.setFormatter(_Structured() if as_json else plain)
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("bot").setLevel(logging.DEBUG if as_json else logging.INFO)


def describe(error: BaseException) -> str:
    """On one line, and without the response bodies that some errors carry."""
    first_line = str(error).partition("\n")[0]
    return _SECRET.sub("(hidden)", f"{type(error).__name__}: {first_line}")
