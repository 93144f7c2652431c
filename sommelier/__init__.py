"""Tasting notes from Python, with no database and no bot.

>>> Sommelier().pour("pinot more smoky").text  # doctest: +SKIP
"""

from generation.dials.dial import Dial
from generation.dials.store import StoredDial
from generation.dials.trace import Trace, WordTrace
from generation.errors import SommelierError
from generation.options import Options
from generation.request.refusal import Refusal
from generation.request.results import Fact, GrapeName, Result, Review, TokenTrace, Verdict
from generation.request.tasks import Request
from sommelier.api import Sommelier

__all__ = [
    "Dial",
    "Fact",
    "GrapeName",
    "Options",
    "Refusal",
    "Request",
    "Result",
    "Review",
    "Sommelier",
    "SommelierError",
    "StoredDial",
    "TokenTrace",
    "Trace",
    "Verdict",
    "WordTrace",
]
