"""Schedules; members' notes; whom a workspace has blocked, and when it removed the bot."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def _texts(*names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=nullable) for name in names]


def upgrade() -> None:
    op.add_column("workspaces", sa.Column("removed", sa.Double))
    op.create_table(
        "blocked_in",
        *_texts("platform", "workspace", "person"),
        sa.PrimaryKeyConstraint("platform", "workspace", "person", name="pk_blocked_in"),
    )
    op.create_table(
        "schedules",
        sa.Column("id", sa.Integer, nullable=False),
        *_texts("platform", "workspace", "channel", "kind", "wish", "at", "days", "zone", "admin"),
        *_texts("parent_channel", "stopped", "palate", nullable=True),
        sa.Column("due", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_schedules"),
        sa.UniqueConstraint(
            *("platform", "workspace", "channel", "kind"),
            name="uq_schedules_platform_workspace_channel_kind",
        ),
        sa.Index("ix_schedules_platform_due", "platform", "due"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "notes",
        *_texts("person", "platform", "workspace"),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        *_texts("key", "label", "text"),
        *_texts("variety", "family", "country", "verdict", nullable=True),
        *(sa.Column(name, sa.Integer) for name in ("points", "guess")),
        sa.PrimaryKeyConstraint("person", "platform", "workspace", "number", name="pk_notes"),
        sa.Index("ix_notes_platform_workspace", "platform", "workspace"),
    )
