"""A run that is under way at `clear_session()` stores the rest of its turn in a new conversation.

The session continues that conversation, so the next request opens with half of a turn that the user has cleared.
"""

import sys
from collections.abc import AsyncIterator
from types import SimpleNamespace
from typing import Any
from uuid import uuid4

from agents import Agent, OpenAIConversationsSession, Runner, function_tool
from agents.testing import ScriptedModel, assistant_message, function_call

conversations: dict[str, list[Any]] = {}


class Conversations:
    """Stands in for `client.conversations`."""

    def __init__(self) -> None:
        self.items = SimpleNamespace(create=self.add_items, list=self.list_items)

    async def create(self, items: list[Any]) -> SimpleNamespace:
        conversations[id := uuid4().hex] = [*items]
        return SimpleNamespace(id=id)

    async def delete(self, conversation_id: str) -> None:
        del conversations[conversation_id]

    async def add_items(self, conversation_id: str, items: list[Any]) -> None:
        conversations[conversation_id] += items

    async def list_items(self, conversation_id: str, order: str, **_: Any) -> AsyncIterator[Any]:
        for item in conversations[conversation_id][:: 1 if order == "asc" else -1]:
            yield SimpleNamespace(model_dump=lambda item=item, **_: item)


session = OpenAIConversationsSession(openai_client=SimpleNamespace(conversations=Conversations()))


@function_tool
async def look_up() -> str:
    """Looks something up."""
    await session.clear_session()  # the user clears the chat while the tool runs
    assert not conversations
    return "the old result"


steps = [[function_call("look_up", {}, call_id="call")], [assistant_message("old")], [assistant_message("new")]]
agent = Agent("agent", model=(model := ScriptedModel(steps)), tools=[look_up])
Runner.run_sync(agent, "the old question", session=session)
Runner.run_sync(agent, "a fresh start", session=session)

if "the old result" not in str(sent := model.calls[-1].input):
    sys.exit(f"the next request has {sent}")
print(f"DEFECT: the first request after the clear has {[item.get('role') or item['type'] for item in sent]}")
