"""`Memory.aset()` commits its delete before it inserts, so a crash between the two leaves the session empty."""

import asyncio
import os
import subprocess
import sys

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory
from sqlalchemy import event
from sqlalchemy.ext.asyncio import create_async_engine

engine = create_async_engine("sqlite+aiosqlite:///memory.db")
memory = Memory.from_defaults(session_id="s", async_engine=engine)


def die_at_an_insert(_connection: object, _cursor: object, statement: str, *_: object) -> None:
    if statement.startswith("INSERT"):
        os._exit(9)


async def drop_the_last_message() -> None:
    event.listen(engine.sync_engine, "before_cursor_execute", die_at_an_insert)
    await memory.aset((await memory.aget_all())[:-1])


async def main() -> None:
    await memory.aput_messages([ChatMessage(text) for text in ("one", "two", "three")])
    died = subprocess.run([sys.executable, __file__, "child"]).returncode == 9
    if died and not await memory.aget_all():
        print("DEFECT: a crash while 3 messages were being replaced by the first 2 left none")
    await engine.dispose()


asyncio.run(drop_the_last_message() if sys.argv[1:] else main())
