"""A `cancel()` during the summary after an overflow drops the oldest messages, with no summary in their place.

The cancelled summary counts as a strategy that could not help, so the emergency truncation runs, and is saved.
"""

import sys
from collections.abc import AsyncIterator
from typing import Any

from strands import Agent
from strands.context_manager import ContextManager, Offload
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.types.exceptions import ContextWindowOverflowException


class Fake(OpenAIModel):
    async def stream(self, messages: list[Any], *_: Any, **__: Any) -> AsyncIterator[Any]:
        if self.config["model_id"] == "summary" and agent.session_id == "cancelled":
            agent.cancel()  # the user cancels while the summary is being written
        elif messages[-1]["content"][0].get("text") == "overflows" and len(messages) > 18:
            raise ContextWindowOverflowException("too long")
        yield {"messageStart": {"role": "assistant"}}
        yield {"contentBlockDelta": {"delta": {"text": "ok"}}}
        yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "end_turn"}}


def open_session(id: str) -> Agent:
    summarize = Offload.summarize("*", {"model": Fake(model_id="summary")})
    return Agent(
        Fake(model_id="main", context_window_limit=100_000),
        session_manager=SnapshotSessionManager(id, storage=LocalFileStorage("store")),
        context_manager=ContextManager(strategies=[summarize.when(context_utilization="85%", preserve_recent=2)]),
        callback_handler=None,
    )


prompts, stored = [f"prompt {number}" for number in range(1, 10)], {}
for id in ("control", "cancelled"):
    agent = open_session(id)
    for prompt in (*prompts, "overflows"):
        agent(prompt)
    stored[id] = [block.get("text", "") for message in open_session(id).messages for block in message["content"]]

summarized = [id for id, texts in stored.items() if "summar" in str(texts).lower()]
lost = [prompt for prompt in prompts if prompt not in stored["cancelled"]]
if summarized != ["control"] or not lost:
    sys.exit(f"the sessions have {stored}")
print(
    f"DEFECT: a cancelled turn removed {lost} without a summary, and the session opens with {stored['cancelled'][:3]}"
)
