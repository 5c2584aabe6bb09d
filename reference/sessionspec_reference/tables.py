"""The tables of a store."""

import sqlalchemy as sa

FORMAT = 2

tables = sa.MetaData()
sessions = sa.Table(
    "sessions",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    *(sa.Column(name, sa.Text) for name in ("key", "title", "actor", "scope", "parent", "backend", "successor")),
    sa.Column("persistent", sa.Boolean, nullable=False),
    sa.Column("updated", sa.Double, nullable=False),
    sa.Column("epoch", sa.Text, nullable=False),
    sa.Column("revision", sa.Integer, nullable=False, server_default="0"),
    *(sa.Column(name, sa.Text) for name in ("state", "waiting")),
)
ADDED_IN_FORMAT_2 = sessions.c.revision, sessions.c.state, sessions.c.waiting
routes = sa.Table("routes", tables, sa.Column("key", sa.Text, primary_key=True), sa.Column("session", sa.Text))
messages = sa.Table(
    "messages",
    tables,
    sa.Column("seq", sa.Integer, primary_key=True),
    sa.Column("session", sa.Text, index=True),
    sa.Column("body", sa.Text),
    sqlite_autoincrement=True,
)
deliveries = sa.Table(
    "deliveries",
    tables,
    sa.Column("id", sa.Text, primary_key=True),
    *(sa.Column(name, sa.Text) for name in ("sender", "recipient", "status", "announce")),
)
state = sa.Table("state", tables, sa.Column("format", sa.Integer), sa.Column("clock_offset", sa.Double))
