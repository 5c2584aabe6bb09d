"""Of two processes that first use a new database together, one can fail to create a table that the other just made.

It only logs "table already exists", and returns as completed a run that it has not stored.
"""

import sqlite3
import subprocess
import sys
from typing import Any

from agno.agent import Agent
from agno.db.sqlite import SqliteDb
from agno.models.openai import OpenAIChat
from agno.models.response import ModelResponse
from agno.run.base import RunStatus
from sqlalchemy import event


class Fake(OpenAIChat):
    def invoke(self, *_: Any, **__: Any) -> ModelResponse:
        return ModelResponse(role="assistant", content="ok")


db = SqliteDb(db_file="sessions.db")
if sys.argv[1:] == ["other"]:
    Agent(model=Fake(), db=db, session_id="other").run("hello")
    sys.exit()


@event.listens_for(db.db_engine, "before_cursor_execute")
def let_the_other_go_first(_connection: object, _cursor: object, statement: str, *_: object) -> None:
    """Fixes the timing: the other process runs between the check for the table and its creation."""
    if "CREATE TABLE agno_runs" in statement:
        subprocess.run([sys.executable, __file__, "other"], check=True)


run = Agent(model=Fake(), db=db, session_id="mine").run("hello")

stored = [name for (name,) in sqlite3.connect("sessions.db").execute("SELECT session_id FROM agno_runs")]
if run.status != RunStatus.completed or stored != ["other"]:
    sys.exit(f"the run is {run.status.value}, and runs are stored for {stored}")
print(f"DEFECT: the run of the session 'mine' is {run.status.value}, but runs are stored only for {stored}")
