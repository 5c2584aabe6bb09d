"""A run that is under way at `clear_session()` still stores its tool call and its reply.

The emptied session then opens with the second half of a turn that the user has cleared.
"""

import asyncio
import sys

from agents import (
    Agent,
    Runner,
    SQLiteSession,
    function_tool,
)
from agents.testing import ScriptedModel, assistant_message, function_call

session = SQLiteSession("chat", "sessions.db")


@function_tool
async def look_up() -> str:
    """Looks something up."""
    await session.clear_session()  # the user clears the chat while the tool runs
    assert await session.get_items() == []
    return "the old result"


async def main() -> None:
    model = ScriptedModel([[function_call("look_up", {}, call_id="call")], [assistant_message("the old reply")]])
    run = Runner.run_streamed(Agent("agent", model=model, tools=[look_up]), "the old question", session=session)
    async for _ in run.stream_events():
        pass
    items = await session.get_items()
    if "the old result" not in str(items):
        sys.exit(f"the session has {items}")
    print(f"DEFECT: the cleared session opens with {[item.get('role') or item['type'] for item in items]}")


asyncio.run(main())
