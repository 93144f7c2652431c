import pytest

from generation.errors import SommelierError
from training.parts.embeddings import from_glove


def test_a_phrase_is_not_its_first_word_and_accents_match(tmp_path):
    (file := tmp_path / "glove").write_text("route 1 2\nroute 66 3 4\nrose\u0301 5 6\n", "utf-8")
    assert from_glove(["route", "rosé"], file).tolist() == [[1, 2], [5, 6]]


@pytest.mark.parametrize("line", ["fig 0.1", "fig nan 1", "fig 0,1 0,2", "fig 0.1 0.2 0.3"])
def test_a_bad_vector_is_refused_by_its_line(tmp_path, line):
    (file := tmp_path / "glove").write_text(f"the 1 2\n{line}\n")
    with pytest.raises(SommelierError, match="line 2 is not a word and 2 numbers"):
        from_glove(["fig"], file)
