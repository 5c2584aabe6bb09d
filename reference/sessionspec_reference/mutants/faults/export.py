"""Faults in EXPORT."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.mutants.registry import fault
from sessionspec_reference.mutants.transcripts import with_replies_cut
from sessionspec_reference.records import Json, Live, Message, Record, Refused
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store
from sessionspec_reference.transfer import Transfer
from sessionspec_reference.turns import Turns


@fault("EXPORT-1 changed", "cleveragents-core#8465")
class markdown_export_mutates(Transfer):
    """Reassigns the message list of the live object, with messages that were rebuilt for display."""

    def as_markdown(self, live: Live, transcript: Sequence[Message]) -> str:
        live.messages = [Message(message.role, f"> {message.text}") for message in transcript]
        return super().as_markdown(live, live.messages)


@fault("EXPORT-1 changed")
class export_is_recorded_as_a_turn(Transfer):
    def export(self, live: Live, format: str) -> str:
        self.sessions.store.append(live.id, [Message("user", f"/export {format}")])
        return super().export(live, format)


@fault("EXPORT-1 changed")
class export_counts_as_activity(Transfer):
    def export(self, live: Live, format: str) -> str:
        self.sessions.append(live)
        return super().export(live, format)


@fault("EXPORT-2 changed", "codex#9950")
class resume_counts_as_activity(Adapter):
    """Only the first open in a process writes."""

    resumed: set[str] = set()

    def open(self, **address: str) -> Json:
        live = self.sessions.open(**address)
        if live.id not in self.resumed:
            self.sessions.append(live)
        return self.opened(live)

    def opened(self, live: Live) -> Json:
        self.resumed.add(live.id)
        return super().opened(live)


@fault("EXPORT-2 changed")
class open_counts_as_activity(Sessions):
    def open(self, id: str | None = None, key: str | None = None) -> Live:
        self.append(super().open(id, key))
        return super().open(id, key)


@fault("EXPORT-3 changed", "agent-framework#7140")
class history_hands_out_its_own_list(Sessions):
    def history(self, live: Live) -> list[Message]:
        return self.refresh(live).messages


@fault("EXPORT-4 leaked")
class get_creates_what_it_misses(Adapter):
    def get(self, **address: str) -> Json:
        with contextlib.suppress(Refused):
            self.sessions.create(Record(address.get("id", ""), address.get("key")))
        return super().get(**address)


@fault("EXPORT-5 lost", "pi#6002")
class damaged_session_is_started_over(Store):
    def messages(self, id: str, after: int = 0) -> list[Message]:
        if any(self.decode(seq, body) is None for seq, body in list(self.bodies(id).items())[:1]):
            self.clear(id)
        return super().messages(id, after)


@fault("EXPORT-5 lost", "herdctl#429")
class list_rewrites_damaged_records(Store):
    """Takes what it cannot read for absent, and refreshes the record with defaults."""

    def page(self, scope: str, after: tuple[float, str] | None, size: int) -> list[Record]:
        for record in super().page(scope, after, size):
            if len(self.messages(record.id)) < len(self.bodies(record.id)):
                self.update(record.id, title=None)
        return super().page(scope, after, size)


@fault("EXPORT-6 lost", "opencode#29330")
class export_ends_at_the_pipe_buffer(Transfer):
    def export(self, live: Live, format: str) -> str:
        return super().export(live, format)[: 2**16]


@fault("EXPORT-6 lost")
class markdown_leaves_out_the_summary(Transfer):
    def as_markdown(self, live: Live, transcript: Sequence[Message]) -> str:
        return super().as_markdown(live, [message for message in transcript if not message.origin])


@fault("EXPORT-6 changed")
class exports_differ_in_order(Transfer):
    exports = 0

    def export(self, live: Live, format: str) -> str:
        self.exports += 1
        return self.as_json(live, self.sessions.history(live)[:: 1 if self.exports % 2 else -1])


@fault("EXPORT-7 lost")
class import_drops_the_replies(Transfer):
    def parse(self, data: str, scope: str) -> tuple[Record, list[Message]]:
        record, transcript = super().parse(data, scope)
        return record, [message for message in transcript if message.role == "user"]


@fault("EXPORT-8 lost")
class import_overwrites(Transfer):
    def import_(self, data: str, scope: str = "") -> Live:
        record, transcript = self.parse(data, scope)
        if not self.sessions.store.record(record.id):
            return super().import_(data, scope)
        self.sessions.store.clear(record.id)
        self.sessions.store.append(record.id, transcript)
        return self.sessions.open(record.id)


class _SkipsWhatWasExported(Turns):
    exported: dict[str, int] = {}

    def context(self, live: Live) -> list[Message]:
        return [message for message in super().context(live) if message.seq > self.exported.get(live.id, 0)]


@fault("EXPORT-1 lost", also=(_SkipsWhatWasExported,))
class export_consumes_the_context(Transfer):
    """No read shows it."""

    def as_json(self, live: Live, transcript: Sequence[Message]) -> str:
        _SkipsWhatWasExported.exported[live.id] = live.seen
        return super().as_json(live, transcript)


@fault("EXPORT-1 changed")
class export_changes_the_record(Transfer):
    """Its place in the list stays."""

    def export(self, live: Live, format: str) -> str:
        self.sessions.store.update(live.id, actor="exporter")
        return super().export(live, format)


@fault("EXPORT-2 changed")
class open_moves_a_session_up_the_list(Adapter):
    """Its times stay."""

    last_opened = ""

    def open(self, **address: str) -> Json:
        self.last_opened = self.sessions.find(**address).id if "id" in address else self.last_opened
        return super().open(**address)

    def list(self, scope: str = "", cursor: str | None = None, owner: str | None = None) -> Json:
        page = super().list(scope, cursor, owner)
        return {**page, "sessions": sorted(page["sessions"], key=lambda row: row["id"] != self.last_opened)}


@fault("EXPORT-6 changed")
class export_cuts_long_messages(Transfer):
    def as_markdown(self, live: Live, transcript: Sequence[Message]) -> str:
        return super().as_markdown(live, [replace(message, text=message.text[:10_000]) for message in transcript])


@fault("EXPORT-6 lost")
class json_export_is_not_closed(Transfer):
    def as_json(self, live: Live, transcript: Sequence[Message]) -> str:
        return super().as_json(live, transcript).removesuffix("}")


@fault("EXPORT-6 changed")
class markdown_export_cuts_replies(Transfer):
    def as_markdown(self, live: Live, transcript: Sequence[Message]) -> str:
        return super().as_markdown(live, with_replies_cut(transcript))


@fault("EXPORT-6 changed")
class json_export_cuts_replies(Transfer):
    def as_json(self, live: Live, transcript: Sequence[Message]) -> str:
        return super().as_json(live, with_replies_cut(transcript))


@fault("EXPORT-6 leaked")
class export_holds_a_turn_of_another_session(Transfer):
    def as_markdown(self, live: Live, transcript: Sequence[Message]) -> str:
        store = self.sessions.store
        others = (store.messages(each.id) for each in store.page(live.record.scope, None, 10) if each.id != live.id)
        return super().as_markdown(live, [*transcript, *next(filter(None, others), [])[-2:]])


@fault("EXPORT-7 changed")
class import_cuts_replies(Transfer):
    def parse(self, data: str, scope: str) -> tuple[Record, list[Message]]:
        record, transcript = super().parse(data, scope)
        return record, with_replies_cut(transcript)
