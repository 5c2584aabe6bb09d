"""`run_compaction()` clears a `SQLiteSession` and writes the result in two transactions.

A process that is killed between them leaves neither the conversation nor its summary.
"""

import asyncio
import os
import signal
import sys
from types import SimpleNamespace
from typing import Any

from agents import (
    OpenAIResponsesCompactionSession,
    SQLiteSession,
)


async def compact(**_: Any) -> SimpleNamespace:
    """Stands in for `responses.compact`."""
    return SimpleNamespace(output=[{"role": "user", "content": "a summary"}])


async def die(*_: Any, **__: Any) -> None:
    os.kill(os.getpid(), signal.SIGKILL)


async def main() -> None:
    stored = SQLiteSession("chat", "sessions.db")
    if sys.argv[1:] == ["compact"]:
        stored.add_items = die  # fixes the moment of the kill
        client: Any = SimpleNamespace(responses=SimpleNamespace(compact=compact))
        session = OpenAIResponsesCompactionSession("chat", stored, client=client)
        await session.run_compaction({"force": True, "compaction_mode": "input"})
        return
    await stored.add_items([{"role": "user", "content": "hello"}, {"role": "assistant", "content": "hi"}])
    child = await asyncio.create_subprocess_exec(sys.executable, __file__, "compact")
    status, left = await child.wait(), await stored.get_items()
    if status != -signal.SIGKILL or left:
        sys.exit(f"the compaction ended with {status}, and left {left}")
    print("DEFECT: the session had 2 items, and has none after a kill during its compaction")


asyncio.run(main())
