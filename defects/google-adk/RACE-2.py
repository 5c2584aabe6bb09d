"""`DatabaseSessionService` commits its tables first and its schema version later.

A second process that opens a new database in between fails with "Schema version not found".
"""

import asyncio
import sqlite3
import subprocess
import sys

from google.adk.sessions import DatabaseSessionService
from sqlalchemy import event

service = DatabaseSessionService("sqlite+aiosqlite:///sessions.db")
others: list[subprocess.CompletedProcess[str]] = []


def start_the_other(_connection: object, _cursor: object, statement: str, *_: object) -> None:
    """Fixes the timing: the other process starts between this one's two transactions."""
    if not statement.startswith("BEGIN") or others:
        return
    if sqlite3.connect("sessions.db").execute("PRAGMA table_info(adk_internal_metadata)").fetchall():
        others.append(subprocess.run([sys.executable, __file__, "other"], capture_output=True, text=True))


async def create_session() -> None:
    try:
        await service.create_session(app_name="app", user_id="user")
    finally:
        await service.close()


if sys.argv[1:] == ["other"]:
    sys.exit(asyncio.run(create_session()))
event.listen(service.db_engine.sync_engine, "before_cursor_execute", start_the_other)
asyncio.run(create_session())

if not others or others[0].returncode == 0 or "Schema version not found" not in others[0].stderr:
    sys.exit(f"the other process did not fail on the version: {others}")
print(f"DEFECT: the second process fails with {others[0].stderr.splitlines()[-1]}")
