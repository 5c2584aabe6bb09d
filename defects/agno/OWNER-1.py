"""A run with another `user_id` and the same `session_id` is stored in the owner's session, and sent in its next run.

`upsert_session` checks the owner and `upsert_run` does not. AgentOS guards its routes, but `Agent.run()` has no guard.
"""

import sys
from typing import Any

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.message import Message
from agno.models.openai import OpenAIChat
from agno.models.response import ModelResponse

requests: list[list[str]] = []


class Fake(OpenAIChat):
    def invoke(self, messages: list[Message], **_: Any) -> ModelResponse:
        requests.append([message.content for message in messages if message.role == "user"])
        return ModelResponse(role="assistant", content="ok")


agent = Agent(model=Fake(), db=SqliteDb(db_file="sessions.db"), add_history_to_context=True)
agent.run("from alice", session_id="chat", user_id="alice")
agent.run("from bob", session_id="chat", user_id="bob")
agent.run("from alice again", session_id="chat", user_id="alice")

if "from bob" not in requests[-1]:
    sys.exit(f"alice's request has {requests[-1]}")
print(f"DEFECT: bob's request has {requests[1]}, and alice's next one has {requests[2]}")
