"""How a trace looks in a terminal, and as JSON."""

import math
from typing import Any

from rich.console import Group
from rich.table import Table
from rich.text import Text

from sommelier import Trace, WordTrace

# By the least shift, in nats, that earns the style.
_STYLES = ((3.0, "bold reverse green"), (1.0, "bold green"), (0.3, "green"), (-0.3, ""))
_HELD_BACK = "red"
_LEAST_LISTED, _MOST_LISTED = 0.3, 8


def trace_record(trace: Trace) -> dict[str, Any]:
    return {
        "unsteered": trace.unsteered.text if trace.unsteered else None,
        "trace": [token.model_dump() for token in trace.tokens],
    }


def trace_picture(trace: Trace, title: str, footer: str) -> Group:
    notes = Table("Steered", "Unsteered", box=None, expand=True, padding=(0, 3, 0, 0))
    for column in notes.columns:
        column.ratio = 1
    twin = trace.unsteered.text if trace.unsteered else "No draft was good enough to pour."
    notes.add_row(_coloured(trace), Text(twin))

    moves = Table("Word", "Its odds", "The unsteered model preferred", box=None, pad_edge=False)
    furthest = sorted(trace.words, key=lambda word: -abs(word.shift))[:_MOST_LISTED]
    for word in trace.words:
        if word in furthest and abs(word.shift) >= _LEAST_LISTED:
            preferred = (f"{t.strip() or '(the end)'} {share:.0%}" for t, share in word.preferred)
            name = Text(word.text.strip(), _style(word))
            moves.add_row(name, _factor(word.shift), Text("  ".join(preferred)))
    table = moves if moves.rows else Text("Steering moved no word far.")
    return Group(Text(title, "bold"), "", notes, "", table, "", Text(footer, "dim"), "")


def _coloured(trace: Trace) -> Text:
    text, said = Text(trace.review.text), trace.opening
    for word in trace.words:
        end = len((said := said + word.text).lstrip())
        text.stylize(_style(word), end - len(word.text.lstrip()), end)
    return text


def _style(word: WordTrace) -> str:
    return next((style for least, style in _STYLES if word.shift >= least), _HELD_BACK)


def _factor(shift: float) -> str:
    factor = math.exp(abs(shift))
    return f"{'×' if shift > 0 else '÷'} {factor:,.{int(factor < 10)}f}"
