"""`condense()` takes a step of the agent, which begins by running any call that waits for confirmation."""

import sys
from typing import Any

from openhands import sdk
from openhands.sdk.llm import MessageToolCall
from openhands.sdk.security.confirmation_policy import AlwaysConfirm
from openhands.sdk.testing import TestLLM
from openhands.sdk.tool import ToolExecutor, register_tool

ran: list[Any] = []


class DeployAction(sdk.Action):
    pass


class Deployed(sdk.Observation):
    pass


class Deployer(ToolExecutor):
    def __call__(self, action: Any, conversation: Any = None) -> Any:
        ran.append(action)
        return Deployed.from_text("deployed")


class DeployTool(sdk.ToolDefinition):
    @classmethod
    def create(cls, conv_state: Any = None) -> list[Any]:
        return [cls(description="Deploys.", action_type=DeployAction, observation_type=Deployed, executor=Deployer())]


register_tool("deploy", DeployTool)
call = MessageToolCall(id="call-1", name="deploy", arguments="{}", origin="completion")
CALL = sdk.Message(role="assistant", content=[], tool_calls=[call])
REPLY = sdk.Message(role="assistant", content=[sdk.TextContent(text="Done.")])


def agent(*answers: Any, **more: Any) -> Any:
    return sdk.Agent(llm=TestLLM.from_messages(list(answers)), tools=[sdk.Tool(name="deploy")], **more)


condenser = sdk.LLMSummarizingCondenser(llm=TestLLM.from_messages([REPLY], usage_id="condenser"))
first = sdk.Conversation(agent(CALL, condenser=condenser), workspace=".", persistence_dir="store", visualizer=None)
first.set_confirmation_policy(AlwaysConfirm())
first.send_message("Deploy.")
first.run()
was_waiting = not ran
first.condense()
if not (was_waiting and ran):
    sys.exit(f"the tool ran {len(ran)} times")
print("DEFECT: condense() ran a call that was waiting for confirmation")
