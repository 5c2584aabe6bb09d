"""Strands Agents: one `Agent` per handle, with a `SnapshotSessionManager` on local files."""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.request import urlopen
from uuid import uuid4

import openai.resources.chat  # else the first turn of every process imports it
from strands import Agent, Snapshot, tool
from strands.context_manager import ContextManager, Offload
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.types.exceptions import ConcurrencyException

from sessionspec_adapter import Refused

Json = dict[str, Any]
CONTEXT = 4_000_000  # tokens, as model.context in the target file


def fetch(url: str) -> str:
    """Fetches a URL."""
    return str(urlopen(url).read())


def message(said: Json) -> Json:
    blocks = said["content"]
    role = "tool" if any("toolUse" in block or "toolResult" in block for block in blocks) else said["role"]
    return {"role": role, "text": "\n".join(block["text"] for block in blocks if "text" in block)}


class Adapter:
    name, version = "strands", version("strands-agents")
    capabilities = ["open", "history", "info", "export", "import", "delete", "files", "scribble"]
    capabilities += ["durable", "shared", "ids", "model", "tools"]
    traits = {
        **{"existence": "implicit", "formats": ["json"], "text_formats": ["json"]},
        **{"compaction": "in_place", "history": "context", "triggers": ["overflow", "usage"]},
        "tool": {"name": "fetch", "arguments": {"url": "${url}"}},
    }
    refused = (ConcurrencyException,)

    def __init__(self, store: Path, model: str) -> None:
        self.store, self.client = store, openai.AsyncOpenAI(base_url=model, api_key="dummy")
        self.storage = LocalFileStorage(str(store))

    def manager(self, id: str | None) -> SnapshotSessionManager:
        try:
            return SnapshotSessionManager(id or uuid4().hex, storage=self.storage)
        except ValueError as error:  # an id that cannot name a folder
            raise Refused(error) from error

    def agent(self, manager: SnapshotSessionManager) -> Agent:
        summarize = Offload.summarize("*", {"model": OpenAIModel(self.client, model_id="summary")})
        return Agent(
            OpenAIModel(self.client, model_id="scripted", context_window_limit=CONTEXT),
            tools=[tool(fetch)],
            session_manager=manager,
            context_manager=ContextManager(strategies=[summarize.when(context_utilization="85%", preserve_recent=2)]),
            callback_handler=None,
        )

    def open(self, id: str | None = None) -> Json:
        agent = self.agent(self.manager(id))
        return {"handle": agent, "id": agent.session_id}

    create = open

    async def turn(self, handle: Agent, text: str) -> Json:
        return {"reply": str(await handle.invoke_async(text))}

    def history(self, handle: Agent) -> Json:
        return {"messages": [message(said) for said in handle.messages]}

    def info(self, handle: Agent) -> Json:
        return {"id": handle.session_id}

    def export(self, format: str, handle: Agent | None = None, id: str = "") -> Json:
        agent = handle or self.agent(self.manager(id))
        return {"data": json.dumps(agent.take_snapshot(preset="session").to_dict())}

    async def import_(self, data: str) -> Json:
        manager = self.manager(None)
        agent = self.agent(manager)
        agent.load_snapshot(Snapshot.from_dict(json.loads(data)))
        await manager.save_snapshot(agent, is_latest=True)
        return {"id": agent.session_id}

    async def delete(self, id: str) -> None:
        await self.manager(id).delete_session()

    async def files(self, id: str) -> Json:
        return {"paths": [str(self.store / key) for key in await self.storage.list(f"session/{id}/")]}

    def scribble(self, handle: Agent) -> object:
        return handle.take_snapshot(preset="session")  # `messages` is the agent's own state, and meant to be edited
