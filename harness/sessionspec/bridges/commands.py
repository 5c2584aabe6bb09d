"""An adapter made of the commands in a target file."""

import functools
import json
from pathlib import Path
from typing import Any

from sessionspec.bridges import invocation
from sessionspec.bridges.preloaded import Preloaded
from sessionspec.bridges.results import Json, ProgramError, result_of
from sessionspec.bridges.sessions import Handle, Scopes
from sessionspec.bridges.settings import Commands
from sessionspec.process.child import end
from sessionspec_adapter import NotFound, Refused

_OPENS = ("create", "open", "fork", "branch")
_MAY_MOVE = ("turn", "compact", "reset", "background", "approve", "rewind")

Commands.model_rebuild()  # once, before the worker forks


class CommandBridge:
    def __init__(self, workspace: Path, options: Json) -> None:
        self._commands = Commands.model_validate(options["commands"] or {})
        self._start = Preloaded(self._commands.preload, workspace) if self._commands.preload else invocation.execute
        self._scopes = Scopes(workspace)
        self.name: str = options["name"] or "commands"
        self.version: str = options["version"] or "unknown"
        self.capabilities = {*options["capabilities"], *self._commands.operations}
        self.traits = options["traits"]
        for name in self._commands.operations:
            setattr(self, "import_" if name == "import" else name, functools.partial(self._perform, name))

    async def close(self) -> None:
        end(invocation.descendants())

    async def create(
        self, id: str | None = None, key: str | None = None, scope: str | None = None, owner: str | None = None
    ) -> Json:
        """With no command for it, the first turn makes the session."""
        return {"handle": Handle(id or None, self._scopes.folder(scope), key, owner), "id": None}

    async def _perform(self, name: str, /, handle: Handle | None = None, **params: Any) -> Json:
        if handle:
            cwd = handle.cwd
        elif name == "create" or "scope" in params:
            cwd = self._scopes.folder(params.get("scope"))
        else:
            cwd = self._scopes.folder_of(params.get("id"))
        result = await self._run(name, _values(handle, params), cwd)
        if name in (*_OPENS, *_MAY_MOVE, "import", "spawn"):
            self._scopes.note(result["id"], cwd)
        if name in _OPENS:
            id, owner = result["id"] or params.get("id") or None, handle.owner if handle else params.get("owner")
            return {**result, "handle": Handle(id, cwd, params.get("key"), owner)}
        if handle and name in _MAY_MOVE:
            handle.id = result["id"] or handle.id
        return result

    async def _run(self, name: str, values: invocation.Values, cwd: Path) -> Json:
        common, command = self._commands, self._commands.operations[name]
        finished = await invocation.run(self._start, [*common.prefix, *command.command], command.stdin, values, cwd)
        if finished.ended_as(command.not_found or common.not_found):
            raise NotFound(finished.last_words)
        if finished.ended_as(command.refused or common.refused):
            raise Refused(finished.last_words)
        if finished.status:
            raise ProgramError(f"the command exited with status {finished.status}: {finished.last_words}")
        return result_of(name, command, finished.output)


def _values(handle: Handle | None, params: Json) -> invocation.Values:
    """What the placeholders stand for in one call."""
    values = {**params, **{f"to_{name}": value for name, value in params.get("to", {}).items()}}
    values["attachment_file"] = next((each["data"] for each in params.get("attachments", ())), None)
    if handle:
        values |= {"id": handle.id, "key": handle.key, "owner": handle.owner, "child_key": params.get("key")}
    given = {name: value for name, value in values.items() if value is not None}
    return {name: value if isinstance(value, str) else json.dumps(value) for name, value in given.items()}
