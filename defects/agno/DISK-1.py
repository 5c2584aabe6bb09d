"""When the database refuses a run's writes, `Agent.run()` only logs that and returns the run as completed.

The caller cannot tell that the turn is missing from the session.
"""

import sys
from typing import Any

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat
from agno.models.response import ModelResponse
from agno.run.base import RunStatus


class Fake(OpenAIChat):
    def invoke(self, *_: Any, **__: Any) -> ModelResponse:
        return ModelResponse(role="assistant", content="ok")


db = SqliteDb(db_file="sessions.db")
Agent(model=Fake(), db=db, session_id="chat").run("first")

read_only = SqliteDb(db_url="sqlite:///file:sessions.db?mode=ro&uri=true")
run = Agent(model=Fake(), db=read_only, session_id="chat").run("second")

stored = [message.content for message in db.get_session("chat").get_messages()]
if run.status != RunStatus.completed or "second" in stored:
    sys.exit(f"the run is {run.status.value}, and the session has {stored}")
print(f"DEFECT: on a read-only database the run 'second' is {run.status.value}, and the session has only {stored}")
