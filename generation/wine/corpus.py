"""The corpus that a request or a command is about, unless it names another."""

DEFAULT_CORPUS = "wine"
