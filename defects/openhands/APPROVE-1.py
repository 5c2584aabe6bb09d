"""A fork does not take over the confirmation policy, so it runs tools that its source would have asked about."""

import sys

from openhands import sdk
from openhands.sdk.security.confirmation_policy import AlwaysConfirm

agent = sdk.Agent(llm=sdk.LLM(model="openai/gpt-4.1", api_key="dummy"), tools=[])
source = sdk.Conversation(agent, workspace=".", persistence_dir="store", visualizer=None)
source.set_confirmation_policy(AlwaysConfirm())
policies = [each.state.confirmation_policy.kind for each in (source, source.fork())]
if policies != ["AlwaysConfirm", "NeverConfirm"]:
    sys.exit(f"the source and its fork have {policies}")
print("DEFECT: the fork of a conversation with AlwaysConfirm has NeverConfirm")
