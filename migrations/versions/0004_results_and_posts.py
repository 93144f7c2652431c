"""Results of several kinds; posts apart from requests; workspaces, with their palates and dials;
the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    _add_kinds_of_result()
    _move_posts_out()
    _name_requests()
    _add_workspaces()
    _add_palates_and_dials()
    _rename_the_audit_log()
    _rename_the_destination_of_retrains()
    op.create_table(
        "blocked",
        sa.Column("person", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("person", name="pk_blocked"),
    )


def _add_kinds_of_result() -> None:
    with op.batch_alter_table("reviews") as reviews:
        reviews.add_column(sa.Column("kind", sa.Text, nullable=False, server_default="review"))
        reviews.add_column(sa.Column("set_aside", sa.JSON, nullable=False, server_default="[]"))
        reviews.add_column(sa.Column("resolved", sa.JSON(none_as_null=True)))
        reviews.alter_column("sentiment", nullable=True)
        reviews.alter_column("points", nullable=True)
    op.execute("UPDATE reviews SET kind = 'verdict' WHERE engine = 'critic'")
    op.execute("UPDATE reviews SET kind = 'name' WHERE engine = 'names'")


def _move_posts_out() -> None:
    """Each request had one post, which takes its id."""
    posts = op.create_table(
        "posts",
        sa.Column("id", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("platform", "key", "workspace")),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("channel", "layout")),
        sa.Column("take", sa.Integer),
        sa.Column("address", _JSON),
        sa.Column("message", sa.Text),
        sa.Column("missing", sa.Double),
        sa.PrimaryKeyConstraint("id", name="pk_posts"),
        sa.UniqueConstraint("platform", "key", name="uq_posts_platform_key"),
        sa.UniqueConstraint(
            "platform", "channel", "message", name="uq_posts_platform_channel_message"
        ),
        sa.Index("ix_posts_platform_workspace", "platform", "workspace"),
        sa.Index("ix_posts_platform_missing", "platform", "missing"),
        sqlite_autoincrement=True,
    )
    # A removed review may have been taken for deleted by mistake. Reading back will now tell, and
    # either restore it or erase it.
    op.execute("""
        INSERT INTO posts (id, platform, key, workspace, channel, layout, address, message, missing)
        SELECT id, platform, key, workspace, channel, 'review', address, message,
               CASE WHEN state = 'removed' AND id IN (SELECT id FROM reviews) THEN created END
        FROM requests
    """)
    database = op.get_bind()
    owed = sa.select(posts.c.id, posts.c.address).where(posts.c.address.is_not(None))
    for id_, address in database.execute(owed).all():
        if take := address and address.pop("take", None):
            database.execute(posts.update().filter_by(id=id_).values(take=take, address=address))
    if database.dialect.name == "postgresql":
        op.execute("SELECT setval(pg_get_serial_sequence('posts', 'id'), max(id)) FROM posts")


def _name_requests() -> None:
    """Buttons that are already posted hold the row's id, so that is its handle."""
    op.add_column("requests", sa.Column("post", sa.Integer))
    op.add_column("requests", sa.Column("handle", sa.Text))
    op.add_column("requests", sa.Column("votable", sa.Boolean))
    op.execute("UPDATE requests SET post = id, handle = CAST(id AS TEXT), votable = true")
    with op.batch_alter_table("requests", table_kwargs={"sqlite_autoincrement": True}) as requests:
        requests.drop_constraint("uq_requests_platform_key")
        requests.drop_constraint("uq_requests_platform_channel_message")
        requests.drop_index("ix_requests_platform_workspace")
        for name in ("key", "address", "message"):
            requests.drop_column(name)
        for name in ("post", "handle", "votable"):
            requests.alter_column(name, nullable=False)
        requests.alter_column("request", nullable=True)
        requests.create_foreign_key(
            "fk_requests_post", "posts", ["post"], ["id"], ondelete="CASCADE"
        )
        requests.create_unique_constraint("uq_requests_handle", ["handle"])
        requests.create_index("ix_requests_post", ["post"])
    op.execute("""
        UPDATE requests SET request = NULL, typist = NULL, votable = false
        WHERE state = 'removed' AND id NOT IN (SELECT id FROM reviews)
    """)


def _add_workspaces() -> None:
    workspaces = op.create_table(
        "workspaces",
        *(sa.Column(name, sa.Text, nullable=False) for name in ("platform", "id")),
        sa.Column("settings", sa.JSON, nullable=False, server_default="{}"),
        sa.Column("installed", sa.Text),
        sa.PrimaryKeyConstraint("platform", "id", name="pk_workspaces"),
    )
    facts = {row.name: row.value for row in op.get_bind().execute(sa.text("SELECT * FROM facts"))}
    if (home := facts.get("slack home")) and (consent := facts.get("slack consent")):
        settings = {"train_on_votes": consent == home}
        op.execute(workspaces.insert().values(platform="slack", id=home, settings=settings))
    op.execute("DELETE FROM facts WHERE name = 'slack consent'")


def _add_palates_and_dials() -> None:
    op.create_table(
        "dials",
        *(sa.Column(name, sa.Text, nullable=False) for name in ("platform", "workspace", "name")),
        sa.Column("words", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("platform", "workspace", "name", name="pk_dials"),
    )
    op.create_table(
        "palates",
        *(sa.Column(name, sa.Text, nullable=False) for name in ("platform", "workspace")),
        sa.Column("palate", _JSON),
        sa.Column("due", sa.Double),
        sa.Column("changes", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Double, nullable=False) for name in ("voided", "reset")),
        sa.PrimaryKeyConstraint("platform", "workspace", name="pk_palates"),
        sa.Index("ix_palates_due", "due"),
    )
    op.create_index(
        "ix_standings_platform_workspace_id", "standings", ["platform", "workspace", "id"]
    )
    op.execute("""
        INSERT INTO palates (platform, workspace, due, changes, voided, reset)
        SELECT DISTINCT platform, workspace, 0, 0, 0, 0 FROM tallies WHERE up + down > 0
    """)


def _rename_the_audit_log() -> None:
    op.create_table(
        "audit_log",
        sa.Column("id", sa.Integer, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("who", "what")),
        *(sa.Column(name, sa.Text) for name in ("platform", "workspace")),
        sa.PrimaryKeyConstraint("id", name="pk_audit_log"),
    )
    op.execute(
        "INSERT INTO audit_log (created, who, what) "
        "SELECT created, who, what FROM deeds ORDER BY id"
    )
    op.drop_table("deeds")


def _rename_the_destination_of_retrains() -> None:
    op.alter_column("retrains", "spot", new_column_name="destination")
    retrains = sa.table("retrains", sa.column("name"), sa.column("destination", _JSON))
    database = op.get_bind()
    for name, destination in database.execute(sa.select(retrains)).all():
        if destination and destination["address"].pop("take", None):
            destination["is_follow_up"] = True
            database.execute(retrains.update().filter_by(name=name).values(destination=destination))
