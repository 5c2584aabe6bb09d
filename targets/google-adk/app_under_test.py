"""An ADK app as a user would write it: one agent with one tool, which compacts when its context is nearly full."""

import asyncio
from importlib import import_module
from urllib.request import urlopen

from google.adk import Agent
from google.adk.apps.app import App, EventsCompactionConfig
from google.adk.apps.llm_event_summarizer import LlmEventSummarizer
from google.adk.labs.openai import OpenAILlm

NEARLY_FULL = 3_600_000  # tokens, of the target file's model.context

# The first turn would import these, which takes a second in every process.
for module in ("flows.llm_flows.auto_flow", "auth.auth_preprocessor", "tools.agent_tool", "tools.google_search_tool"):
    import_module(f"google.adk.{module}")
import_module("openai.resources.chat")


async def fetch(url: str) -> str:
    """Fetches a URL."""
    return await asyncio.to_thread(lambda: str(urlopen(url).read()))


def build(name: str) -> App:
    agent = Agent(name="agent", model=OpenAILlm(model="scripted"), tools=[fetch])
    summarizer = LlmEventSummarizer(OpenAILlm(model="summary"))
    compaction = EventsCompactionConfig(summarizer=summarizer, token_threshold=NEARLY_FULL, event_retention_size=2)
    return App(name=name, root_agent=agent, events_compaction_config=compaction)
