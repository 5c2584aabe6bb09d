"""A run that is not streamed ignores `cancel_run()` until its whole tool loop is over.

After the cancel it starts new model requests and new tool calls, for as long as the model asks for them.
"""

import sys
from typing import Any

from agno.agent import Agent
from agno.models.openai import OpenAIChat
from agno.models.response import ModelResponse

steps: list[str] = []


def work() -> str:
    """Does a piece of work."""
    steps.append("tool")
    if "cancel" not in steps:  # the user cancels during the first call
        assert Agent.cancel_run("run")
        steps.append("cancel")
    return "done"


class Fake(OpenAIChat):
    def invoke(self, *_: Any, **__: Any) -> ModelResponse:
        steps.append("model")
        if steps.count("model") > 3:
            return ModelResponse(role="assistant", content="ok")
        call = {"id": f"call_{len(steps)}", "type": "function", "function": {"name": "work", "arguments": "{}"}}
        return ModelResponse(role="assistant", tool_calls=[call])


run = Agent(model=Fake(), tools=[work]).run("go", run_id="run")

if not (later := steps[steps.index("cancel") + 1 :]):
    sys.exit("the run stopped at the cancel")
print(f"DEFECT: after the cancel the run started {later}, and only then ended as {run.status.value}")
