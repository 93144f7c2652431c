"""Reads a price, whichever way its table groups thousands and marks decimals."""

import re

from training.data.cells import cell_text, plain_number

_AMOUNT = re.compile(r"[^\d.,-]{0,4}([\d.,'’ ]*\d)(?:[.,]-)?[^\d.,]{0,4}")
_GROUPED = re.compile(r"([1-9]\d{0,2}([.,'’ ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?")


def price(cell: object) -> float | None:
    """`$1,200`, `1.200,00 €` and `1 200` are the same. Three digits after the only mark are
    thousands, since no price is in thousandths. None for a range, or for words."""
    if isinstance(cell, int | float):
        return cell
    if not (amount := _AMOUNT.fullmatch(cell_text(cell) or "")):
        return None
    if grouped := _GROUPED.fullmatch(digits := amount[1].strip()):
        return float(f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}")
    return plain_number(digits)
