"""A run that ends while another run of the session waits for its summary is lost to the model.

Both get the same `run_index`, so if they start within one second their ids order them. The other run can then sort
before the first message that the compaction keeps, without being in the summary.
"""

import sys
import time
from typing import Any

from agno.agent import Agent
from agno.compaction import Compaction
from agno.db.sqlite import SqliteDb
from agno.exceptions import ContextWindowExceededError
from agno.models.message import Message
from agno.models.openai import OpenAIChat
from agno.models.response import ModelResponse
from agno.run.base import RunStatus

requests: list[str] = []
summarized: list[str] = []


class Fake(OpenAIChat):
    def invoke(self, messages: list[Message], **_: Any) -> ModelResponse:
        if messages[-1].content == "overflows" and not summarized:
            raise ContextWindowExceededError("maximum context length exceeded")
        requests.append(str([message.content for message in messages]))
        return ModelResponse(role="assistant", content="ok " * 500)


class Summarizer(OpenAIChat):
    def invoke(self, messages: list[Message], **_: Any) -> ModelResponse:
        summarized.append(str([message.content for message in messages]))
        assert agent().run("MEANWHILE", run_id="a").status == RunStatus.completed
        return ModelResponse(role="assistant", content="a summary")


def agent() -> Agent:
    compaction = Compaction(model=Summarizer(), on_context_overflow=True, compact_at_tokens=10**9, uncompacted_runs=1)
    db = SqliteDb(db_file="sessions.db")
    return Agent(id="agent", model=Fake(), db=db, session_id="chat", add_history_to_context=True, compaction=compaction)


for text in ("one", "two", "three", "four", "five"):
    agent().run(text)
time.sleep(1 - time.time() % 1)  # to the start of a second
assert agent().run("overflows", run_id="b").status == RunStatus.completed
assert agent().run("next").status == RunStatus.completed

stored = [message.content for message in agent().get_session().get_messages() if message.role == "user"]
if "MEANWHILE" not in stored or "MEANWHILE" in requests[-1] + "".join(summarized):
    sys.exit(f"the model still knows of every turn in {stored}")
print(f"DEFECT: the session has {stored}, but MEANWHILE is in neither the summary's input nor the next request")
