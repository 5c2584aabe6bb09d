"""Faults in BACKEND."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import Any

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.binding import Binding
from sessionspec_reference.database import Database
from sessionspec_reference.model import Model, ModelError
from sessionspec_reference.mutants.registry import fault
from sessionspec_reference.mutants.variants.storing import LendsTheBinding, binds_at_create
from sessionspec_reference.records import Json, Live, Message, Record
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store
from sessionspec_reference.tables import sessions


@fault("BACKEND-2 misreported")
class backend_id_asked_once(Adapter):
    """Asks at spawn, when the answer is always null, and keeps that answer."""

    def start(self) -> None:
        self.at_spawn: dict[str, str | None] = {}

    def opened(self, live: Live) -> Json:
        self.at_spawn.setdefault(live.record.epoch, live.record.backend)
        return super().opened(live)

    def described(self, record: Record) -> Json:
        return super().described(replace(record, backend=self.at_spawn.get(record.epoch, record.backend)))


@fault("BACKEND-2 misreported")
class backend_id_asked_as_the_turn_ends(backend_id_asked_once):
    def turn(self, handle: Live, text: str, attachments: Sequence[Json] | None = None) -> Json:
        result = super().turn(handle, text, attachments)
        self.at_spawn[handle.record.epoch] = handle.record.backend
        return result


@fault("BACKEND-2 misreported", "agent-manager#18")
class discovery_gives_up_after_45_seconds(Binding):
    def bind(self, live: Live) -> str:
        return self.mint() if self.store.now() - live.record.updated > 45 else super().bind(live)


@fault("BACKEND-2 misreported")
class only_plain_sessions_learn_their_id(Binding):
    def bind(self, live: Live) -> str:
        return self.mint() if live.record.parent else super().bind(live)


@fault("BACKEND-1 misreported")
class backend_id_is_made_up(Adapter):
    def described(self, record: Record) -> Json:
        return super().described(replace(record, backend=record.backend or f"pending-{record.id}"))


@fault("BACKEND-1 misreported", also=(LendsTheBinding,))
class create_waits_for_the_backend(binds_at_create):
    pass


@fault("BACKEND-1 misreported", binding="eager")
class binding_declared_eager(Adapter):
    pass


@fault("BACKEND-3 misreported")
class only_a_list_resolves_the_id(Sessions):
    listed: frozenset[str] = frozenset()

    def page(self, scope: str = "", cursor: str | None = None) -> tuple[list[Record], str | None]:
        records, cursor = super().page(scope, cursor)
        self.listed |= {record.id for record in records if record.backend}
        return records, cursor

    def release(self, live: Live) -> Record:
        return super().release(live) if live.id in self.listed else replace(live.record, backend=None)


@fault("BACKEND-4 misreported")
class backend_id_lives_in_memory(Database):
    def prepare(self) -> None:
        super().prepare()
        self.change(sessions.update().values(backend=None))


@fault("BACKEND-4 doubled", "cc-connect#1623")
class backend_id_saved_as_the_turn_ends(Store):
    unsaved: dict[str, str] = {}

    def update(self, id: str, /, **values: Any) -> None:
        in_a_turn = [message.role for message in self.messages(id)[-1:]] != ["assistant"]
        if in_a_turn and values.get("backend"):
            self.unsaved[id] = values["backend"]
            return
        due = {"backend": self.unsaved.pop(id)} if id in self.unsaved and not in_a_turn else {}
        super().update(id, **due | values)

    def record(self, id: str) -> Record | None:
        record = super().record(id)
        return record and replace(record, backend=self.unsaved.get(id, record.backend))


@fault("BACKEND-5 doubled", "openai-agents-python#3820 open-design#5490")
class overlapping_first_turns_bind_twice(Binding):
    @cached_property
    def background(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(max_workers=4)

    def bind(self, live: Live) -> str:
        self.save(live, minted := self.mint())
        return minted


@fault("BACKEND-5 doubled")
class each_process_binds_for_itself(Binding):
    def bind(self, live: Live) -> str:
        backend = self.sessions.current(live).backend or self.mint()
        self.save(live, backend)
        return backend


@fault("BACKEND-5 leaked")
class fork_shares_the_backend(Sessions):
    def fork(self, live: Live) -> Live:
        fork = super().fork(live)
        self.store.update(fork.id, backend=live.record.backend)
        return fork


@fault("BACKEND-6 call failed: HTTP 404", "multica#8155")
class unknown_backend_id_is_kept(Binding):
    def resume(self, live: Live, backend: str, prompt: Message) -> None:
        self.post(backend, prompt)


@fault("BACKEND-7 doubled", "openclaw#149119")
class failed_resume_starts_afresh(Binding):
    def resume(self, live: Live, backend: str, prompt: Message) -> None:
        try:
            self.post(backend, prompt)
        except ModelError:
            self.save(live, None)
            self.post(self.bind(live), prompt)


@fault("BACKEND-8 leaked", "openclaw#124852")
class set_up_opens_a_conversation_too(Binding):
    def bind(self, live: Live) -> str:
        self.mint()
        return super().bind(live)


@fault("BACKEND-8 leaked")
class unused_conversation_is_not_closed(Model):
    def request(self, verb: str, path: str, body: Json | None = None) -> Json:
        return {} if verb == "DELETE" else super().request(verb, path, body)
