"""Legitimate designs that differ from the reference's. The suite must accuse none of them."""

import contextlib
import fcntl
import threading
import time
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TextIO

import sqlalchemy as sa

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.binding import Binding
from sessionspec_reference.compaction import Compactor
from sessionspec_reference.database import Database
from sessionspec_reference.dialects import Anthropic, Gemini, Responses
from sessionspec_reference.messaging import Messaging
from sessionspec_reference.model import Answer, Model
from sessionspec_reference.mutants.registry import variant
from sessionspec_reference.mutants.transcripts import folded, split_at_the_last_prompt, without_tools
from sessionspec_reference.records import Json, Live, Message, Record, Refused, new_id
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store
from sessionspec_reference.tables import routes
from sessionspec_reference.transfer import Transfer
from sessionspec_reference.turns import Turns

NO_MODEL = "model backend tools compact send spawn delivery background cancel approve attachments"


class _StoresAtTheFirstTurn(Turns):
    def take(self, live: Live, prompt: Message) -> str:
        with self.sessions.store.transaction():
            if stores_nothing_until_the_first_turn.unborn.pop(live.id, None):
                Sessions.create(self.sessions, live.record)
        return super().take(live, prompt)


class _ReportsNoIdAtCreate(Adapter):
    def create(self, id: str | None = None, scope: str = "", **fields: str | None) -> Json:
        return super().create(id, scope, **fields) | ({} if id else {"id": None})


@variant(also=(_StoresAtTheFirstTurn, _ReportsNoIdAtCreate), listed="first_turn")
class stores_nothing_until_the_first_turn(Sessions):
    unborn: dict[str, Record] = {}

    def create(self, wanted: Record, transcript: Sequence[Message] = ()) -> Live:
        if transcript or wanted.parent:
            return super().create(wanted, transcript)
        record = replace(wanted, id=wanted.id or new_id())
        self.require_unused(record)
        return Live(self.unborn.setdefault(record.id, record))

    def current(self, live: Live) -> Record:
        return self.unborn.get(live.id) or super().current(live)


def _since_the_summary(transcript: list[Message]) -> list[Message]:
    """The latest summary and all that it does not cover, in a form that can begin another transcript."""
    for summary in reversed(transcript):
        if summary.covers is not None:
            rest = (each for each in transcript if each.covers is None and each.seq > summary.covers)
            return [replace(summary, covers=0), *rest]
    return transcript


class _SendsFromTheSummaryOn(Sessions):
    def context(self, live: Live) -> list[Message]:
        return _since_the_summary(super().context(live))


class _ImportsFromTheSummaryOn(Transfer):
    def parse(self, data: str, scope: str) -> tuple[Record, list[Message]]:
        record, transcript = super().parse(data, scope)
        return record, _since_the_summary(transcript)


class _NotesWhatItCovers(Compactor):
    def summarise(self, live: Live, old: Sequence[Message]) -> Message:
        return replace(super().summarise(live, old), covers=old[-1].seq)


IN_PLACE = (_SendsFromTheSummaryOn, _ImportsFromTheSummaryOn)


@variant(also=IN_PLACE, compaction="in_place", history="full")
class compacts_in_place(_NotesWhatItCovers):
    """Its history is longer than the model's context."""

    def apply(self, live: Live, summary: Message, rest: Sequence[Message]) -> None:
        self.store.append(live.id, [summary])


@variant()
class numbers_the_title_of_a_successor(Compactor):
    def successor(self, record: Record) -> Record:
        return replace(super().successor(record), title=record.title and f"{record.title} #2")


class _RetriesWithoutTheKeptReply(Turns):
    asked: set[str] = set()

    def context(self, live: Live) -> list[Message]:
        context = super().context(live)
        is_first = live.id not in self.asked and [each.role for each in context[:2]] == ["user", "assistant"]
        is_first = is_first and context[0].covers is not None
        self.asked.add(live.id)
        return [context[0], *context[2:]] if is_first else context


@variant(also=(_RetriesWithoutTheKeptReply,))
class keeps_the_last_summarised_reply(_NotesWhatItCovers):
    def apply(self, live: Live, summary: Message, rest: Sequence[Message]) -> None:
        last = [each for each in live.messages if each.seq == summary.covers and each.role == "assistant"]
        super().apply(live, replace(summary, covers=0), [*last, *rest])


@variant()
class announces_by_a_prompt_that_is_not_stored(Messaging):
    """The parent's history gets only what its model says to the result."""

    def report(self, sender: Live, result: Message) -> None:
        self.sessions.append(sender, self.turns.ask(sender, result).message)


@variant()
class heartbeat_has_a_prompt_of_its_own(Turns):
    def background(self, live: Live, prompt: Message) -> None:
        super().background(live, replace(prompt, text="[heartbeat]"))


