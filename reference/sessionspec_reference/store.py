"""Reads and writes rows. It knows no rule of the life cycle."""

import json
import time
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa

from sessionspec_reference.database import deliveries, messages, routes, sessions, state
from sessionspec_reference.part import Part
from sessionspec_reference.records import Delivery, Message, Record

# Built once, and so compiled once: these run all the time.
_RECORD = sessions.select().where(sessions.c.id == sa.bindparam("session"))
_UPDATE = sessions.update().where(sessions.c.id == sa.bindparam("session"))
_MESSAGES = messages.select().where(messages.c.session == sa.bindparam("id"), messages.c.seq > sa.bindparam("after"))
_MESSAGES = _MESSAGES.order_by(messages.c.seq)
_APPEND, _INSERT = messages.insert(), sessions.insert()
_PAGE = sessions.select().where(sessions.c.scope == sa.bindparam("scope"), sessions.c.successor.is_(None))
_PAGE = _PAGE.order_by(sessions.c.updated.desc(), sessions.c.id.desc()).limit(sa.bindparam("size"))
_ROUTE = routes.select().where(routes.c.key == sa.bindparam("key"))
_UNROUTE, _SET_ROUTE = routes.delete().where(routes.c.key == sa.bindparam("key")), routes.insert()
_STATE = state.select()


class Store(Part):
    def now(self) -> float:
        offset: float = self.app.db.rows(_STATE)[0]["clock_offset"]
        return time.time() + offset

    def advance_clock(self, seconds: float) -> None:
        self.app.db.change(state.update().values(clock_offset=state.c.clock_offset + seconds))

    def record(self, id: str) -> Record | None:
        return next((Record(**row) for row in self.app.db.rows(_RECORD, {"session": id})), None)

    def records(self, **equal: Any) -> list[Record]:
        return [Record(**row) for row in self.app.db.rows(sessions.select().filter_by(**equal))]

    def page(self, scope: str, after: tuple[float, str] | None, size: int) -> list[Record]:
        """Current sessions, newest first. The id breaks ties, so that a page may end among equal times."""
        query = _PAGE.where(sa.tuple_(sessions.c.updated, sessions.c.id) < after) if after else _PAGE
        return [Record(**row) for row in self.app.db.rows(query, {"scope": scope, "size": size})]

    def insert(self, record: Record) -> None:
        self.app.db.change(_INSERT, vars(record))

    def update(self, id: str, /, **values: Any) -> None:
        self.app.db.change(_UPDATE, {"session": id, **values})

    def remove(self, id: str) -> None:
        self.clear(id)
        self.app.db.change(routes.delete().filter_by(session=id))
        self.app.db.change(sessions.delete().filter_by(id=id))

    def route(self, key: str) -> str | None:
        return next((row["session"] for row in self.app.db.rows(_ROUTE, {"key": key})), None)

    def set_route(self, key: str, id: str) -> None:
        self.app.db.change(_UNROUTE, {"key": key})
        self.app.db.change(_SET_ROUTE, {"key": key, "session": id})

    def bodies(self, id: str, after: int = 0) -> dict[int, str]:
        return {row["seq"]: row["body"] for row in self.app.db.rows(_MESSAGES, {"id": id, "after": after})}

    def messages(self, id: str, after: int = 0) -> list[Message]:
        """A damaged row is passed over, and left as it is for someone to rescue."""
        decoded = (self.decode(seq, body) for seq, body in self.bodies(id, after).items())
        return [message for message in decoded if message]

    def append(self, id: str, new: Sequence[Message]) -> None:
        for message in new:
            self.append_body(id, self.encode(message))

    def append_body(self, id: str, body: str) -> None:
        self.app.db.change(_APPEND, {"session": id, "body": body})

    def replace_body(self, seq: int, body: str) -> None:
        self.app.db.change(messages.update().filter_by(seq=seq).values(body=body))

    def clear(self, id: str) -> None:
        self.app.db.change(messages.delete().filter_by(session=id))

    def encode(self, message: Message) -> str:
        # ASCII-only JSON carries a NUL or a lone surrogate through any database.
        return json.dumps({name: value for name, value in vars(message).items() if name != "seq"})

    def decode(self, seq: int, body: str) -> Message | None:
        try:
            return Message(**json.loads(body), seq=seq)
        except ValueError:
            return None

    def deliveries(self, **equal: str) -> list[Delivery]:
        return [Delivery(**row) for row in self.app.db.rows(deliveries.select().filter_by(**equal))]

    def save_delivery(self, delivery: Delivery) -> None:
        with self.app.db.transaction():
            self.app.db.change(deliveries.delete().filter_by(id=delivery.id))
            self.app.db.change(deliveries.insert(), vars(delivery))
