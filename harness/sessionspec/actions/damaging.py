"""Damage to a session's stored records, as a crash or a bad disk leaves it."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from sessionspec.actions import tearing
from sessionspec.actions.processes import kill
from sessionspec.actions.reading import read_despite_errors
from sessionspec.checks.damage import stored_files, stored_markers
from sessionspec.driver.operations import ERROR, ask, open_anyhow
from sessionspec.driver.session import Session
from sessionspec.driver.world import World
from sessionspec.errors import AdapterError, NotExercised, Unsupported
from sessionspec.ledger.records import markers_of
from sessionspec.model import texts
from sessionspec.vocabulary import Reach, action

Part = Literal["first", "last"]
Loss = Literal["half of its first record", "half of its last record", "all that its file holds"]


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


@action('"{session}" loses {loss}', "durable", Reach.STORE)
def lose(world: World, session: Session, loss: Loss) -> None:
    """After a clean shutdown. Where the adapter names no files, those are taken that hold this session alone."""
    world.settle()
    if world.can("damage") and not world.can("files"):
        if loss == "all that its file holds":
            raise Unsupported("files")
        tear(world, "first" if loss == "half of its first record" else "last", session)
        return
    named = files_of(world, session) if world.can("files") else None
    world.instance.stop()
    paths = _once_each(path for path in named or _own_files(world, session) if path.exists())
    if not paths:
        raise Unsupported("a file of its own for each session")
    for path in paths:
        if loss == "half of its first record":
            tearing.halve_first_record(path)
        elif loss == "half of its last record":
            tearing.halve_last_record(path)
        else:
            path.write_bytes(b"")
    # A repair may drop the torn record, and the rest of the turn that it belongs to.
    torn = session.turns[-1:] if loss == "half of its last record" else session.turns[:1]
    world.notes.surviving = stored_markers(world, session) & (session.markers - markers_of(torn))


@action('a turn is tried in the damaged "{session}"', "open", Reach.STORE)
def continue_damaged(world: World, session: Session) -> None:
    """By each of its addresses. That may fail. The process then shuts down."""
    for address in session.addresses:
        if handle := open_anyhow(world, ERROR, **address):
            ask(world, "turn", handle=handle, text=texts.prompt().text)
    world.settle()
    world.instance.stop()


def _own_files(world: World, session: Session) -> list[Path]:
    """Text files with each of its prompts and nothing of another session, of which there has to be one."""
    others = markers_of(turn for each in world.sessions.values() if each is not session for turn in each.turns)
    return [
        path
        for path, text in stored_files(world)
        if others and "\0" not in text and path.suffix != ".log"
        if all(turn.marker in text for turn in session.turns) and not any(marker in text for marker in others)
    ]


def files_of(world: World, session: Session) -> list[Path]:
    sandbox = world.instance.sandbox
    paths = [(sandbox.store / name).resolve() for name in world.call("files", id=session.id)["paths"]]
    if strays := [path for path in paths if not (path.is_relative_to(sandbox.root) and path.is_file())]:
        raise AdapterError(
            f"the adapter answered files with {strays[0]}, which is no file in the store or the scratch HOME"
        )
    holding = {
        path.stat().st_ino
        for path, text in stored_files(world)
        if path.suffix != ".log" and any(marker in text for marker in session.markers)
    }
    if holding and holding.isdisjoint(path.stat().st_ino for path in paths):
        raise NotExercised(f"the files that the adapter names for {session.name} hold nothing of it, and others do")
    return _once_each(paths)


def _once_each(paths: Iterable[Path]) -> list[Path]:
    """Hard links are names of one file, which must not be damaged twice."""
    return list({path.stat().st_ino: path for path in paths}.values())


def _tear_file(path: Path, part: Part) -> bool:
    if part == "last":
        return tearing.append_half_a_record(path)
    tearing.halve_first_record(path)
    return True