@variant(window=10)
class sends_a_window(Turns):
    def context(self, live: Live) -> list[Message]:
        context = super().context(live)
        prompts = [number for number, message in enumerate(context) if message.role == "user"]
        return context[prompts[-10] :] if len(prompts) > 10 else context


@variant()
class refuses_the_old_id(Sessions):
    def open(self, id: str | None = None, key: str | None = None) -> Live:
        if id and self.find(id).id != id:
            raise Refused(f"session {id!r} has ended")
        return super().open(id, key)


@variant()
class reset_starts_a_new_session(Sessions):
    """The old conversation stays, under its old id."""

    def start_over(self, record: Record) -> Record:
        self.store.update(record.id, key=None, epoch=new_id())
        fresh = self.create(Record(scope=record.scope, parent=record.parent, persistent=record.persistent)).record
        if record.key:
            self.store.update(fresh.id, key=record.key)
            self.store.set_route(record.key, fresh.id)
        return self.find(fresh.id)


@variant()
class duplicate_create_returns_the_session(Adapter):
    def create(self, id: str | None = None, scope: str = "", **fields: str | None) -> Json:
        try:
            return super().create(id and id.strip(), scope, **fields)
        except Refused:
            given = {"id": id and id.strip(), "key": fields.get("key"), "owner": fields.get("owner")}
            return self.open(**{name: value for name, value in given.items() if value})


@variant()
class deletes_softly(Store):
    """Everything stays in the store, and the id can never be used again."""

    def remove(self, id: str) -> None:
        self.db.change(routes.delete().filter_by(session=id))
        self.update(id, successor="(deleted)")


@variant()
class queues_writers(Turns):
    locks: dict[str, threading.Lock] = {}

    def run(self, live: Live, prompt: Message) -> str:
        with self.locks.setdefault(live.record.epoch, threading.Lock()):
            return super().run(live, prompt)


@variant()
class refuses_a_second_writer(Turns):
    """A handle that is in a turn, or that another writer has overtaken, is turned down."""

    busy: set[str] = set()

    def take(self, live: Live, prompt: Message) -> str:
        with self.sessions.store.transaction():
            overtaken = live.seen and self.sessions.store.bodies(live.id, live.seen)
            if overtaken or live.record.epoch in self.busy:
                raise Refused("another writer has the session")
            self.busy.add(epoch := live.record.epoch)
        try:
            return super().take(live, prompt)
        finally:
            self.busy.remove(epoch)


@variant()
class imports_under_a_new_id(Transfer):
    def parse(self, data: str, scope: str) -> tuple[Record, list[Message]]:
        record, transcript = super().parse(data, scope)
        return replace(record, id=""), transcript


@variant(without="approve")
class drops_an_interrupted_turn(Turns):
    """A turn is stored only when it has ended."""

    def run(self, live: Live, prompt: Message) -> str:
        self.binding.share(live, prompt)
        turn = [prompt]
        while (answer := self.ask(live, *turn)).message.call:
            turn += [*answer.calls, *map(self.run_tool, answer.calls)]
        self.sessions.append(live, *turn)
        self.finish(live, answer)
        return answer.message.text


@variant()
class reads_write_a_title(Sessions):
    def refresh(self, live: Live) -> Live:
        with self.store.transaction():
            if super().refresh(live).record.title is None and live.messages:
                self.store.update(live.id, title=ascii(live.messages[0].text[:30]))
            return super().refresh(live)


class _Reminds(Model):
    def chat(self, context: Sequence[Message], model: str = "chat") -> Answer:
        reminder = Message("user", f"<reminder>It is {time.time()}.</reminder>")
        return super().chat([Message("system", "Be brief."), reminder, *context, reminder], model)


@variant(also=(_Reminds,))
class wraps_text(Store):
    """In timestamps and reminders, and with each lone surrogate replaced."""

    def encode(self, message: Message) -> str:
        text = message.text.strip().encode(errors="replace").decode()
        return super().encode(replace(message, text=f"[{time.strftime('%H:%M')}] {text}"))


class LendsTheBinding(Adapter):
    def start(self) -> None:
        binds_at_create.binding = self.app.binding


@variant(also=(LendsTheBinding,), binding="eager")
class binds_at_create(Sessions):
    binding: Binding

    def create(self, wanted: Record, transcript: Sequence[Message] = ()) -> Live:
        live = super().create(wanted, transcript)
        self.binding.bind(live)
        return live


