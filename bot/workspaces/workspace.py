"""A workspace and its typed settings."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict, Field


class WorkspaceSettings(BaseModel):
    """Stored as JSON, and only where they differ from these defaults, so a new setting is one
    field here and needs no migration."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    train_on_votes: bool | None = None
    """In Slack, the operator's answer to whether these votes may train. None until asked."""
    welcomed: bool = False
    """Whether the bot has greeted it."""
    palate: bool = True
    """Whether its reviews lean toward what its votes like."""
    channels: tuple[str, ...] = ()
    """The only ones to answer in, with their threads. Empty means all."""
    blocked_users: tuple[str, ...] = ()
    admins: tuple[str, ...] = ()
    """Besides those whom the platform names. They are admins of this workspace alone."""
    engine: str | None = None
    """For a request that names none."""
    per_user_per_minute: int | None = Field(None, ge=1)
    """The operator's limit holds as well."""
    zone: str | None = None
    """The time zone that a schedule here last named."""


@dataclass(frozen=True)
class Workspace:
    """A Slack workspace, a Discord server, or a direct conversation in Discord."""

    platform: str
    id: str
    settings: WorkspaceSettings
