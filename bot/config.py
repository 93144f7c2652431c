"""Settings: `bot.toml` at home, then in the working folder, then the environment."""

import os
import tomllib
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from generation.artifacts.folder import ModelStore
from generation.errors import SommelierError
from generation.options import DEVICE_VARIABLE, Options


class _Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True
    )  # Discord's ids are digits


class SlackSettings(_Section):
    train_on_votes: bool | None = None
    host: str = "127.0.0.1"
    port: int = Field(3000, ge=0, le=65535)
    api_url: str = "https://slack.com/api/"
    authorization_url: str = "https://slack.com/oauth/v2/authorize"


class DiscordSettings(_Section):
    api_url: str = "https://discord.com/api/v10"
    gateway_url: str = "wss://gateway.discord.gg/"


class Limits(_Section):
    per_user_per_minute: int = Field(10, ge=1)
    queue: int = Field(500, ge=1)


class Access(_Section):
    channels: frozenset[str] = frozenset()
    blocked_users: frozenset[str] = frozenset()
    admins: frozenset[str] = frozenset()
    admin_workspaces: frozenset[str] = frozenset()


class Learning(_Section):
    retrain_after_votes: int | None = Field(None, ge=1)
    mood_margin: float = Field(3, ge=1, le=50)
    """In points."""


class Privacy(_Section):
    grace_days: int = Field(7, ge=0, le=14)
    """Slack wants a workspace's data gone within 14 business days of the app's removal."""


class WorkerSettings(_Section):
    url: str | None = Field(None, pattern="^https?://")
    timeout_seconds: float = Field(600, gt=0)
    hang_seconds: float = Field(30, gt=0)
    requests_at_once: int = Field(12, ge=1)
    device: str = Field("auto", pattern=r"^(auto|cpu|mps|cuda(:(0|[1-9]\d?))?)$")
    token: SecretStr | None = None

    def secret(self) -> str:
        if not self.token:
            raise SommelierError("Set SOMMELIER_WORKER__TOKEN to one secret on bot and worker.")
        return self.token.get_secret_value()


class DatabaseSettings(_Section):
    url: str | None = None


class Monitoring(_Section):
    host: str = "127.0.0.1"
    port: int | None = Field(None, ge=1, le=65535)
    json_logs: bool = False


class Writing(_Section):
    drafts: int = Field(Options.drafts, ge=1, le=16)
    temperature: float = Field(Options.temperature, ge=0.1, le=2)
    markov_order: int = Field(Options.markov_order, ge=1, le=3)

    def options(self) -> Options:
        return Options(**self.model_dump())


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="SOMMELIER_",
        env_nested_delimiter="__",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",  # .env may hold other programs' variables
    )

    home: Path = user_data_path("sommelier")
    slack_bot_token: SecretStr | None = Field(None, validation_alias="SLACK_BOT_TOKEN")
    slack_app_token: SecretStr | None = Field(None, validation_alias="SLACK_APP_TOKEN")
    slack_signing_secret: SecretStr | None = Field(None, validation_alias="SLACK_SIGNING_SECRET")
    slack_client_id: str | None = Field(None, validation_alias="SLACK_CLIENT_ID")
    slack_client_secret: SecretStr | None = Field(None, validation_alias="SLACK_CLIENT_SECRET")
    discord_token: SecretStr | None = Field(None, validation_alias="DISCORD_TOKEN")

    slack: SlackSettings = SlackSettings()
    discord: DiscordSettings = DiscordSettings()
    access: Access = Access()
    limits: Limits = Limits()
    learning: Learning = Learning()
    privacy: Privacy = Privacy()
    worker: WorkerSettings = WorkerSettings()
    database: DatabaseSettings = DatabaseSettings()
    monitoring: Monitoring = Monitoring()
    writing: Writing = Writing()
    corpora: dict[str, dict[str, Any]] = {}
    """Column mappings, which `training.presets` reads."""

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        """Arguments carry the files' values, so they rank below the environment."""
        return env_settings, dotenv_settings, init_settings

    @property
    def uses_slack(self) -> bool:
        return any([self.slack_bot_token, self.slack_app_token, self.slack_client_secret])

    @property
    def is_public(self) -> bool:
        return self.uses_slack or bool(self.discord_token)

    @property
    def corpus_folder(self) -> Path:
        return self.home / "corpora"

    @property
    def runs(self) -> Path:
        return self.home / "runs"

    def for_child(self) -> dict[str, str]:
        """The environment that gives a child process what it needs of these settings."""
        return {
            "SOMMELIER_HOME": str(self.home),
            "SOMMELIER_WRITING": self.writing.model_dump_json(),
            "SOMMELIER_LEARNING": self.learning.model_dump_json(),
            "SOMMELIER_MONITORING__JSON_LOGS": str(self.monitoring.json_logs),
        }

    @property
    def model_store(self) -> ModelStore:
        return ModelStore(self.home / "models")


_SECTIONS = [
    name
    for name, field in Settings.model_fields.items()
    if isinstance(field.default, _Section | dict)
]


def load_settings(config: Path | None = None) -> Settings:
    """Also makes the home folder, readable by its owner alone."""
    try:
        home = Settings().home.expanduser().absolute()
        layered: dict[str, Any] = {section: {} for section in _SECTIONS}
        for path in (home / "bot.toml", config or Path("bot.toml")):
            if path.exists() or path == config:
                for section, values in _read(path).items():
                    layered[section] |= values
        settings = Settings(**layered).model_copy(update={"home": home})
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise SommelierError(f"A setting is wrong. {'; '.join(faults)}") from None
    except ValueError as error:  # .env is not UTF-8, or a whole section is set to something odd
        raise SommelierError(f"Cannot read the environment or .env: {error}") from None
    if settings.worker.device != "auto":
        os.environ[DEVICE_VARIABLE] = settings.worker.device
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return settings


def _read(path: Path) -> dict[str, dict[str, Any]]:
    try:
        sections = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SommelierError(f"Cannot read {path}: {error}") from None
    for name, values in sections.items():
        if name not in _SECTIONS or not isinstance(values, dict):
            raise SommelierError(f"{path}: {name} is not a section. Use {', '.join(_SECTIONS)}.")
        if name != "corpora" and any("token" in key or "secret" in key for key in values):
            raise SommelierError(f"{path} holds a token. Move it to the environment or .env.")
    return sections
