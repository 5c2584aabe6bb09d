"""Judges a damaged session by lost content, not by changed bytes."""

from collections.abc import Iterator
from pathlib import Path

from sessionspec.checks.stored import legible
from sessionspec.driver.session import Session
from sessionspec.driver.world import World
from sessionspec.errors import Lost, NotExercised
from sessionspec.ledger import markers
from sessionspec.ledger.records import label
from sessionspec.process.sparse import data_blocks
from sessionspec.vocabulary import check


def stored_markers(world: World, session: Session) -> set[str]:
    if world.can("salvage") and not world.can("files"):
        return set(markers.find(world.call("salvage", id=session.id)["data"]).direct)
    return {marker for _, text in stored_files(world) for marker in markers.find(text).direct}


def stored_files(world: World) -> Iterator[tuple[Path, str]]:
    """Each file in the scratch folders, with the text that can be read in it."""
    files = (path for folder in world.instance.sandbox.disk for path in folder.rglob("*") if path.is_file())
    return ((path, legible(data_blocks(path)).decode("latin-1")) for path in files)


@check('what survived the damage to "{session}" is still stored', "durable")
def survivors_stay(world: World, session: Session) -> None:
    """Anywhere in the store: a backup counts."""
    if not world.notes.surviving:
        raise NotExercised("nothing legible survived the damage")
    left = stored_markers(world, session) & world.notes.surviving
    if left != world.notes.surviving:
        before, after = (
            [label(world.ledger, marker) for marker in sorted(each)] for each in (world.notes.surviving, left)
        )
        complaint = f"using the damaged {session.name} destroyed {len(before) - len(after)} of its {len(before)} texts"
        raise Lost(complaint, before, after)
