"""The tables. A change here needs a revision in `migrations/versions`."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
)

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

# Times are seconds since 1970, and people are keyed hashes.

# A message of ours, from when it is owed. It shows the results of one request or of several.
posts = Table(
    "posts",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("platform", Text, nullable=False),
    Column("key", Text, nullable=False),  # the same for each delivery of the command that asked
    Column("workspace", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("layout", Text, nullable=False),
    Column("take", Integer),
    Column("address", JSON(none_as_null=True)),  # only while it is owed
    Column("message", Text),  # the platform's id, where it gives one
    Column("missing", Double),  # since when the platform has said that it is not there
    Column("content", JSON(none_as_null=True)),  # what its layout needs, only while it is owed
    UniqueConstraint("platform", "key"),
    UniqueConstraint("platform", "channel", "message"),
    Index(None, "platform", "workspace"),
    Index(None, "platform", "missing"),
    sqlite_autoincrement=True,  # work in hand names rows by id, even after they are erased
)
HAS_CONTENT = posts.c.content.is_not(None)
Index("ix_posts_owed", posts.c.id, sqlite_where=HAS_CONTENT, postgresql_where=HAS_CONTENT)

# The queue: each row is a job for the worker.
requests = Table(
    "requests",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("platform", Text, nullable=False),
    Column("workspace", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("request", JSON(none_as_null=True)),  # null once it is erased
    Column("model", Text, nullable=False),
    Column("state", Text, nullable=False),  # queued, delivered, failed or removed
    Column("typist", Text),  # whose typed words it holds, if it has any
    Column("post", ForeignKey("posts.id", ondelete="CASCADE"), nullable=False),
    Column("handle", Text, nullable=False, unique=True),  # what buttons call it
    Column("votable", Boolean, nullable=False),  # whether thumbs on its post count for it
    Index(None, "state"),
    Index(None, "asker", "created"),
    Index(None, "typist"),
    Index(None, "platform", "created"),
    Index(None, "post"),
    sqlite_autoincrement=True,
)

# Each request's result: a review, a verdict or a name.
reviews = Table(
    "reviews",
    metadata,
    Column("id", ForeignKey("requests.id", ondelete="CASCADE"), primary_key=True),
    Column("text", Text, nullable=False),
    Column("variety", Text, nullable=False),
    Column("sentiment", Text),
    Column("points", Integer),
    Column("engine", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("seed", BigInteger, nullable=False),
    Column("options", JSON, nullable=False),
    Column("tokens", Integer, nullable=False),
    Column("steered_tokens", Integer, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("notice", Text),
    Column("family", Text),
    Column("kind", Text, nullable=False, server_default="review"),
    Column("set_aside", JSON, nullable=False, server_default="[]"),
    Column("resolved", JSON(none_as_null=True)),
)

# Tied to the request, since someone can react to the placeholder before there is a review.
# A reaction that is taken back stays, not held, so that a late repeat cannot restore it.
reactions = Table(
    "reactions",
    metadata,
    Column("request", ForeignKey("requests.id", ondelete="CASCADE"), primary_key=True),
    Column("voter", Text, primary_key=True),
    Column("emoji", Text, primary_key=True),
    Column("direction", SmallInteger, nullable=False),
    Column("held", Boolean, nullable=False),
    Column("changed", Double, nullable=False),
    Index(None, "voter"),
)

# A blind tasting. Its post has one request, whose review is the note.
rounds = Table(
    "rounds",
    metadata,
    Column("post", ForeignKey("posts.id", ondelete="CASCADE"), primary_key=True),
    Column("handle", Text, nullable=False, unique=True),  # not the request's, which shows the wine
    *(Column(name, Text, nullable=False) for name in ("platform", "workspace")),
    Column("puzzle", JSON, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("address", JSON(none_as_null=True)),  # until the answer has been shown
    Column("closes", Double),  # set when the note is shown
    Column("is_closed", Boolean, nullable=False),
    Column("due", Double),  # when its post is next to be edited
    Index(None, "due"),
    Index(None, "platform", "workspace", "closes"),
)

guesses = Table(
    "guesses",
    metadata,
    Column("post", ForeignKey("rounds.post", ondelete="CASCADE"), primary_key=True),
    Column("person", Text, primary_key=True),
    Column("choice", Integer, nullable=False),
    Column("points", Integer, nullable=False),  # 0 until the round closes
    Column("created", Double, nullable=False),
    Index(None, "person"),
)

# Each person's blind rounds in a workspace, as of the last one to close.
scores = Table(
    "scores",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("person", "platform", "workspace")),
    Column("name", Text, nullable=False),  # encrypted
    *(
        Column(name, Integer, nullable=False)
        for name in ("points", "played", "correct", "streak", "best_streak")
    ),
    Index(None, "platform", "workspace", "points"),
)

# Each person's one vote in a duel, which is a post with two requests.
picks = Table(
    "picks",
    metadata,
    Column("post", ForeignKey("posts.id", ondelete="CASCADE"), primary_key=True),
    Column("voter", Text, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("platform", "workspace")),
    Column("request", Integer, nullable=False),  # the one that they preferred
    Column("created", Double, nullable=False),
    Index(None, "voter"),
    Index(None, "platform", "workspace", "post"),
)

# Those who asked to be forgotten. The platform still has their reactions: we skip those.
forgotten = Table(
    "forgotten",
    metadata,
    Column("person", Text, primary_key=True),
    Column("erased", Double, nullable=False),
)

# `access.blocked_users`, as of the bot's last start. Their stored votes do not count.
blocked = Table("blocked", metadata, Column("person", Text, primary_key=True))

workspaces = Table(
    "workspaces",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("platform", "id")),
    Column("settings", JSON, nullable=False, server_default="{}"),
    Column("installed", Text),  # the application that the bot was last seen there as
    Column("removed", Double),  # when the bot was, if it has not been added again
)

# Derived: those whom a workspace's admins have blocked. Their votes do not count there.
blocked_in = Table(
    "blocked_in",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("platform", "workspace", "person")),
)

schedules = Table(
    "schedules",
    metadata,
    Column("id", Integer, primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("platform", "workspace", "channel")),
    Column("parent_channel", Text),
    Column("kind", Text, nullable=False),  # note, blind or digest
    Column("wish", Text, nullable=False),  # a note's request, or a round's level
    *(Column(name, Text, nullable=False) for name in ("at", "days", "zone")),
    Column("admin", Text, nullable=False),  # the platform's id of who set it, to tell if it stops
    Column("due", Double),  # null once it has stopped, and its admin has been told
    Column("stopped", Text),  # why
    Column("palate", Text),  # in words, as the last digest found it
    UniqueConstraint("platform", "workspace", "channel", "kind"),
    Index(None, "platform", "due"),
    sqlite_autoincrement=True,
)

# What members have drunk, and what they thought. No model and no other member reads this.
notes = Table(
    "notes",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("person", "platform", "workspace")),
    Column("number", Integer, primary_key=True),  # what its owner calls it
    Column("key", Text, nullable=False),  # the same for each delivery of the command
    Column("created", Double, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("label", "text")),
    *(Column(name, Text) for name in ("variety", "family", "country")),  # if the label tells
    Column("points", Integer),  # its owner's
    Column("verdict", Text),  # null until the critic has read it
    Column("guess", Integer),  # the critic's points, unless it saw no tasting note in it
    Index(None, "platform", "workspace"),
)

dials = Table(
    "dials",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("platform", "workspace", "name")),
    Column("words", JSON, nullable=False),
)

# Derived: the votes on each review that was shown. `rank` is set if `top` may list it.
standings = Table(
    "standings",
    metadata,
    Column("id", ForeignKey("requests.id", ondelete="CASCADE"), primary_key=True),
    *(Column(name, Text, nullable=False) for name in ("platform", "workspace", "channel")),
    *(Column(name, Text, nullable=False) for name in ("model", "engine")),
    *(Column(name, Integer, nullable=False) for name in ("up", "down")),
    Column("rank", Double),
    Index(None, "platform", "workspace", "channel", "rank"),
    Index(None, "platform", "workspace", "id"),
)

# Derived: what each workspace's votes have shown.
palates = Table(
    "palates",
    metadata,
    *(Column(name, Text, primary_key=True) for name in ("platform", "workspace")),
    Column("palate", JSON(none_as_null=True)),
    Column("due", Double),  # since when it has had votes to learn from
    Column("changes", Integer, nullable=False),  # how often its votes have changed
    Column("voided", Double, nullable=False),  # a fit that began before this is not kept
    Column("reset", Double, nullable=False),  # earlier reviews do not count
    Index(None, "due"),
)

# Derived: the sums of the standings.
tallies = Table(
    "tallies",
    metadata,
    *(
        Column(name, Text, primary_key=True)
        for name in ("platform", "workspace", "model", "engine")
    ),
    *(Column(name, Integer, nullable=False) for name in ("reviews", "up", "down")),
)

# The packaged models that this database has met. Each is offered for activation once.
house_models = Table("house_models", metadata, Column("model", Text, primary_key=True))

# A corpus's latest row names its active model.
activations = Table(
    "activations",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("corpus", Text, nullable=False),
    Column("model", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("reason", Text, nullable=False),
)

retrains = Table(
    "retrains",
    metadata,
    Column("name", Text, primary_key=True),
    Column("created", Double, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("platform", "parent", "about")),
    Column("votes", Integer, nullable=False),
    Column("destination", JSON(none_as_null=True)),
    Column("state", Text, nullable=False),  # running, promoted, rejected, failed or cancelled
    Column("model", Text),
    Column("reason", Text, nullable=False),
)

# What admins have done, by name.
audit_log = Table(
    "audit_log",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("created", Double, nullable=False),
    *(Column(name, Text, nullable=False) for name in ("who", "what")),
    *(Column(name, Text) for name in ("platform", "workspace")),  # if it concerns just one
)

facts = Table(
    "facts", metadata, Column("name", Text, primary_key=True), Column("value", Text, nullable=False)
)
