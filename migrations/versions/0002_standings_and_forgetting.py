"""Running totals of votes, who typed a request's words, and who asked to be forgotten."""

import math

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    if op.get_bind().dialect.name == "sqlite":
        _never_reuse_request_ids()
    op.add_column("requests", sa.Column("typist", sa.Text))
    op.add_column("reviews", sa.Column("family", sa.Text))
    op.create_index("ix_requests_typist", "requests", ["typist"])
    op.create_index("ix_requests_platform_created", "requests", ["platform", "created"])
    op.create_index("ix_requests_platform_workspace", "requests", ["platform", "workspace"])
    op.create_index("ix_reactions_voter", "reactions", ["voter"])
    op.create_table(
        "forgotten",
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("erased", sa.Double, nullable=False),
        sa.PrimaryKeyConstraint("person", name="pk_forgotten"),
    )
    request = sa.ForeignKey("requests.id", name="fk_standings_id", ondelete="CASCADE")
    op.create_table(
        "standings",
        sa.Column("id", sa.Integer, request, nullable=False),
        *_required(sa.Text(), "platform", "workspace", "channel", "model", "engine"),
        *_required(sa.Integer(), "up", "down"),
        sa.Column("rank", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_standings"),
        sa.Index(
            "ix_standings_platform_workspace_channel_rank",
            "platform",
            "workspace",
            "channel",
            "rank",
        ),
    )
    op.create_table(
        "tallies",
        *_required(sa.Text(), "platform", "workspace", "model", "engine"),
        *_required(sa.Integer(), "reviews", "up", "down"),
        sa.PrimaryKeyConstraint("platform", "workspace", "model", "engine", name="pk_tallies"),
    )
    _fill_in()


def _never_reuse_request_ids() -> None:
    """Rows can now be deleted, and a button must never come to name another request."""
    with op.batch_alter_table(
        "requests", recreate="always", table_kwargs={"sqlite_autoincrement": True}
    ):
        pass


def _required(kind: sa.Text | sa.Integer, *names: str) -> list[sa.schema.SchemaItem]:
    return [sa.Column(name, kind, nullable=False) for name in names]


def _fill_in() -> None:
    request = sa.column("request", sa.JSON)
    requests = sa.table("requests", request, sa.column("typist"), sa.column("asker"))
    opening, keyword = (requests.c.request[at].as_string() for at in ("opening", ("keywords", 0)))
    typed = (opening != "") | keyword.is_not(None)
    op.execute(requests.update().where(typed).values(typist=requests.c.asker))
    op.execute(
        "UPDATE requests SET workspace = channel WHERE platform = 'discord' AND workspace = ''"
    )
    op.execute("""
        INSERT INTO standings (id, platform, workspace, channel, model, engine, up, down)
        SELECT requests.id, platform, workspace, channel, reviews.model, engine,
               count(*) FILTER (WHERE vote > 0), count(*) FILTER (WHERE vote < 0)
        FROM requests JOIN reviews ON reviews.id = requests.id
        LEFT JOIN (
            SELECT request AS id, max(direction) + min(direction) AS vote
            FROM reactions WHERE held GROUP BY request, voter
        ) AS votes ON votes.id = requests.id
        WHERE state = 'delivered' GROUP BY requests.id, reviews.id
    """)
    op.execute("""
        INSERT INTO tallies
        SELECT platform, workspace, model, engine, count(*), sum(up), sum(down)
        FROM standings GROUP BY platform, workspace, model, engine
    """)
    database = op.get_bind()
    liked = """
        SELECT id, up, down FROM standings JOIN requests USING (id)
        WHERE up > down AND typist IS NULL
    """
    ranks = [
        {"id": id_, "rank": _rank(up, down)} for id_, up, down in database.execute(sa.text(liked))
    ]
    if ranks:
        database.execute(sa.text("UPDATE standings SET rank = :rank WHERE id = :id"), ranks)


def _rank(up: int, down: int) -> float:
    votes, z = up + down, 1.96
    return (up + z**2 / 2 - z * math.sqrt(up * down / votes + z**2 / 4)) / (votes + z**2)
