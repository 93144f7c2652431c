"""A request that cannot be answered, with the nearest ones that can."""

from collections.abc import Iterable

from generation.errors import SommelierError

_MOST_SUGGESTIONS = 3


class Refusal(SommelierError):
    def __init__(self, message: str, suggestions: Iterable[str] = ()) -> None:
        """Each suggestion is a whole request, in words from the tables and none of the asker's."""
        super().__init__(message)
        self.suggestions = tuple(dict.fromkeys(suggestions))[:_MOST_SUGGESTIONS]
