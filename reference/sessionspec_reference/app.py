"""Builds the parts of the session manager, each from those above it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from sessionspec_reference.binding import Binding
from sessionspec_reference.cancelling import Runs
from sessionspec_reference.compaction import Compactor
from sessionspec_reference.database import Database
from sessionspec_reference.dialects import Chat, Dialect
from sessionspec_reference.messaging import Messaging
from sessionspec_reference.model import Model
from sessionspec_reference.owners import Owners
from sessionspec_reference.revising import Revising
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store
from sessionspec_reference.transfer import Transfer
from sessionspec_reference.turns import Turns

T = TypeVar("T")


class App:
    def __init__(self, folder: Path, url: str, database: str | None = None, substitutes: Sequence[type] = ()) -> None:
        """`url` is the model's base URL, and `database` that of a PostgreSQL server to use in place of SQLite.

        Each of `substitutes` is used in place of the part that it subclasses.
        """

        def pick(part: type[T]) -> type[T]:
            return next((substitute for substitute in substitutes if issubclass(substitute, part)), part)

        self.db = pick(Database)(folder, database)
        self.model = pick(Model)(url, next((each for each in substitutes if issubclass(each, Dialect)), Chat)())
        self.store = pick(Store)(self.db)
        self.sessions = pick(Sessions)(self.store)
        self.owners, self.runs = pick(Owners)(), pick(Runs)()
        self.revising = pick(Revising)(self.store, self.sessions)
        self.transfer = pick(Transfer)(self.sessions)
        self.binding = pick(Binding)(self.store, self.sessions, self.model)
        self.compactor = pick(Compactor)(self.store, self.sessions, self.model)
        self.turns = pick(Turns)(self.sessions, self.model, self.binding, self.compactor)
        self.messaging = pick(Messaging)(self.store, self.sessions, self.turns)

    def close(self) -> None:
        self.binding.background.shutdown()
        self.db.close()
