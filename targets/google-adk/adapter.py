"""Google's Agent Development Kit: a `Runner` with one agent, over the database or the in-memory session service."""

from pathlib import Path
from typing import Any

import app_under_test
from google.adk import Runner, __version__
from google.adk.errors.already_exists_error import AlreadyExistsError
from google.adk.errors.session_not_found_error import SessionNotFoundError
from google.adk.events import Event, EventActions
from google.adk.sessions import DatabaseSessionService, InMemorySessionService, Session
from google.genai.types import Content, Part

from sessionspec_adapter import NotFound

Json = dict[str, Any]
OWNER = {"app_name": "app", "user_id": "user"}


def describe(session: Session) -> Json:
    metadata = {name: session.state.get(name) for name in ("title", "actor")}
    return {"id": session.id, "updated": session.last_update_time, **metadata}


def message(event: Event) -> Json:
    summary = event.actions.compaction
    content = summary.compacted_content if summary else event.content
    role = {"model": "assistant"}.get(content.role, content.role)
    tool = event.get_function_calls() or event.get_function_responses()
    text = "".join(part.text or "" for part in content.parts or ())
    return {"role": "tool" if tool else role, "text": text, "internal": bool(summary)}


class Adapter:
    version = __version__
    capabilities = ["open", "history", "list", "get", "rename", "export", "import", "delete", "scribble"]
    capabilities += ["ids", "metadata", "model", "tools"]
    traits = {
        **{"listed": "create", "existence": "explicit", "formats": ["json"], "text_formats": ["json"]},
        **{"compaction": "in_place", "history": "full", "triggers": ["usage"]},
        "tool": {"name": "fetch", "arguments": {"url": "${url}"}},
    }
    not_found, refused = (SessionNotFoundError,), (AlreadyExistsError,)

    def __init__(self, service: Any) -> None:
        self.service = service
        self.runner = Runner(app=app_under_test.build(OWNER["app_name"]), session_service=service)

    async def load(self, id: str) -> Session:
        if session := await self.service.get_session(**OWNER, session_id=id):
            return session
        raise NotFound(id)

    async def create(self, id: str | None = None, **metadata: str) -> Json:
        session = await self.service.create_session(**OWNER, session_id=id, state=metadata)
        return {"handle": session, "id": session.id}

    async def open(self, id: str) -> Json:
        session = await self.load(id)
        return {"handle": session, "id": session.id}

    async def turn(self, handle: Session, text: str) -> Json:
        said = Content(role="user", parts=[Part(text=text)])
        run = self.runner.run_async(user_id=handle.user_id, session_id=handle.id, new_message=said)
        events = [event async for event in run]
        return {"reply": message(events[-1])["text"]}

    async def history(self, handle: Session) -> Json:
        events = (await self.load(handle.id)).events
        return {"messages": [message(event) for event in events if event.content or event.actions.compaction]}

    async def list(self) -> Json:
        return {"sessions": [describe(session) for session in (await self.service.list_sessions(**OWNER)).sessions]}

    async def get(self, id: str) -> Json:
        return describe(await self.load(id))

    async def rename(self, handle: Session, title: str) -> None:
        change = Event(author="user", invocation_id=Event.new_id(), actions=EventActions(state_delta={"title": title}))
        await self.service.append_event(await self.load(handle.id), change)

    async def export(self, format: str, handle: Session | None = None, id: str = "") -> Json:
        """What `adk run --save_session` writes."""
        session = await self.load(handle.id if handle else id)
        return {"data": session.model_dump_json(exclude_none=True, by_alias=True)}

    async def import_(self, data: str) -> Json:
        """What `adk run --resume` does with that file."""
        saved = Session.model_validate_json(data)
        session = await self.service.create_session(**OWNER, state=saved.state)
        for event in saved.events:
            await self.service.append_event(session, event)
        return {"id": session.id}

    async def delete(self, id: str) -> None:
        await self.service.delete_session(**OWNER, session_id=id)

    async def scribble(self, handle: Session) -> object:
        return await self.load(handle.id), await self.service.list_sessions(**OWNER)


class MemoryAdapter(Adapter):
    name = "google-adk-memory"

    def __init__(self) -> None:
        super().__init__(InMemorySessionService())


class DatabaseAdapter(Adapter):
    name = "google-adk"
    capabilities = [*Adapter.capabilities, "durable", "shared"]

    def __init__(self, store: Path) -> None:
        super().__init__(DatabaseSessionService(f"sqlite+aiosqlite:///{store}/sessions.db"))

    async def close(self) -> None:
        await self.service.close()
