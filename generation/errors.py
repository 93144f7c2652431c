"""Exceptions whose messages are written for people, not for a traceback."""


class SommelierError(Exception):
    """Something cannot be done; the message says why, and what would help."""


class DeviceLost(SommelierError):
    """The GPU has failed in a way that only a new process can mend."""
