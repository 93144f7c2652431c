"""Posts that nobody asked for; blind rounds, with their guesses and scores; votes in duels."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    op.add_column("posts", sa.Column("content", _JSON))
    owed = sa.text("content IS NOT NULL")
    op.create_index("ix_posts_owed", "posts", ["id"], sqlite_where=owed, postgresql_where=owed)
    op.create_table(
        "rounds",
        sa.Column("post", sa.Integer, nullable=False),
        *_required(sa.Text, "handle", "platform", "workspace"),
        sa.Column("puzzle", sa.JSON, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
        sa.Column("address", _JSON),
        sa.Column("closes", sa.Double),
        sa.Column("is_closed", sa.Boolean, nullable=False),
        sa.Column("due", sa.Double),
        sa.PrimaryKeyConstraint("post", name="pk_rounds"),
        _belongs_to("rounds", "post", "posts.id"),
        sa.UniqueConstraint("handle", name="uq_rounds_handle"),
        sa.Index("ix_rounds_due", "due"),
        sa.Index("ix_rounds_platform_workspace_closes", "platform", "workspace", "closes"),
    )
    op.create_table(
        "guesses",
        sa.Column("post", sa.Integer, nullable=False),
        *_required(sa.Text, "person"),
        *_required(sa.Integer, "choice", "points"),
        sa.Column("created", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("post", "person", name="pk_guesses"),
        _belongs_to("guesses", "post", "rounds.post"),
        sa.Index("ix_guesses_person", "person"),
    )
    op.create_table(
        "scores",
        *_required(sa.Text, "person", "platform", "workspace", "name"),
        *_required(sa.Integer, "points", "played", "correct", "streak", "best_streak"),
        sa.PrimaryKeyConstraint("person", "platform", "workspace", name="pk_scores"),
        sa.Index("ix_scores_platform_workspace_points", "platform", "workspace", "points"),
    )
    op.create_table(
        "picks",
        sa.Column("post", sa.Integer, nullable=False),
        *_required(sa.Text, "voter", "platform", "workspace"),
        sa.Column("request", sa.Integer, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("post", "voter", name="pk_picks"),
        _belongs_to("picks", "post", "posts.id"),
        sa.Index("ix_picks_voter", "voter"),
        sa.Index("ix_picks_platform_workspace_post", "platform", "workspace", "post"),
    )


def _required[T](kind: type[sa.types.TypeEngine[T]], *names: str) -> list[sa.Column[T]]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _belongs_to(table: str, column: str, parent: str) -> sa.ForeignKeyConstraint:
    name = f"fk_{table}_{column}"
    return sa.ForeignKeyConstraint([column], [parent], name=name, ondelete="CASCADE")
