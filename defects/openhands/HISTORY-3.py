"""The condenser's model is shown only the first 500 characters of each message that its summary replaces."""

import sys
from typing import Any

from openhands import sdk
from openhands.sdk.testing import TestLLM

REPLY = sdk.Message(role="assistant", content=[sdk.TextContent(text="Noted.")])
asked: list[Any] = []


class Summarizer(TestLLM):
    def completion(self, messages: Any, *others: Any, **more: Any) -> Any:
        asked.append(messages)
        return super().completion(messages, *others, **more)


condenser = sdk.LLMSummarizingCondenser(llm=Summarizer.from_messages([REPLY], usage_id="condenser"), keep_first=1)
agent = sdk.Agent(llm=TestLLM.from_messages([REPLY] * 6), tools=[], condenser=condenser)
conversation = sdk.Conversation(agent, workspace=".", visualizer=None)
for prompt in (f"OPENING {'and so on ' * 60} FAREWELL", *"abcde"):
    conversation.send_message(prompt)
    conversation.run()
conversation.condense()

if "OPENING" not in str(asked) or "FAREWELL" in str([asked, conversation.state.view.events]):
    sys.exit(f"the summary was made from {asked[0][-1]}")
print("DEFECT: the end of a prompt of 600 characters left the context, and no summary was made of it")
