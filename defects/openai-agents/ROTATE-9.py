"""A second `run_compaction()` works from the items that the first one cached, and erases what was stored since.

Nothing overlaps here: another session object, as in another worker, adds its items between the two compactions.
"""

import asyncio
import sys
from types import SimpleNamespace
from typing import Any

from agents import (
    OpenAIResponsesCompactionSession,
    SQLiteSession,
)


async def compact(input: list[Any], **_: Any) -> SimpleNamespace:
    """Stands in for `responses.compact`, and loses nothing of its input."""
    return SimpleNamespace(output=[{"role": "user", "content": " ".join(item["content"] for item in input)}])


def open_session() -> OpenAIResponsesCompactionSession:
    client: Any = SimpleNamespace(responses=SimpleNamespace(compact=compact))
    return OpenAIResponsesCompactionSession("chat", SQLiteSession("chat", "sessions.db"), client=client)


async def main() -> None:
    mine, other = open_session(), open_session()
    await mine.add_items([{"role": "user", "content": "first"}])
    await mine.run_compaction({"force": True, "compaction_mode": "input"})
    await other.add_items([{"role": "user", "content": "second"}])
    before = [item["content"] for item in await mine.get_items()]
    await mine.run_compaction({"force": True, "compaction_mode": "input"})
    after = [item["content"] for item in await open_session().get_items()]
    if "second" in str(after):
        sys.exit(f"the compaction kept {after}")
    print(f"DEFECT: the session had {before}, and a lossless compaction left {after}")


asyncio.run(main())