@variant(existence="implicit", listed="first_turn", without="keys spawn scopes metadata")
class opens_any_id(Sessions):
    def open(self, id: str | None = None, key: str | None = None) -> Live:
        with contextlib.suppress(Refused):
            self.create(Record(id=id or ""))
        return super().open(id, key)

    def page(self, scope: str = "", cursor: str | None = None) -> tuple[list[Record], str | None]:
        records, cursor = super().page(scope, cursor)
        return [record for record in records if self.store.bodies(record.id)], cursor


class _AnswersWithoutAReply(Adapter):
    def turn(self, handle: Live, text: str, attachments: Sequence[Json] | None = None) -> Json:
        self.sessions.append(handle, Message("user", text))
        return {}


@variant(also=(_AnswersWithoutAReply,), without=NO_MODEL, compaction=None, binding=None, resolution=1)
class is_a_plain_store(Store):
    """With no model, and times in whole seconds."""

    def now(self) -> float:
        return super().now() // 1


@variant()
class has_only_the_required_methods(_AnswersWithoutAReply):
    capabilities: list[str] = []
    traits: Json = {}


@variant()
class locks_a_session_at_open(Adapter):
    """Against other processes, until this one ends."""

    locks: list[TextIO] = []

    def opened(self, live: Live) -> Json:
        self.locks.append((self.app.db.folder / f"{live.record.epoch}.lock").open("w"))
        try:
            fcntl.lockf(self.locks[-1], fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise Refused("another process has the session open") from None
        return super().opened(live)


class _RotatesToAUuid(Compactor):
    def successor(self, record: Record) -> Record:
        return replace(record, id=self.sessions.next_id())


@variant(also=(_RotatesToAUuid,))
class accepts_only_uuids(Sessions):
    def next_id(self) -> str:
        return str(uuid.uuid4())

    def require_unused(self, record: Record) -> None:
        try:
            uuid.UUID(record.id)
        except ValueError:
            raise Refused(f"the id {record.id!r} is not a UUID") from None
        super().require_unused(record)


@variant()
class refuses_a_nul(Turns):
    def take(self, live: Live, prompt: Message) -> str:
        if "\0" in prompt.text:
            raise Refused("a prompt cannot hold a NUL")
        return super().take(live, prompt)


_changes = sa.Table(
    "changes",
    sa.MetaData(),
    sa.Column("at", sa.Double, index=True),
    sa.Column("id", sa.Text),
    sa.Column("before", sa.JSON),
)


class _HasATableOfChanges(Database):
    def create_tables(self, connection: sa.Connection) -> None:
        super().create_tables(connection)
        _changes.create(connection)


@variant(also=(_HasATableOfChanges,), settle=0.35)
class list_lags(Store):
    """In every process, it shows the sessions as they were 300 ms ago."""

    def insert(self, record: Record) -> None:
        self.note(record.id)
        super().insert(record)

    def update(self, id: str, /, **values: Any) -> None:
        self.note(id)
        super().update(id, **values)

    def remove(self, id: str) -> None:
        self.note(id)
        super().remove(id)

    def note(self, id: str) -> None:
        before = self.record(id)
        self.db.change(_changes.insert(), {"at": time.time(), "id": id, "before": before and vars(before)})

    def page(self, scope: str, after: tuple[float, str] | None, size: int) -> list[Record]:
        recent = _changes.select().where(_changes.c.at > time.time() - 0.3).order_by(_changes.c.at.desc())
        with self.snapshot():
            then: dict[str, Record | None] = {record.id: record for record in self.records(scope=scope)}
            then |= {change.id: change.before and Record(**change.before) for change in self.db.rows(recent)}
        listed = {(it.updated, it.id): it for it in then.values() if it and it.scope == scope and not it.successor}
        return [listed[place] for place in sorted(listed, reverse=True) if not after or place < after][:size]


@variant(existence="get_or_create", listed="create")
class open_creates_what_it_misses(Adapter):
    def open(self, **address: str) -> Json:
        if "id" in address:
            with contextlib.suppress(Refused):
                self.sessions.create(Record(address["id"]))
        return super().open(**address)


@variant(tool_history="dropped")
class drops_tool_calls_after_each_turn(Sessions):
    def refresh(self, live: Live) -> Live:
        with self.store.snapshot():
            held = super().refresh(live).messages
            ended = max((at for at, each in enumerate(held) if each.role == "assistant" and not each.call), default=0)
            live.messages = without_tools(held[:ended]) + held[ended:]
        return live


@variant(tool_history="dropped")
class folds_earlier_turns_into_a_system_message(Turns):
    def context(self, live: Live) -> list[Message]:
        earlier, running = split_at_the_last_prompt(super().context(live))
        return folded(earlier) + running


@variant()
class speaks_responses(Responses):
    pass


@variant()
class speaks_anthropic(Anthropic):
    pass


@variant()
class speaks_gemini(Gemini):
    pass
