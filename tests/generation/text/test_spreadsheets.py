import pytest

from generation.text.spreadsheets import as_cell


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("plum;-2+3", "plum;'-2+3"),
        ("plum, =1+1", "plum,' =1+1"),
        ("plum\n+SUM(A1)", "plum\n'+SUM(A1)"),
        ("plum, fig, -5 degrees", "plum, fig, -5 degrees"),
        ("plum\n- fig (dried)", "plum\n- fig (dried)"),
    ],
)
def test_no_separator_uncovers_a_formula_and_prose_is_left_alone(text, cell):
    assert as_cell(text) == cell
