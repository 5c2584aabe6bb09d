"""A release after this one, which migrates a store when it first opens it."""

import sqlalchemy as sa

from sessionspec_reference.database import Database

_MARK = sa.text("PRAGMA user_version")


def is_migrated(database: Database) -> bool:
    return bool(database.rows(_MARK)[0][0])


class NextRelease(Database):
    def prepare(self) -> None:
        super().prepare()
        if not is_migrated(self):
            self.upgrade()

    def upgrade(self) -> None:
        with self.transaction():
            if not is_migrated(self):
                self.convert()
                self.change(sa.text("PRAGMA user_version = 1"))

    def convert(self) -> None:
        """What the migration does to the rows."""
