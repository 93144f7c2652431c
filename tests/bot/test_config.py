import re
from pathlib import Path

import pytest

from bot.config import Settings, load_settings
from generation.errors import SommelierError

EXAMPLE = Path(__file__).parents[2] / "bot.toml"


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("SOMMELIER_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)


def test_later_layers_win_key_by_key(monkeypatch):
    Path("home/bot.toml").write_text("[writing]\ndrafts=1\nmarkov_order=1\ntemperature=0.5")
    Path("bot.toml").write_text("\ufeff[writing]\r\ndrafts=2\r\nmarkov_order=2")
    Path("other.toml").write_text("[writing]\nmarkov_order=3")
    monkeypatch.setenv("SOMMELIER_WRITING__DRAFTS", "7")
    assert dict(load_settings().writing) == {"drafts": 7, "markov_order": 2, "temperature": 0.5}
    assert load_settings(Path("other.toml")).writing.markov_order == 3


def test_secrets_come_from_the_environment_or_dotenv(monkeypatch):
    Path(".env").write_text("DISCORD_TOKEN=hush\nSLACK_BOT_TOKEN=\nSOMMELIER_WORKER__TOKEN=a\nX=1")
    monkeypatch.setenv("SOMMELIER_WORKER__TOKEN", "b")
    settings = load_settings()
    assert settings.discord_token.get_secret_value() == "hush"
    assert (settings.slack_bot_token, settings.worker.secret()) == (None, "b")
    assert "hush" not in repr(settings)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[limits]\nqueue = 0", "limits.queue"),
        ("[limits]\nqeue = 5", "limits.qeue"),
        ("[limit]\nqueue = 5", "limit is not a section"),
        ("[limits", "Cannot read bot.toml"),
        ("[worker]\ntoken = 'hush'", "holds a token"),
        ("[worker]\nurl = 'localhost:8765'", "worker.url"),
    ],
)
def test_a_wrong_setting_is_named(text, message):
    Path("bot.toml").write_text(text)
    with pytest.raises(SommelierError, match=message):
        load_settings()


def test_the_example_file_shows_every_default():
    defaults = Settings().model_dump()
    Path("bot.toml").write_text(re.sub(r"(?m)^# (?=\w+ = )", "", EXAMPLE.read_text()))
    for section in (
        "slack",
        "discord",
        "access",
        "learning",
        "limits",
        "worker",
        "database",
        "writing",
    ):
        shown = getattr(load_settings(), section)
        assert shown.model_fields_set == set(defaults[section]) - {"token"}
        assert all(
            default in (None, getattr(shown, key)) for key, default in defaults[section].items()
        )
