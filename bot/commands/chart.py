"""Approval by model and engine, with intervals, as a picture."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

_WIDTH, _LEFT, _RIGHT, _ROW = 900, 330, 860, 52
_PAPER, _INK, _RULE, _CLARET = "#fbf8f3", "#2b2226", "#ddd5cb", "#7b1e3a"


def interval_chart(rows: Sequence[tuple[str, float, float, float]]) -> bytes:
    """A PNG. Each row is a label, and the low end, the share and the high end."""
    height = _ROW * (len(rows) + 1) + 10
    image = Image.new("RGB", (_WIDTH, height), _PAPER)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(20)

    def across(share: float) -> float:
        return _LEFT + share * (_RIGHT - _LEFT)

    for share in (0, 0.25, 0.5, 0.75, 1):
        draw.line([across(share), 16, across(share), height - 44], _RULE)
        draw.text((across(share), height - 24), f"{share:.0%}", _INK, font, "mm")
    for place, (label, low, share, high) in enumerate(rows):
        y = _ROW * place + 42
        draw.text((_LEFT - 20, y), label, _INK, font, "rm")
        draw.line([across(low), y, across(high), y], _CLARET, 4)
        draw.circle((across(share), y), 9, _CLARET)
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
