"""Faults in CREATE and IDS."""

import re
from collections.abc import Sequence
from dataclasses import replace

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.mutants.registry import fault
from sessionspec_reference.records import Json, Live, Message, Record
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store
from sessionspec_reference.tables import sessions
from sessionspec_reference.turns import Turns


@fault("CREATE-1 leaked", "cleveragents-core#1216")
class create_twice(Adapter):
    """Tells a facade of the new session, which creates another through an engine of its own."""

    def create(self, id: str | None = None, scope: str = "", **fields: str | None) -> Json:
        created = super().create(id, scope, **fields)
        Adapter(self.app.db.folder, self.app.model.url, {}).create(scope=scope)
        return created


@fault("CREATE-1 leaked", "openfang#651")
class first_turn_adds_a_session(Turns):
    def run(self, live: Live, prompt: Message) -> str:
        if not self.sessions.history(live):
            self.sessions.create(Record())
        return super().run(live, prompt)


@fault("CREATE-2 lost, IDS-1 call failed: was reset or replaced", "adk-python#6887")
class padded_id_replaces_its_twin(Sessions):
    def create(self, wanted: Record, transcript: Sequence[Message] = ()) -> Live:
        self.require_unused(wanted)
        self.store.remove(wanted.id.strip())
        return super().create(replace(wanted, id=wanted.id.strip()), transcript)


@fault("CREATE-2 lost", "agno#8645")
class create_overwrites(Sessions):
    def require_unused(self, record: Record) -> None:
        self.store.remove(record.id)


@fault("CREATE-2 doubled")
class create_steals_the_key(Sessions):
    def require_unused(self, record: Record) -> None:
        super().require_unused(replace(record, key=None))


@fault("CREATE-2 lost")
class repeated_create_begins_a_twin(Adapter):
    """It answers with the id that was asked for, and stores the twin at its first turn."""

    def create(self, id: str | None = None, scope: str = "", **fields: str | None) -> Json:
        if id and self.app.store.record(id):
            return {"handle": Live(Record()), "id": id}
        return super().create(id, scope, **fields)

    def turn(self, handle: Live, text: str, attachments: Sequence[Json] | None = None) -> Json:
        return super().turn(handle if handle.id else self.sessions.create(Record()), text)


@fault("CREATE-3 misreported")
class empty_id_is_an_id(Adapter):
    def create(self, id: str | None = None, scope: str = "", **fields: str | None) -> Json:
        if id == "" and self.app.store.record("default"):
            return self.open(id="default")
        return super().create("default" if id == "" else id, scope, **fields)


@fault("CREATE-4 call failed: no such session", "cleveragents-core#1216")
class second_connection_undoes_commits(Adapter):
    """Writes back, as it closes, the sessions that it knows of."""

    def start(self) -> None:
        self.known = {record.id for record in self.app.store.records()}

    def opened(self, live: Live) -> Json:
        self.known.add(live.id)
        return super().opened(live)

    def close(self) -> None:
        for id in {record.id for record in self.app.store.records()} - self.known:
            self.app.store.remove(id)
        super().close()


@fault("CREATE-5 changed", "cleveragents-core#1216")
class actor_is_dropped(Adapter):
    def create(self, id: str | None = None, scope: str = "", **fields: str | None) -> Json:
        return super().create(id, scope, actor_name=fields.pop("actor", None), **fields)


@fault("IDS-2 leaked", "nanobot#4057", also=(create_steals_the_key,))
class keys_become_file_names(Store):
    def route(self, key: str) -> str | None:
        return super().route(re.sub(r"[:/]", "_", key))

    def set_route(self, key: str, id: str) -> None:
        super().set_route(re.sub(r"[:/]", "_", key), id)


@fault("IDS-1 leaked")
class transcripts_ignore_case(Store):
    def bodies(self, id: str, after: int = 0) -> dict[int, str]:
        return super().bodies(id.lower(), after)

    def append_body(self, id: str, body: str) -> None:
        super().append_body(id.lower(), body)


@fault("IDS-1 leaked")
class end_of_an_id_is_taken_for_a_file_suffix(Store):
    def bodies(self, id: str, after: int = 0) -> dict[int, str]:
        return super().bodies(id.partition(".")[0], after)

    def append_body(self, id: str, body: str) -> None:
        super().append_body(id.partition(".")[0], body)


@fault("IDS-1 lost")
class delete_matches_a_pattern(Store):
    def clear(self, id: str) -> None:
        for row in self.db.rows(sessions.select().where(sessions.c.id.like(id))):
            super().clear(row.id)
