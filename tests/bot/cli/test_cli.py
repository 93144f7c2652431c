"""The command line and the console, as separate processes."""

from tests.support.cellar import kaggle_rows
from tests.support.home import json_lines, sommelier
from tests.support.patience import IMPATIENT

POUR_KEYS = {"text", "variety", "sentiment", "engine", "model", "seed", "tokens", "steered_tokens"}


def test_a_fresh_install_opens_by_pouring_a_gpt2_review(tmp_path):
    done = sommelier("run", SOMMELIER_HOME=tmp_path / "new", **IMPATIENT)
    assert "Pinot Noir · positive" in done.stdout and "GPT-2 · house-" in done.stdout
    assert json_lines(sommelier("export", SOMMELIER_HOME=tmp_path / "new")) == []
    for name in (".", "sommelier.db", "people.key"):
        assert (tmp_path / "new" / name).stat().st_mode & 0o077 == 0


def test_without_gpt2_the_markov_sommelier_answers_and_says_so(tmp_path):
    done = sommelier("run", SOMMELIER_HOME=tmp_path, HF_HUB_CACHE=tmp_path, HF_HUB_OFFLINE=1)
    assert "GPT-2 could not be loaded, so the Markov sommelier wrote this one." in done.stdout


def test_the_console_answers_each_piped_line(home):
    typed = "+1\n/sommelier merlot bad markov\n+1\n\nriesling\n+1\n-1\nvodka\nhelp tasters\n"
    done = sommelier("run", stdin=typed)
    rows = json_lines(sommelier("export"))
    assert [(r["variety"], r["platform"], r["up"], r["down"]) for r in rows] == [
        ("Merlot", "console", 1, 0),
        ("Riesling", "console", 0, 1),
    ]
    in_order = [*(row["text"] for row in rows), "a wine called “vodka”", "Taster Alpha"]
    places = [done.stdout.index(text) for text in in_order]
    assert places == sorted(places)


def test_the_console_has_the_chats_commands_and_buttons(home):
    done = sommelier("run", stdin="flight merlot 90 markov\n+1 2\ntop\nstats\nharsher\n")
    rows = json_lines(sommelier("export"))
    assert [(r["points"], r["up"]) for r in rows] == [(90, 0), (90, 1), (90, 0), (84, 0)]
    assert done.stdout.count(rows[1]["text"]) == 2
    assert "3 poured · 👍 1" in done.stdout


def test_pour_keeps_order_seeds_and_failures(home, tiny_model):
    typed = "\ufeffmerlot bad\r\n\r\nvodka\r\n/sommelier riesling markov\r\n"
    arguments = ("pour", "--requests", "-", "--count", 2, "--seed", 10, "--json")
    lines = json_lines(sommelier(*arguments, stdin=typed, ok=False))
    assert [line.get("seed") for line in lines] == [10, 11, None, None, 14, 15]
    assert [line.get("engine") for line in lines[::2]] == ["gpt2", None, "markov"]
    assert set(lines[2]) == {"error"}
    assert set(lines[0]) > POUR_KEYS | {"seconds"}
    assert lines[0]["model"] == tiny_model.version
    assert lines[5]["text"] in sommelier("pour", "riesling", "markov", "--seed", 15).stdout


def test_from_a_file_to_a_trained_model_and_back(home, tiny_model):
    assert "sommelier data add" in sommelier("train", ok=False).stderr
    assert (
        "Added 30 rows" in sommelier("data", "add", "-", stdin=kaggle_rows(30, 5).to_csv()).stdout
    )
    assert json_lines(sommelier("data", "list", "--json")) == [{"corpus": "wine", "rows": 30}]

    done = sommelier("train")
    assert "Fine-tuning: 100%" in done.stderr
    (review,) = json_lines(sommelier("pour", "markov", "--json"))
    assert f"{review['model']} is now active" in done.stdout
    assert review["model"] != tiny_model.version

    assert f"{tiny_model.version} is now active" in sommelier("rollback").stdout
    assert f"* {tiny_model.version}" in sommelier("models").stdout


def test_the_critic_and_the_names_on_the_command_line_and_in_the_console(tmp_path, monkeypatch):
    monkeypatch.setenv("SOMMELIER_HOME", str(tmp_path))
    texts = "\ufeffThin and sour.\r\n\r\n???\r\nSexy, ripe and rich cherry.\r\n"
    thin, nothing, ripe = json_lines(
        sommelier("score", "--texts", "-", "--json", stdin=texts, ok=False)
    )
    assert thin["points"] < ripe["points"] and thin["band"] == "Acceptable" and "error" in nothing
    names = json_lines(sommelier("name", "ma", "--count", 3, "--json"))
    assert [line["name"][:2] for line in names] == ["Ma"] * 3

    typed = "score Thin and sour.\nkinder\nname\n+1\ninvent markov\nharsher\nanother\nforget-me\n"
    done = sommelier("run", stdin=typed)
    assert (
        f"{thin['points']} points: Acceptable" in done.stdout and "only on a review" in done.stdout
    )
    name, invented, harsher, another = json_lines(sommelier("export"))
    assert (name["engine"], name["text"]) == ("names", name["variety"])
    assert invented["variety"] == harsher["variety"] != another["variety"]
