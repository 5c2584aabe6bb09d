"""Keeps the sessions of different owners apart. An owner is the root of a scope, and so is inherited with it."""

from urllib.parse import quote

from sessionspec_reference.records import NotFound, Record, Refused


class Owners:
    def scope(self, owner: str | None, scope: str) -> str:
        """The default owner's scopes are relative paths, and another's begin with `/OWNER/`."""
        if scope.startswith("/"):
            raise Refused(f"the scope {scope!r} is not a relative path")
        return scope if owner is None else f"/{quote(owner, safe='', errors='surrogatepass')}/{scope}"

    def require(self, owner: str | None, record: Record) -> Record:
        """To anyone else a session does not exist."""
        self.require_same(Record(scope=self.scope(owner, "")), record)
        return record

    def require_same(self, own: Record, other: Record) -> None:
        if self.root(own.scope) != self.root(other.scope):
            raise NotFound("this owner has no such session")

    def root(self, scope: str) -> str:
        return scope[: scope.index("/", 1) + 1] if scope.startswith("/") else ""
