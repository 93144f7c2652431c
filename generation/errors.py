"""The one exception whose message is written for people, not for a traceback."""


class SommelierError(Exception):
    """Something cannot be done; the message says why, and what would help."""
