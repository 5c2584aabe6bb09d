"""Faults in CRASH and RACE."""

import time

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.database import Database
from sessionspec_reference.model import Answer
from sessionspec_reference.mutants.registry import fault
from sessionspec_reference.records import Live, Message, Refused
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store
from sessionspec_reference.tables import messages as rows
from sessionspec_reference.turns import Turns


@fault("CRASH-1 lost everything", "nanobot#3312")
class save_empties_the_file_first(Turns):
    """The transcript is truncated when a turn begins, and written whole when it ends."""

    def ask(self, live: Live, *unstored: Message) -> Answer:
        transcript = self.sessions.history(live)
        self.sessions.store.clear(live.id)
        answer = super().ask(live, *unstored)
        for message in transcript:
            self.sessions.store.db.change(
                rows.insert(), {"seq": message.seq, "session": live.id, "body": self.sessions.store.encode(message)}
            )
        return answer


class _FlushesAtShutdown(Adapter):
    def close(self) -> None:
        for id, unsaved in writes_wait_for_shutdown.buffer.items():
            self.app.store.append(id, unsaved)
        super().close()


@fault("CRASH-1 lost everything, CRASH-3 lost", also=(_FlushesAtShutdown,))
class writes_wait_for_shutdown(Sessions):
    buffer: dict[str, list[Message]] = {}

    def append(self, live: Live, *new: Message) -> None:
        self.buffer.setdefault(live.id, []).extend(new)

    def refresh(self, live: Live) -> Live:
        live.record = self.current(live)
        live.messages = self.store.messages(live.id) + self.buffer.get(live.id, [])
        return live


@fault("CRASH-2 lost", "prime-agent#928")
class append_joins_the_torn_record(Store):
    def append_body(self, id: str, body: str) -> None:
        for seq, last in list(self.bodies(id).items())[-1:]:
            if self.decode(seq, last) is None and "}" not in last:
                return self.replace_body(seq, last + body)
        return super().append_body(id, body)


@fault("RACE-1 lost", "open-design#5490")
class last_writer_wins(Turns):
    """Saves the transcript as it was when the turn began, with this turn added."""

    def run(self, live: Live, prompt: Message) -> str:
        transcript = [*self.sessions.history(live), prompt]
        reply = self.model.chat(transcript).message
        with self.sessions.store.transaction():
            self.sessions.store.clear(live.id)
            self.sessions.append(live, *transcript, reply)
        return reply.text

    def take(self, live: Live, prompt: Message) -> str:
        reply = self.run(live, prompt)
        live.messages, live.seen = [], 0
        return reply


@fault("RACE-2 call failed: already exists")
class tables_are_made_without_a_lock(Database):
    def prepare(self) -> None:
        if not self.has_tables():
            time.sleep(0.3)  # as long as a migration might take
            with self.transaction() as connection:
                self.create_tables(connection)


@fault("RACE-3 lost")
class running_turn_is_global(Turns):
    def run(self, live: Live, prompt: Message) -> str:
        self.running = live
        return super().run(live, prompt)

    def finish(self, live: Live, answer: Answer) -> None:
        super().finish(self.running, answer)


@fault("RACE-1 leaked")
class refused_turn_is_stored(Turns):
    def run(self, live: Live, prompt: Message) -> str:
        if [message.role for message in self.sessions.history(live)[-1:]] == ["user"]:
            self.sessions.append(live, prompt)
            raise Refused("a turn is running")
        return super().run(live, prompt)
