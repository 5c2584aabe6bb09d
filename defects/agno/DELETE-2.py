"""A run that is under way at `delete_session()` stores itself when it ends, which brings the deleted session back."""

import sys
from typing import Any

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.message import Message
from agno.models.openai import OpenAIChat
from agno.models.response import ModelResponse

db = SqliteDb(db_file="sessions.db")


class Fake(OpenAIChat):
    def invoke(self, messages: list[Message], **_: Any) -> ModelResponse:
        if messages[-1].content == "second":  # the user deletes the session while the model is answering
            assert db.delete_session("chat")
            assert db.get_session("chat") is None
        return ModelResponse(role="assistant", content="ok")


agent = Agent(model=Fake(), db=db, session_id="chat", add_history_to_context=True)
agent.run("first", session_state={"address": "1 Main Street"})
agent.run("second")

if not (session := db.get_session("chat")):
    sys.exit("the session stayed deleted")
said, state = [message.content for message in session.get_messages()], session.session_data["session_state"]
print(f"DEFECT: the deleted session is back, with the messages {said} and the state {state}")
