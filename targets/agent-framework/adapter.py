"""Microsoft Agent Framework: each run gets its session from a `FileSessionStore`, and puts it back."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from inspect import signature
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import agent_framework as af
import openai
from agent_framework.openai import OpenAIChatClient

from sessionspec_adapter import NotFound, Refused

Json = dict[str, Any]
MOST_MESSAGES, KEPT_MESSAGES = 60, 2
INSTRUCTIONS = "Answer in plain English."
HAS_A_STORE = hasattr(af, "FileSessionStore")
OF_THE_STORE = ["open", "get", "delete", "files", "durable", "shared"] * HAS_A_STORE
TOOLS = {
    "tool": {"name": "fetch", "arguments": {"url": "${url}"}},
    "guarded_tool": {"name": "guarded_fetch", "arguments": {"url": "${url}"}},
}


def fetch(url: str) -> str:
    """Fetches a URL."""
    return str(urlopen(url).read())


def message(said: Any) -> Json:
    role = "tool" if any(content.type.startswith("function_") for content in said.contents) else said.role
    is_summary = af.SUMMARY_OF_MESSAGE_IDS_KEY in said.additional_properties.get(af.GROUP_ANNOTATION_KEY, {})
    return {"role": role, "text": said.text, "internal": is_summary}


class LiveSessions(dict[str, Any]):
    """For a release with no store. A session is then an object that its caller holds, and nothing can be opened."""

    async def get(self, id: str) -> Any:  # type: ignore[override]
        return super().get(id)

    async def set(self, id: str, session: Any) -> None:
        self[id] = session

    def validate_session_id(self, id: str) -> None:
        pass


class Adapter:
    """A handle is the session's id. The history is in its state, where a `CompactionProvider` summarizes it."""

    name, version = "agent-framework", version("agent-framework-core")
    capabilities = [
        "history",
        "compact",
        "export",
        "model",
        "tools",
        "attachments",
        "approve",
        "set_state",
        "get_state",
    ]
    capabilities += OF_THE_STORE + ["import", "ids", "scribble"] * HAS_A_STORE
    traits = {
        **{"listed": "first_turn", "existence": "implicit", "formats": ["json"], "text_formats": ["json"]},
        **{"compaction": "in_place", "history": "context", "triggers": ["messages"], "threshold": MOST_MESSAGES},
        **{"instructions": INSTRUCTIONS, **TOOLS},
        # The application gets and sets the session, under a key of its own.
        "left_to_application": ["writers", "import_ids", "approvals"],
    }

    def __init__(self, store: Path, model: str) -> None:
        self.store, self.client = store, openai.AsyncOpenAI(base_url=model, api_key="dummy")
        self.sessions: Any = af.FileSessionStore(store) if HAS_A_STORE else LiveSessions()
        self.provider = af.InMemoryHistoryProvider(skip_excluded=True)
        self.questions: dict[str, Any] = {}
        """By session, the request for approval that waits. Only the result of its run has it."""
        self.agent = af.Agent(
            client=OpenAIChatClient(model="scripted", async_client=self.client),
            instructions=INSTRUCTIONS,
            tools=[af.tool(fetch), af.tool(fetch, name="guarded_fetch", approval_mode="always_require")],
            **self.history_settings(),
        )

    def history_settings(self) -> Json:
        compaction = af.CompactionProvider(after_strategy=self.summarizer(MOST_MESSAGES - KEPT_MESSAGES))
        return {"context_providers": [self.provider, compaction], "default_options": {"store": False}}

    def summarizer(self, threshold: int) -> Any:
        client = OpenAIChatClient(model="summary", async_client=self.client)
        unlimited = dict.fromkeys({"max_summary_input_tokens"} & set(signature(af.SummarizationStrategy).parameters))
        return af.SummarizationStrategy(client=client, target_count=KEPT_MESSAGES, threshold=threshold, **unlimited)

    async def load(self, id: str) -> Any:
        return await self.sessions.get(id) or self.agent.create_session(session_id=id)

    async def messages(self, id: str) -> Any:
        session = await self.load(id)
        return await self.provider.get_messages(id, state=session.state.get(self.provider.source_id))

    async def run(self, id: str, contents: list[Any]) -> Json:
        session = await self.load(id)
        stream = self.agent.run(af.Message("user", contents), session=session, stream=True)
        response = await stream.get_final_response()
        await self.sessions.set(id, session)
        if response.user_input_requests:
            self.questions[id] = response.user_input_requests[0]
            return {"waiting": True}
        return {"reply": response.text}

    async def turn(self, handle: str, text: str, attachments: Sequence[Json] = ()) -> Json:
        images = [af.Content.from_uri(f"data:{it['type']};base64,{it['data']}") for it in attachments]
        return await self.run(handle, [text, *images])

    async def approve(self, handle: str, granted: bool) -> Json:
        return await self.run(handle, [self.questions[handle].to_function_approval_response(granted)])

    async def set_state(self, handle: str, values: Json) -> None:
        session = await self.load(handle)
        session.state.setdefault("values", {}).update(values)
        await self.sessions.set(handle, session)

    async def get_state(self, handle: str) -> Json:
        return {"values": (await self.load(handle)).state.get("values", {})}

    async def delete(self, id: str) -> None:
        await self.sessions.delete(id)

    def files(self, id: str) -> Json:
        return {"paths": [str(path) for path in self.store.glob(f"{id}.json")]}

    async def create(self, id: str | None = None) -> Json:
        id = self.agent.create_session(session_id=id).session_id
        try:
            self.sessions.validate_session_id(id)
        except ValueError as error:
            raise Refused(error) from error
        return {"handle": id, "id": id}

    async def open(self, id: str) -> Json:
        return {"handle": id, "id": (await self.load(id)).session_id}

    async def get(self, id: str) -> Json:
        if session := await self.sessions.get(id):
            return {"id": session.session_id}
        raise NotFound(id)

    async def history(self, handle: str) -> Json:
        return {"messages": [message(said) for said in await self.messages(handle)]}

    async def compact(self, handle: str) -> None:
        session = await self.load(handle)
        messages = session.state.get(self.provider.source_id, {}).get("messages", [])
        await af.apply_compaction(messages, strategy=self.summarizer(0))
        await self.sessions.set(handle, session)

    async def export(self, format: str, handle: str = "", id: str = "") -> Json:
        return {"data": json.dumps((await self.load(handle or id)).to_dict())}

    async def import_(self, data: str) -> Json:
        session = af.AgentSession.from_dict(json.loads(data))
        await self.sessions.set(session.session_id, session)
        return {"id": session.session_id}

    async def scribble(self, handle: str) -> object:
        return await self.messages(handle)


class ConversationsAdapter(Adapter):
    """The provider keeps the history. The framework continues a conversation, but neither makes nor reads one."""

    name = "agent-framework-conversations"
    capabilities = ["approve", "set_state", "get_state", "model", "backend", "tools", "attachments", *OF_THE_STORE]
    traits = {"binding": "eager", "existence": "explicit", "instructions": INSTRUCTIONS, **TOOLS}
    traits["left_to_application"] = ["writers", "approvals"]

    def history_settings(self) -> Json:
        return {"default_options": {"store": True}}

    async def load(self, id: str) -> Any:
        if session := await self.sessions.get(id):
            return session
        raise NotFound(id)

    async def create(self, id: str | None = None) -> Json:
        session = self.agent.get_session((await self.client.conversations.create()).id)
        await self.sessions.set(session.session_id, session)
        return {"handle": session.session_id, "id": session.session_id}

    async def get(self, id: str) -> Json:
        session = await self.load(id)
        return {"id": session.session_id, "backend": session.service_session_id}
