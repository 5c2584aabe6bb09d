"""LangGraph: the graph that `create_agent` builds, with summarization, on the SQLite checkpointer."""

import operator
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any
from urllib.request import urlopen
from uuid import uuid4

from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, SummarizationMiddleware
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from sessionspec_adapter import NotFound, Refused

Json = dict[str, Any]
NEARLY_FULL = 3_600_000  # tokens, of the target file's model.context
MOST_MESSAGES = 60
INSTRUCTIONS = "Answer in plain English."
ROLES = {"human": "user", "ai": "assistant"}


class State(AgentState):  # type: ignore[misc]  # the library is not installed beside the type checker
    values: Annotated[Json, operator.or_]


def fetch(url: str) -> str:
    """Fetches a URL."""
    return str(urlopen(url).read())


def guarded_fetch(url: str) -> str:
    """Fetches a URL, once the user agrees."""
    return fetch(url)


def thread(id: str) -> Json:
    return {"configurable": {"thread_id": id}}


def message(said: Any) -> Json:
    role = "tool" if getattr(said, "tool_calls", None) else ROLES.get(said.type, said.type)
    return {"role": role, "text": said.text, "internal": said.additional_kwargs.get("lc_source") == "summarization"}


class Adapter:
    name, version = "langgraph", version("langgraph")
    capabilities = ["open", "history", "list", "get", "delete", "scribble", "durable", "shared", "ids", "model"]
    capabilities += ["tools", "approve", "rewind", "set_state", "get_state", "attachments"]
    traits = {
        **{"listed": "first_turn", "existence": "implicit", "instructions": INSTRUCTIONS},
        **{"compaction": "in_place", "history": "context", "triggers": ["usage", "messages"]},
        "threshold": MOST_MESSAGES,
        # Its docs on "double texting" say that only the hosted server keeps two runs of a thread apart.
        "left_to_application": ["writers", "session_ids"],
        "tool": {"name": "fetch", "arguments": {"url": "${url}"}},
        "guarded_tool": {"name": "guarded_fetch", "arguments": {"url": "${url}"}},
    }

    def __init__(self, store: Path, model: str, options: Json) -> None:
        self.saver = self.checkpointer(store, options)
        scripted, summary = (
            ChatOpenAI(model=name, base_url=model, api_key="dummy") for name in ("scripted", "summary")
        )
        when = [("tokens", NEARLY_FULL), ("messages", MOST_MESSAGES)]
        middleware = [
            SummarizationMiddleware(summary, trigger=when, keep=("messages", 2), trim_tokens_to_summarize=None),
            HumanInTheLoopMiddleware({"guarded_fetch": True}),
        ]
        self.graph = create_agent(
            scripted,
            [fetch, guarded_fetch],
            system_prompt=INSTRUCTIONS,
            middleware=middleware,
            state_schema=State,
            checkpointer=self.saver,
        )

    def checkpointer(self, store: Path, options: Json) -> Any:
        return SqliteSaver(sqlite3.connect(store / "checkpoints.db", check_same_thread=False))

    def run(self, handle: Json, input: Any) -> Json:
        state = self.graph.invoke(input, handle)
        return {"waiting": True} if state.get("__interrupt__") else {"reply": state["messages"][-1].text}

    def checkpoints(self, config: Json | None) -> Iterator[Any]:
        """From the latest back to the first, without those of abandoned branches."""
        while config:
            yield (state := self.graph.get_state(config))
            config = state.parent_config

    def open(self, id: str | None = None) -> Json:
        """A thread is only a name, which the caller chooses."""
        id = id or uuid4().hex
        return {"handle": thread(id), "id": id}

    create = open

    def turn(self, handle: Json, text: str, attachments: Sequence[Json] = ()) -> Json:
        images = [{"type": "image", "base64": it["data"], "mime_type": it["type"]} for it in attachments]
        content = [{"type": "text", "text": text}, *images] if images else text
        return self.run(handle, {"messages": [{"role": "user", "content": content}]})

    def approve(self, handle: Json, granted: bool) -> Json:
        return self.run(handle, Command(resume={"decisions": [{"type": "approve" if granted else "reject"}]}))

    def rewind(self, handle: Json, before: str) -> None:
        """Time travel: an update of the checkpoint before that turn makes a branch, which is then the latest."""
        is_that_turn = False
        for state in self.checkpoints(handle):
            if is_that_turn and state.metadata["source"] == "input" and state.parent_config:
                self.graph.update_state(state.parent_config, {"messages": []})
                return
            is_that_turn |= any(said.text == before for said in state.values.get("messages", [])[-1:])
        raise Refused("there is no checkpoint before that turn")

    def set_state(self, handle: Json, values: Json) -> None:
        self.graph.update_state(handle, {"values": values})

    def get_state(self, handle: Json) -> Json:
        return {"values": self.graph.get_state(handle).values.get("values", {})}

    def history(self, handle: Json) -> Json:
        return {"messages": [message(said) for said in self.graph.get_state(handle).values.get("messages", [])]}

    def get(self, id: str) -> Json:
        state = self.graph.get_state(thread(id))
        if state.created_at is None:
            raise NotFound(id)
        updated = datetime.fromisoformat(state.created_at).timestamp()
        return {"id": state.config["configurable"]["thread_id"], "updated": updated}

    def list(self) -> Json:
        """The checkpointer lists checkpoints, and each thread's first has the step -1."""
        first = self.saver.list(None, filter={"step": -1})
        return {"sessions": [{"id": each.config["configurable"]["thread_id"]} for each in first]}

    def delete(self, id: str) -> None:
        self.saver.delete_thread(id)

    def scribble(self, handle: Json) -> object:
        return self.graph.get_state(handle).values
