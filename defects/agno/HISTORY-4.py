"""`OpenAIChat` throws away all that a reply says before a `<think>` tag."""

import sys
from typing import Any

import httpx
from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat
from openai import OpenAI

REPLY = "Some models wrap their reasoning, as in <think>this</think>, before they answer."


def answer(_: Any) -> httpx.Response:
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": REPLY}}
    return httpx.Response(200, json={"id": "1", "created": 0, "model": "m", "choices": [choice]})


client = OpenAI(api_key="dummy", http_client=httpx.Client(transport=httpx.MockTransport(answer)))
agent = Agent(model=OpenAIChat(client=client), db=SqliteDb(db_file="sessions.db"), session_id="chat", telemetry=False)
agent.run("What are these tags for?")
stored = agent.get_session().get_messages()[-1]
if stored.reasoning_content != "this" or "Some models" in str(stored.to_dict()):
    sys.exit(f"it stored {stored.to_dict()}")
print(f"DEFECT: of {REPLY!r} the session has only {stored.content!r}")
