"""The life cycle: create, find, list, read, write, rename, fork, reset and delete."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sessionspec_reference.records import Live, Message, NotFound, Record, Refused, Tracked, new_id
from sessionspec_reference.store import Store


@dataclass
class Sessions:
    store: Store

    page_size = 50

    def create(self, wanted: Record, transcript: Sequence[Message] = ()) -> Live:
        with self.store.transaction():
            record = replace(wanted, id=wanted.id or self.next_id(), updated=self.store.now())
            self.require_unused(record)
            self.store.insert(record)
            self.store.append(record.id, transcript)
            if record.key:
                self.store.set_route(record.key, record.id)
        return Live(record)

    def next_id(self) -> str:
        return new_id()

    def require_unused(self, record: Record) -> None:
        if self.store.record(record.id):
            raise Refused(f"the id {record.id!r} is in use")
        if record.key and self.store.route(record.key):
            raise Refused(f"the key {record.key!r} is in use")

    def find(self, id: str | None = None, key: str | None = None) -> Record:
        """The current record behind an id or a key. An id from before a compaction leads to the latest successor."""
        with self.store.snapshot():
            step = id or self.store.route(key or "")
            while record := self.store.record(step or ""):
                if not record.successor:
                    return record
                step = record.successor
        raise NotFound(f"no session {id or key!r}")

    def open(self, id: str | None = None, key: str | None = None) -> Live:
        return Live(self.find(id, key))

    def page(self, scope: str = "", cursor: str | None = None) -> tuple[list[Record], str | None]:
        """Some of a scope's sessions, and the cursor for the rest if there may be more."""
        records = self.store.page(scope, tuple(json.loads(cursor)) if cursor else None, self.page_size)
        return records, json.dumps([records[-1].updated, records[-1].id]) if len(records) == self.page_size else None

    def current(self, live: Live) -> Record:
        """The record that a handle stands for now."""
        record = self.find(live.id)
        if record.epoch != live.record.epoch:
            raise Refused(f"session {live.id!r} was reset or replaced after this handle was opened")
        return record

    def refresh(self, live: Live) -> Live:
        """Catches a handle up with what every writer has stored."""
        with self.store.snapshot():
            record = self.current(live)
            if (record.id, record.revision) != (live.id, live.record.revision):
                live.messages, live.seen = [], 0
            live.record = record
            if new := self.store.messages(record.id, live.seen):
                live.messages, live.seen = live.messages + new, new[-1].seq
        return live

    def info(self, live: Live) -> Record:
        return self.refresh(live).record

    def release(self, live: Live) -> Record:
        return self.refresh(live).record

    def history(self, live: Live) -> list[Message]:
        """The messages that the user is shown."""
        return list(self.refresh(live).messages)

    def context(self, live: Live) -> list[Message]:
        """The messages that the model is sent. They are the same, since a compaction starts a new transcript."""
        return list(self.refresh(live).messages)

    def append(self, live: Live, *new: Message) -> None:
        with self.store.transaction():
            id = self.current(live).id
            self.store.append(id, new)
            self.store.update(id, updated=self.store.now(), waiting=None)
            for message in new:
                if isinstance(message, Tracked):
                    self.store.save_delivery(message.receipt)

    def truncate(self, live: Live, seq: int) -> None:
        """Removes that message and all later ones."""
        with self.store.transaction():
            record = self.current(live)
            self.store.truncate(record.id, seq)
            self.store.update(record.id, revision=record.revision + 1, updated=self.store.now(), waiting=None)

    def rename(self, live: Live, title: str) -> None:
        with self.store.transaction():
            self.store.update(self.current(live).id, title=title)

    def fork(self, live: Live) -> Live:
        context, parent = self.context(live), live.record
        child = Record(title=parent.title, actor=parent.actor, scope=parent.scope, parent=parent.id, state=parent.state)
        return self.create(child, context)

    def reset(self, live: Live) -> None:
        with self.store.transaction():
            record = self.current(live)
            self.remove_predecessors(record.id)
            fresh = self.start_over(record)
        live.record, live.messages, live.seen = fresh, [], 0

    def start_over(self, record: Record) -> Record:
        self.store.clear(record.id)
        self.store.update(record.id, epoch=new_id(), backend=None, waiting=None, updated=self.store.now())
        return self.find(record.id)

    def delete(self, record: Record) -> None:
        with self.store.transaction():
            id = self.find(record.id).id
            self.remove_predecessors(id)
            self.store.remove(id)

    def remove_predecessors(self, id: str) -> None:
        """Removes the sessions that compactions have left behind on the way to this one."""
        while earlier := self.store.records(successor=id):
            id = earlier[0].id
            self.store.remove(id)
