"""Puts the parts together."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

from sessionspec_reference.binding import Binding
from sessionspec_reference.compaction import Compactor
from sessionspec_reference.database import Database
from sessionspec_reference.messaging import Messaging
from sessionspec_reference.model import Model
from sessionspec_reference.sessions import Sessions
from sessionspec_reference.store import Store
from sessionspec_reference.transfer import Transfer
from sessionspec_reference.turns import Turns

T = TypeVar("T")


class App:
    def __init__(self, folder: Path, url: str, database: str | None = None, substitutes: Sequence[type] = ()) -> None:
        """`url` is the model's base URL. Each of `substitutes` is used in place of the part that it subclasses."""

        def pick(part: type[T]) -> type[T]:
            return next((substitute for substitute in substitutes if issubclass(substitute, part)), part)

        self.url = url
        self.db = pick(Database)(folder, database)
        self.store = pick(Store)(self)
        self.sessions = pick(Sessions)(self)
        self.model = pick(Model)(self)
        self.turns = pick(Turns)(self)
        self.compactor = pick(Compactor)(self)
        self.binding = pick(Binding)(self)
        self.messaging = pick(Messaging)(self)
        self.transfer = pick(Transfer)(self)

    def close(self) -> None:
        self.binding.background.shutdown()
        self.db.close()
