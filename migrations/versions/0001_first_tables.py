"""Requests, reviews, reactions, and which model is active."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "requests",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("platform", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("workspace", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("asker", sa.Text, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("address", sa.JSON),
        sa.Column("message", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_requests"),
        sa.UniqueConstraint("platform", "key", name="uq_requests_platform_key"),
        sa.UniqueConstraint(
            "platform", "channel", "message", name="uq_requests_platform_channel_message"
        ),
        sa.Index("ix_requests_state", "state"),
        sa.Index("ix_requests_asker_created", "asker", "created"),
    )
    op.create_table(
        "reviews",
        sa.Column("id", sa.Integer, _request("fk_reviews_id"), nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("variety", sa.Text, nullable=False),
        sa.Column("sentiment", sa.Text, nullable=False),
        sa.Column("points", sa.Integer, nullable=False),
        sa.Column("engine", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("options", sa.JSON, nullable=False),
        sa.Column("tokens", sa.Integer, nullable=False),
        sa.Column("steered_tokens", sa.Integer, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("notice", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_reviews"),
    )
    op.create_table(
        "reactions",
        sa.Column("request", sa.Integer, _request("fk_reactions_request"), nullable=False),
        sa.Column("voter", sa.Text, nullable=False),
        sa.Column("emoji", sa.Text, nullable=False),
        sa.Column("direction", sa.SmallInteger, nullable=False),
        sa.Column("held", sa.Boolean, nullable=False),
        sa.Column("changed", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("request", "voter", "emoji", name="pk_reactions"),
    )
    op.create_table(
        "house_models",
        sa.Column("model", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("model", name="pk_house_models"),
    )
    op.create_table(
        "activations",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("corpus", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_activations"),
    )


def _request(name: str) -> sa.ForeignKey:
    return sa.ForeignKey("requests.id", name=name, ondelete="CASCADE")
