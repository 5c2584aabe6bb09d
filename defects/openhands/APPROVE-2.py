"""A call that is approved after the conversation was opened again is missing from what the model is sent.

Opening drops the call from the view, since it has no result yet. The result is then added to that view.
"""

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


first = sdk.Conversation(agent(CALL), workspace=".", persistence_dir="store", visualizer=None)
first.set_confirmation_policy(AlwaysConfirm())
first.send_message("Deploy.")
first.run()
first.close()

again = sdk.Conversation(
    agent(REPLY), workspace=".", persistence_dir="store", conversation_id=first.id, visualizer=None
)
again.run()
sent = sdk.LLMConvertibleEvent.events_to_messages(again.state.view.events)
if not ran or any(each.tool_calls for each in sent) or "tool" not in [each.role for each in sent]:
    sys.exit(f"the model is sent {[each.role for each in sent]}")
print(f"DEFECT: the model is sent a tool's result without its call: {[each.role for each in sent]}")
