"""Faults in OWNER: each leaves one way in unguarded."""

import contextlib

from sessionspec_reference.adapter import Adapter
from sessionspec_reference.messaging import Messaging
from sessionspec_reference.mutants.registry import fault
from sessionspec_reference.owners import Owners
from sessionspec_reference.records import Json, Live, NotFound, Record, Refused
from sessionspec_reference.revising import Revising
from sessionspec_reference.sessions import Sessions


@fault("OWNER-1 leaked", "odysseus#1616")
class open_checks_no_owner(Adapter):
    def open(self, **address: str) -> Json:
        return self.opened(self.sessions.open(address.get("id"), address.get("key")))


@fault("OWNER-1 leaked")
class open_by_key_checks_no_owner(Adapter):
    def open(self, **address: str) -> Json:
        return self.opened(self.sessions.open(key=address["key"])) if "key" in address else super().open(**address)


@fault("OWNER-1 leaked")
class former_id_checks_no_owner(Adapter):
    def owned(self, owner: str | None = None, **address: str) -> Live:
        live = self.sessions.open(**address)
        return super().owned(owner, **address) if address.get("id", live.id) == live.id else live


@fault("OWNER-1 leaked")
class get_checks_no_owner(Adapter):
    def get(self, **address: str) -> Json:
        return self.described(self.sessions.find(address.get("id"), address.get("key")))


@fault("OWNER-1 leaked")
class export_checks_no_owner(Adapter):
    def export(self, format: str, handle: Live | None = None, **address: str) -> Json:
        return super().export(format, handle or self.sessions.open(address["id"]))


@fault("OWNER-1 lost")
class delete_checks_no_owner(Adapter):
    def delete(self, **address: str) -> None:
        self.sessions.delete(self.sessions.find(address.get("id"), address.get("key")))


@fault("OWNER-1 leaked")
class list_adds_the_default_owner(Adapter):
    def list(self, scope: str = "", cursor: str | None = None, owner: str | None = None) -> Json:
        page = super().list(scope, cursor, owner)
        return {"sessions": page["sessions"] + super().list(scope)["sessions"]} if owner else page


@fault("OWNER-1 leaked")
class create_takes_over_an_id(Adapter):
    def create(self, id: str | None = None, scope: str = "", **fields: str | None) -> Json:
        if id and (owner := fields.get("owner")):
            self.app.store.update(id, scope=self.owners.scope(owner, scope))
            return self.open(id=id, owner=owner)
        return super().create(id, scope, **fields)


@fault("OWNER-1 leaked")
class create_answers_with_the_session_of_a_key(Adapter):
    def create(self, id: str | None = None, scope: str = "", **fields: str | None) -> Json:
        with contextlib.suppress(NotFound):
            return self.opened(self.sessions.open(key=fields.get("key")))
        return super().create(id, scope, **fields)


@fault("OWNER-1 call failed: unknown owner")
class every_other_owner_is_turned_away(Owners):
    def require(self, owner: str | None, record: Record) -> Record:
        if owner:
            raise Refused("unknown owner")
        return super().require(owner, record)


@fault("OWNER-1 leaked")
class send_checks_no_owner(Adapter):
    def send(self, handle: Live, to: Json, text: str) -> Json:
        return {"delivery": self.app.messaging.send(handle, self.sessions.open(**to), text).id}


@fault("OWNER-1 leaked", spares="LIST-4")
class fork_has_no_owner(Sessions):
    def fork(self, live: Live) -> Live:
        child = super().fork(live)
        self.store.update(child.id, scope=child.record.scope.removeprefix(Owners().root(child.record.scope)))
        return child


@fault("OWNER-1 leaked, LIST-4 lost")
class branch_has_no_scope_or_owner(Revising):
    def branch(self, live: Live, before: str) -> Live:
        child = super().branch(live, before)
        self.store.update(child.id, scope="")
        return child


@fault("OWNER-1 leaked")
class child_has_no_owner(Messaging):
    def spawn(self, parent: Live, key: str | None, persistent: bool) -> Live:
        return self.sessions.create(Record(key=key, parent=parent.id, persistent=persistent))


@fault("OWNER-1 leaked")
class owner_is_not_escaped(Owners):
    def scope(self, owner: str | None, scope: str) -> str:
        return super().scope(owner, scope).replace("%2F", "/")


@fault("OWNER-1 leaked")
class list_matches_the_start_of_an_owner(Adapter):
    def list(self, scope: str = "", cursor: str | None = None, owner: str | None = None) -> Json:
        found = [record for record in self.app.store.records() if record.scope.startswith(f"/{owner}")]
        return {"sessions": [*map(self.described, found)]} if owner else super().list(scope, cursor)
