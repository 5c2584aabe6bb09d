"""Strands Agents, with a `SnapshotSessionManager` on local files."""

import json
from functools import cached_property
from itertools import pairwise
from typing import Any

from common import CommonAdapter, Handle, Json, message
from strands import Snapshot
from strands.context_manager import ContextManager, Offload
from strands.models.openai import OpenAIModel
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.types.session import decode_bytes_values, encode_bytes_values

from sessionspec_adapter import Refused

CONTEXT = 4_000_000  # tokens, as model.context in the target file


class Adapter(CommonAdapter):
    capabilities = [*CommonAdapter.capabilities, "info", "export", "import", "rewind", "scribble"]
    traits = CommonAdapter.traits | {"triggers": ["overflow", "usage"], "formats": ["json"], "text_formats": ["json"]}

    @cached_property
    def storage(self) -> Any:
        return LocalFileStorage(str(self.store))

    def new_manager(self, id: str) -> Any:
        return SnapshotSessionManager(id, storage=self.storage)

    def settings(self) -> Json:
        summarize = Offload.summarize("*", {"model": OpenAIModel(self.client, model_id="summary")})
        return {
            "model": OpenAIModel(self.client, model_id="scripted", context_window_limit=CONTEXT),
            "context_manager": ContextManager(
                strategies=[summarize.when(context_utilization="85%", preserve_recent=2)]
            ),
        }

    async def save(self, handle: Handle) -> None:
        await handle.manager.save_snapshot(handle.agent, is_latest=True)

    async def rewind(self, handle: Handle, before: str) -> None:
        """By cutting `messages`, which is meant to be edited."""
        said = [message(each) for each in handle.agent.messages]
        places = [at for at, each in enumerate(said) if each == {"role": "user", "text": before}]
        if not places:
            raise Refused("that prompt is not among the messages since the last summary")
        del handle.agent.messages[places[-1] :]
        await self.save(handle)

    def info(self, handle: Handle) -> Json:
        return {"id": handle.agent.session_id}

    def export(self, format: str, handle: Handle | None = None, id: str = "") -> Json:
        agent = handle.agent if handle else self.agent(self.manager(id))
        return {"data": json.dumps(encode_bytes_values(agent.take_snapshot(preset="session").to_dict()))}

    async def import_(self, data: str) -> Json:
        """A snapshot has no id. The application says which session it is loaded into."""
        new = self.open()
        new["handle"].agent.load_snapshot(Snapshot.from_dict(decode_bytes_values(json.loads(data))))
        await self.save(new["handle"])
        return {"id": new["id"]}

    async def delete(self, id: str) -> None:
        await self.manager(id).delete_session()

    async def files(self, id: str) -> Json:
        return {"paths": [str(self.store / key) for key in await self.storage.list(f"session/{id}/")]}

    def scribble(self, handle: Handle) -> object:
        """`messages` is the agent's own state, and meant to be edited."""
        return handle.agent.take_snapshot(preset="session")


class TimeTravel(Adapter):
    """Keeps a snapshot of every turn, to go back to."""

    def new_manager(self, id: str) -> Any:
        return SnapshotSessionManager(id, storage=self.storage, snapshot_trigger=lambda *_, **__: True)

    async def rewind(self, handle: Handle, before: str) -> None:
        """To the snapshot that ends with the message before that prompt."""
        agent, manager, earlier = handle.agent, self.manager(handle.agent.session_id), self.agent(None)
        ends = [last for last, said in pairwise(agent.messages) if message(said) == {"role": "user", "text": before}]
        for id in reversed(await manager.list_snapshot_ids(agent) if ends else []):
            await manager.restore_snapshot(earlier, snapshot_id=id)
            if earlier.messages[-1:] == ends[-1:]:
                await manager.restore_snapshot(agent, snapshot_id=id)
                await self.save(handle)
                return
        raise Refused("no snapshot ends before that prompt")
