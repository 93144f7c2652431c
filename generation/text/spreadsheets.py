"""What a CSV file needs for a spreadsheet to show its text as text."""

import json
import re


def as_cell(value: object) -> object:
    """Text never becomes a formula, whichever separator the spreadsheet splits on."""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
    return re.sub(r"(^|[;\t])(?=[\s\"]*[=+\-@])", r"\1'", text) if isinstance(text, str) else text
