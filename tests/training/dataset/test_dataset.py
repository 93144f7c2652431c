from collections import Counter

import pandas as pd
import pytest
from typer.testing import CliRunner

from bot.cli import app
from generation.errors import SommelierError
from generation.text.mentions import missing_keywords
from training.dataset.plan import Plan
from training.dataset.writing import write_dataset


def plan(**changes):
    return Plan(**{"model": "tiny", "by": "score", "engine": "markov", "seed": 0} | changes)


def quietly(*_):
    pass


def stop_at_half(stage, share, remark):
    if share >= 0.5:
        raise KeyboardInterrupt


def test_every_format_holds_the_same_balanced_and_labelled_rows(tiny_writer, tmp_path):
    scale = tiny_writer.model.lexicon.scale
    scores = range(scale.low, scale.high + 1)
    for name in ("a.jsonl", "a.csv", "a.parquet"):
        write_dataset(tmp_path / name, plan(), 2 * len(scores), tiny_writer, quietly)
    rows = pd.read_json(tmp_path / "a.jsonl", lines=True)
    assert Counter(rows["score"]) == dict.fromkeys(scores, 2)
    assert rows["text"].is_unique and set(rows["written_by"]) == {"model"}
    for other in pd.read_csv(tmp_path / "a.csv"), pd.read_parquet(tmp_path / "a.parquet"):
        assert list(other) == list(rows) and list(other["text"]) == list(rows["text"])
    assert len(list(tmp_path.iterdir())) == 3


def test_an_interrupted_run_carries_on_to_the_same_file(tiny_writer, tmp_path):
    whole, cut, journal = (tmp_path / n for n in ("a.jsonl", "b.jsonl", "b.jsonl.partial"))
    write_dataset(whole, plan(), 20, tiny_writer, quietly)
    with pytest.raises(KeyboardInterrupt):
        write_dataset(cut, plan(), 20, tiny_writer, stop_at_half)
    assert not cut.exists()
    journal.write_bytes(journal.read_bytes()[:-9])
    with pytest.raises(SommelierError, match="was begun with seed 0"):
        write_dataset(cut, plan(seed=1), 20, tiny_writer, quietly)
    shares = []
    write_dataset(cut, plan(), 20, tiny_writer, lambda _, share, __: shares.append(share))
    assert shares[0] == 9 / 20
    assert cut.read_bytes() == whole.read_bytes() and not journal.exists()


def test_the_command_balances_keywords_and_overwrites_nothing(home, tmp_path):
    output = tmp_path / "a.jsonl"
    words = ["--count", "6", "--keyword", "quince", "--keyword", "Plum"]
    assert CliRunner().invoke(app, ["dataset", str(output), *words]).exit_code == 0
    rows = pd.read_json(output, lines=True)
    assert len(set(zip(rows["keyword"], rows["mood"], strict=True))) == 6
    assert not any(missing_keywords(row.text, [row.keyword]) for row in rows.itertuples())
    for arguments, reason in [
        ([str(output)], "exists"),
        (["a.txt"], "must end in"),
        (["nowhere/a.csv"], "no folder"),
        (["a.csv", "--by", "keyword"], "go together"),
        (["a.csv", "--engine", "critic"], "no critic engine"),
    ]:
        assert reason in str(CliRunner().invoke(app, ["dataset", *arguments]).exception)
