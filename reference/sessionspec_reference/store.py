"""Reads and writes rows. It knows no rule of the life cycle."""

import json
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa

from sessionspec_reference.database import Database
from sessionspec_reference.records import Delivery, Json, Message, Record
from sessionspec_reference.tables import deliveries, messages, routes, sessions, state

# Built once, since building a statement takes longer than running it.
_ID, _KEY = sa.bindparam("of", type_=sa.Text), sa.bindparam("key", type_=sa.Text)
_SESSIONS = sa.select(*(sessions.c[field.name] for field in fields(Record)))
_RECORD, _INSERT = _SESSIONS.where(sessions.c.id == _ID), sessions.insert()
_UPDATE, _REMOVE = sessions.update().where(sessions.c.id == _ID), sessions.delete().where(sessions.c.id == _ID)
_PAGE = (
    _SESSIONS.where(sessions.c.scope == sa.bindparam("scope"), sessions.c.successor.is_(None))
    .order_by(sessions.c.updated.desc(), sessions.c.id.desc())
    .limit(sa.bindparam("size"))
)
_ROUTE, _ADD_ROUTE = routes.select().where(routes.c.key == _KEY), routes.insert()
_DROP_KEY, _DROP_ROUTES = routes.delete().where(routes.c.key == _KEY), routes.delete().where(routes.c.session == _ID)
_BODIES = (
    sa.select(messages.c.seq, messages.c.body)
    .where(messages.c.session == _ID, messages.c.seq > sa.bindparam("after"))
    .order_by(messages.c.seq)
)
_APPEND, _CLEAR = messages.insert(), messages.delete().where(messages.c.session == _ID)
_ADD_DELIVERY, _DROP_DELIVERY = deliveries.insert(), deliveries.delete().where(deliveries.c.id == _ID)
_CLOCK_OFFSET = sa.select(state.c.clock_offset)

_IN_A_BODY = ("role", "text", "origin", "call", "covers", "reasoning", "images")


@dataclass
class Store:
    db: Database

    def transaction(self) -> AbstractContextManager[object]:
        return self.db.transaction()

    def snapshot(self) -> AbstractContextManager[object]:
        return self.db.snapshot()

    def claim(self, name: str) -> AbstractContextManager[bool]:
        return self.db.claim(name)

    def now(self) -> float:
        """The time by the store's own clock, which a test can move on."""
        offset: float = self.db.rows(_CLOCK_OFFSET)[0].clock_offset
        return time.time() + offset

    def advance_clock(self, seconds: float) -> None:
        self.db.change(state.update().values(clock_offset=state.c.clock_offset + seconds))

    def record(self, id: str) -> Record | None:
        return next(iter(self._records(_RECORD, {"of": id})), None)

    def records(self, **equal: Any) -> list[Record]:
        return self._records(_SESSIONS.filter_by(**equal))

    def page(self, scope: str, after: tuple[float, str] | None, size: int) -> list[Record]:
        """Current sessions, newest first. The id breaks ties, so that a page may end among equal times."""
        query = _PAGE.where(sa.tuple_(sessions.c.updated, sessions.c.id) < after) if after else _PAGE
        return self._records(query, {"scope": scope, "size": size})

    def _records(self, query: sa.Executable, values: Json | None = None) -> list[Record]:
        return [Record(*row) for row in self.db.rows(query, values)]

    def insert(self, record: Record) -> None:
        self.db.change(_INSERT, vars(record))

    def update(self, id: str, /, **values: Any) -> None:
        self.db.change(_UPDATE, {"of": id, **values})

    def remove(self, id: str) -> None:
        self.clear(id)
        self.db.change(_DROP_ROUTES, {"of": id})
        self.db.change(_REMOVE, {"of": id})

    def route(self, key: str) -> str | None:
        """The id of the session that has this key."""
        return next((row.session for row in self.db.rows(_ROUTE, {"key": key})), None)

    def set_route(self, key: str, id: str) -> None:
        self.db.change(_DROP_KEY, {"key": key})
        self.db.change(_ADD_ROUTE, {"key": key, "session": id})

    def bodies(self, id: str, after: int = 0) -> dict[int, str]:
        """A session's messages as they are stored, by their `seq`."""
        return {row.seq: row.body for row in self.db.rows(_BODIES, {"of": id, "after": after})}

    def messages(self, id: str, after: int = 0) -> list[Message]:
        """A damaged row is passed over, and left as it is for someone to rescue."""
        decoded = (self.decode(seq, body) for seq, body in self.bodies(id, after).items())
        return [message for message in decoded if message]

    def append(self, id: str, new: Sequence[Message]) -> None:
        for message in new:
            self.append_body(id, self.encode(message))

    def append_body(self, id: str, body: str) -> None:
        self.db.change(_APPEND, {"session": id, "body": body})

    def replace_body(self, seq: int, body: str) -> None:
        self.db.change(messages.update().filter_by(seq=seq).values(body=body))

    def clear(self, id: str) -> None:
        self.db.change(_CLEAR, {"of": id})

    def truncate(self, id: str, seq: int) -> None:
        """Removes that message and all later ones."""
        self.db.change(_CLEAR.where(messages.c.seq >= seq), {"of": id})

    def encode(self, message: Message) -> str:
        # ASCII-only JSON carries a NUL or a lone surrogate through any database.
        return json.dumps({name: getattr(message, name) for name in _IN_A_BODY})

    def decode(self, seq: int, body: str) -> Message | None:
        try:
            return Message(**json.loads(body), seq=seq)
        except ValueError:
            return None

    def deliveries(self, **equal: str) -> list[Delivery]:
        return [Delivery(**row._asdict()) for row in self.db.rows(deliveries.select().filter_by(**equal))]

    def save_delivery(self, delivery: Delivery) -> None:
        with self.db.transaction():
            self.db.change(_DROP_DELIVERY, {"of": delivery.id})
            self.db.change(_ADD_DELIVERY, vars(delivery))
