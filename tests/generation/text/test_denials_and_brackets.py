import pytest
from hypothesis import given
from hypothesis import strategies as st

from generation.text.brackets import closed, left_open
from generation.text.negation import denied_spans


@pytest.mark.parametrize(
    ("text", "denied"),
    [
        ("Not complex, not elegant.", ["complex", "elegant"]),
        ("It isn't very rich but is fresh.", ["very rich"]),
        ("It lacks depth, fruit and charm.", ["depth, fruit and charm"]),
        ("No oak, ripe fruit and great length.", ["oak"]),
        ("Never heavy, hot or sweet.", ["heavy, hot or sweet"]),
        ("Not as elegant as before.", ["as elegant"]),
        ("Not only rich but long.", []),
        ("There is no lack of charm.", []),
        ("Rich without losing elegance.", []),
        ("A never-ending finish. It couldn't be more graceful.", []),
    ],
)
def test_what_is_denied(text, denied):
    assert [text[span.start : span.stop].strip() for span in denied_spans(text)] == denied


@pytest.mark.parametrize(
    ("opening", "written", "whole"),
    [
        ("Dark (almost", " black. Long.", "Dark (almost black). Long."),
        ("Dark (", " almost black.", "Dark (almost black)."),
        ('A "big (and', " bold wine!", 'A "big (and bold wine)"!'),
        ("Dark (inky) and", " long.", "Dark (inky) and long."),
        ('A 12" pour', " of red.", 'A 12" pour of red.'),
    ],
)
def test_an_openings_brackets_are_closed(opening, written, whole):
    assert closed(opening + written, opening) == whole


@given(st.text('(“"”) ab', max_size=12))
def test_the_opening_is_kept_and_nothing_stays_open(opening):
    text = closed(f"{opening} and plum. Long.", opening)
    assert text.startswith(opening) and not left_open(text)
