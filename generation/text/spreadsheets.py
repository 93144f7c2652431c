"""What a CSV file needs for a spreadsheet to show its text as text."""

import json
import re

# Prose has `, -5` and lists that start with `-`, so after a comma or a line break, a sign counts
# only before a call or a reference.
_BEFORE_A_FORMULA = re.compile(
    r"""(?:^|[;\t])(?=[\s"]*[=+\-@])|[,\r\n](?=[ "]*(?:=|[+\-@][\w.]+[(|!]))"""
)


def as_cell(value: object) -> object:
    """Text never becomes a formula, whichever separator the spreadsheet splits on."""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
    return _BEFORE_A_FORMULA.sub(r"\g<0>'", text) if isinstance(text, str) else text
