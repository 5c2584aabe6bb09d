"""Damage to a session's stored records, as a crash or a bad disk leaves it."""

import json
from pathlib import Path
from typing import Literal

from sessionspec.actions.processes import kill
from sessionspec.actions.reading import read_despite_errors
from sessionspec.checks.damage import stored_markers
from sessionspec.driver.session import Session
from sessionspec.driver.world import World
from sessionspec.errors import AdapterError, NotExercised, Unsupported
from sessionspec.vocabulary import Reach, action

Part = Literal["first", "last"]


@action('the {part} record of "{session}" is torn', "durable files|damage", Reach.STORE)
def tear(world: World, part: Part, session: Session) -> None:
    """The first is cut short. The last is half of a write that was never acknowledged. The process is killed."""
    world.settle()
    if world.can("files"):
        paths = files_of(world, session)
        kill(world)
        if not [path for path in paths if _tear_file(path, part)]:
            raise Unsupported("damage")
    else:
        world.need("salvage")
        whole = world.call("salvage", id=session.id)["data"]
        world.call("damage", id=session.id, part="head" if part == "first" else "tail")
        if world.call("salvage", id=session.id)["data"] == whole:
            raise NotExercised("damage changed nothing of what salvage shows")
        kill(world)
    world.notes.surviving = stored_markers(world, session) & {*session.markers, *(session.title or "").split()}


@action('the damaged "{session}" is read in every way', "open|get|list|export", Reach.STORE)
def read_damaged(world: World, session: Session) -> None:
    """Each read may fail. The process then shuts down."""
    read_despite_errors(world, session.id)
    world.instance.stop()


def files_of(world: World, session: Session) -> list[Path]:
    sandbox = world.instance.sandbox
    paths = [(sandbox.store / name).resolve() for name in world.call("files", id=session.id)["paths"]]
    for path in (path for path in paths if not (path.is_relative_to(sandbox.root) and path.is_file())):
        raise AdapterError(f"the adapter answered files with {path}, which is no file in the store or the scratch HOME")
    return paths


def _tear_file(path: Path, part: Part) -> bool:
    content = path.read_bytes()
    first, newline, rest = content.partition(b"\n")
    if part == "first":
        path.write_bytes(first[: len(first) // 2] + newline + rest)
        return True
    # Only a log can have a torn end: a file that is one document is replaced whole, or not at all.
    lines = content.splitlines()
    try:
        is_log = len([json.loads(line) for line in lines]) > 1
    except ValueError:
        is_log = False
    if is_log:
        path.write_bytes(content + lines[-1][: min(24, len(lines[-1]) // 2)])
    return is_log
