"""Results of several kinds, each review with the request as it was resolved."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    with op.batch_alter_table("reviews") as reviews:
        reviews.add_column(sa.Column("kind", sa.Text, nullable=False, server_default="review"))
        reviews.add_column(sa.Column("set_aside", sa.JSON, nullable=False, server_default="[]"))
        reviews.add_column(sa.Column("resolved", sa.JSON(none_as_null=True)))
        reviews.alter_column("sentiment", nullable=True)
        reviews.alter_column("points", nullable=True)
    op.execute("UPDATE reviews SET kind = 'verdict' WHERE engine = 'critic'")
    op.execute("UPDATE reviews SET kind = 'name' WHERE engine = 'names'")
