"""An agent that outlives `delete_session()` saves its whole history at the end of its next turn.

The deleted conversation is then on disk again, even though the agent's own manager deleted it.
"""

import asyncio
import sys
from collections.abc import AsyncIterator
from typing import Any

from strands import Agent
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage


class Fake(OpenAIModel):
    async def stream(self, *_: Any, **__: Any) -> AsyncIterator[Any]:
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockDelta": {"delta": {"text": "ok"}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}


def open_session() -> tuple[Agent, SnapshotSessionManager]:
    manager = SnapshotSessionManager("chat", storage=LocalFileStorage("store"))
    return Agent(Fake(model_id="fake"), session_manager=manager, callback_handler=None), manager


def stored() -> list[str]:
    return [message["content"][0]["text"] for message in open_session()[0].messages]


agent, manager = open_session()
agent("a secret")
asyncio.run(manager.delete_session())
assert stored() == []
agent("hello")

if "a secret" not in (restored := stored()):
    sys.exit(f"the session has {restored}")
print(f"DEFECT: after the delete and one more turn, a new agent restores {restored}")
