from pathlib import Path

import pytest

from generation.errors import SommelierError
from generation.text.lines import LONGEST_LINE, read_lines


def test_items_keep_their_line_numbers_whatever_ends_the_lines(tmp_path):
    (file := tmp_path / "items").write_bytes("\ufeffrosé \r\n\r\n a\u2028b\r\ufeffc".encode())
    assert list(read_lines(file)) == [(1, "rosé"), (3, "a\u2028b"), (4, "c")]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [(b"ros\xe9", "line 2 is not UTF-8"), (b"a" * (LONGEST_LINE + 1), "line 2 is over the limit")],
    ids=["encoding", "length"],
)
def test_a_bad_line_is_named_after_the_good_ones_are_given(tmp_path, bad, reason):
    (file := tmp_path / "items").write_bytes(b"fine\n" + bad)
    items = read_lines(file)
    assert next(items) == (1, "fine")
    with pytest.raises(SommelierError, match=reason):
        next(items)


def test_a_missing_file_is_named():
    with pytest.raises(SommelierError, match="Cannot read gone: No such file"):
        list(read_lines(Path("gone")))
