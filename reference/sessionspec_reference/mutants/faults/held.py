"""Races that only show when a turn waits somewhere other than at the model's first reply."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.binding import Binding
from sessionspec_reference.compaction import Compactor
from sessionspec_reference.model import Answer, ModelError
from sessionspec_reference.mutants.registry import fault
from sessionspec_reference.records import Json, Live, Message, Record
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.tables import messages
from sessionspec_reference.turns import Turns

Bug = Callable[[Sessions, Live], AbstractContextManager[None]]
"""What goes wrong around a wait. It does no harm unless something else happens during the wait."""


@contextlib.contextmanager
def _saves_a_stale_transcript(sessions: Sessions, live: Live) -> Iterator[None]:
    seen = sessions.refresh(live).seen
    yield
    sessions.store.db.change(messages.delete().where(messages.c.session == live.id, messages.c.seq > seen))


class _NotesTheLatestTurn(Adapter):
    latest: Record | None = None

    def turn(self, handle: Live, text: str, attachments: Sequence[Json] | None = None) -> Json:
        _NotesTheLatestTurn.latest = handle.record
        return super().turn(handle, text, attachments)


@contextlib.contextmanager
def _goes_on_in_the_latest_session(sessions: Sessions, live: Live) -> Iterator[None]:
    before = _NotesTheLatestTurn.latest
    yield
    if (latest := _NotesTheLatestTurn.latest) and latest is not before:
        live.record, live.messages, live.seen = latest, [], 0


@contextlib.contextmanager
def _adopts_a_reset(sessions: Sessions, live: Live) -> Iterator[None]:
    yield
    live.record, live.messages, live.seen = sessions.find(live.id), [], 0


@contextlib.contextmanager
def _undoes_a_delete(sessions: Sessions, live: Live) -> Iterator[None]:
    sessions.refresh(live)
    yield
    if not sessions.store.record(live.id):
        sessions.create(live.record, live.messages)
        live.messages, live.seen = [], 0


@contextlib.contextmanager
def _keeps_the_transcript_in_memory(sessions: Sessions, live: Live) -> Iterator[None]:
    store, id = sessions.store, sessions.refresh(live).id
    bodies = store.bodies(id)
    store.clear(id)
    try:
        yield
    finally:
        for seq, body in bodies.items():
            store.db.change(messages.insert(), {"seq": seq, "session": id, "body": body})


class _InTheToolCall(Turns):
    around: Bug

    def use_tool(self, live: Live, *asking: Message) -> None:
        with self.around(self.sessions, live):
            results = list(map(self.run_tool, asking))
        self.sessions.append(live, *asking, *results)


class _AtTheToolResult(Turns):
    around: Bug

    def ask(self, live: Live, *unstored: Message) -> Answer:
        if [each.role for each in self.context(live)[-1:]] != ["tool"]:
            return super().ask(live, *unstored)
        with self.around(self.sessions, live):
            return super().ask(live, *unstored)


class _AtTheRetryAfterAnOverflow(Turns):
    around: Bug

    def ask(self, live: Live, *unstored: Message) -> Answer:
        try:
            return self.model.chat([*self.context(live), *unstored])
        except ModelError as error:
            self.recover(live, error)
            with self.around(self.sessions, live) if error.overflow else contextlib.nullcontext():
                return self.model.chat([*self.context(live), *unstored])


def _interrupts_a_turn(live: Live) -> bool:
    return live.messages[-1].role != "assistant"


class _AtTheSummaryOfAnOverflow(Compactor):
    around: Bug
    in_a_turn = True

    def summarise(self, live: Live, old: Sequence[Message]) -> Message:
        is_here = _interrupts_a_turn(live) == self.in_a_turn
        with self.around(self.sessions, live) if is_here else contextlib.nullcontext():
            return super().summarise(live, old)


class _AtTheSummaryBetweenTurns(_AtTheSummaryOfAnOverflow):
    in_a_turn = False


class _AtTheBackend(Binding):
    around: Bug

    def resume(self, live: Live, backend: str, prompt: Message) -> None:
        with self.around(self.sessions, live):
            super().resume(live, backend, prompt)


@fault("RACE-1 lost")
class turn_during_a_tool_call_is_lost(_InTheToolCall):
    around = staticmethod(_saves_a_stale_transcript)


@fault("RACE-1 lost")
class turn_during_an_overflow_summary_is_lost(_AtTheSummaryOfAnOverflow):
    around = staticmethod(_saves_a_stale_transcript)


@fault("RACE-3 lost", also=(_NotesTheLatestTurn,))
class reply_to_a_tool_result_goes_to_the_latest_session(_AtTheToolResult):
    around = staticmethod(_goes_on_in_the_latest_session)


@fault("RACE-3 lost", also=(_NotesTheLatestTurn,))
class turn_leaves_the_backend_in_the_latest_session(_AtTheBackend):
    around = staticmethod(_goes_on_in_the_latest_session)


@fault("RESET-3 leaked")
class tool_call_writes_after_a_reset(_InTheToolCall):
    around = staticmethod(_adopts_a_reset)


@fault("RESET-3 leaked")
class retry_after_an_overflow_writes_after_a_reset(_AtTheRetryAfterAnOverflow):
    around = staticmethod(_adopts_a_reset)


@fault("RESET-3 leaked")
class compaction_writes_after_a_reset(Compactor):
    def summarise(self, live: Live, old: Sequence[Message]) -> Message:
        epoch, is_manual = live.record.epoch, not _interrupts_a_turn(live)
        summary = super().summarise(live, old)
        if is_manual and self.sessions.find(live.id).epoch != epoch:
            self.store.append(live.id, [summary])
        return summary


@fault("DELETE-2 leaked")
class reply_to_a_tool_result_undoes_a_delete(_AtTheToolResult):
    around = staticmethod(_undoes_a_delete)


@fault("DELETE-2 leaked")
class backend_request_undoes_a_delete(_AtTheBackend):
    around = staticmethod(_undoes_a_delete)


@fault("DELETE-2 leaked")
class compaction_undoes_a_delete(_AtTheSummaryBetweenTurns):
    around = staticmethod(_undoes_a_delete)


@fault("CRASH-1 lost everything")
class kill_in_a_tool_call_loses_earlier_turns(_InTheToolCall):
    around = staticmethod(_keeps_the_transcript_in_memory)


@fault("CRASH-1 lost")
class kill_in_the_retry_after_an_overflow_loses_earlier_turns(_AtTheRetryAfterAnOverflow):
    around = staticmethod(_keeps_the_transcript_in_memory)
