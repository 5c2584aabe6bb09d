"""An action on a disk that fails every write from some write on, tried for one write after another."""

import errno
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from sessionspec.checks.conversation import holds_conversation
from sessionspec.checks.rehearsal import WATCHABLE, Rehearsal, describe, saying_when
from sessionspec.checks.signals import despite_signals
from sessionspec.checks.whole import blaming_the_store
from sessionspec.driver.turn import take_turn, with_answers
from sessionspec.driver.world import World
from sessionspec.errors import AdapterError, NotExercised, Unsupported, Violation
from sessionspec.ledger.interrupted import states_after_a_failure
from sessionspec.ledger.records import Fate, Ledger, Turn
from sessionspec.process.writes import Write
from sessionspec.protocol.declaration import NEEDS_ROOM
from sessionspec.vocabulary import Reach, Sentence, check, perform

Disk = Literal["a disk that fills up", "a disk that starts failing", "a read-only store"]
ERRORS: dict[Disk, int] = {
    "a disk that fills up": errno.ENOSPC,
    "a disk that starts failing": errno.EIO,
    "a read-only store": errno.EROFS,
}
MOST_POINTS, MOST_POINTS_WHERE_SLOW = 6, 2


@dataclass
class FailingDisk:
    error: int
    spared: int = 0
    """How many writes still succeed."""
    first_failed: Write | None = None

    def affects(self, write: Write) -> bool:
        return write.needs_room or self.error != errno.ENOSPC

    def __call__(self, write: Write) -> int | None:
        if not self.affects(write):
            return None
        # Such a call is never the first to fail, except on a read-only store. A broken disk still lets files be opened.
        if not write.is_point and self.error != errno.EROFS:
            return -self.error if self.first_failed and write.call != "open" else None
        self.spared -= 1
        if self.spared >= 0:
            return None
        is_first, self.first_failed = not self.first_failed, self.first_failed or write
        return (is_first and self.error == errno.ENOSPC and write.append_half()) or -self.error


Verdict = Callable[[Rehearsal, bool], None]
"""Judges what an attempt has left, and is told whether it was acknowledged. The disk is sound again."""


@check("with {disk}, nothing unstored is acknowledged when {action}", WATCHABLE, Reach.WRITES)
def acknowledges_truly(world: World, disk: Disk, action: Sentence) -> None:
    """If the action ends without an error, its effect is there for the next process."""

    def lasts(rehearsal: Rehearsal, acknowledged: bool) -> None:
        if acknowledged:
            with saying_when("it was acknowledged"):
                rehearsal.judge(rehearsal.checkpoints.take(), [world.ledger], is_done=True)

    _try_failures(world, disk, action, lasts, then_kill=True)


@check("with {disk}, what was stored stays whole when {action}", WATCHABLE, Reach.WRITES)
def keeps_the_past(world: World, disk: Disk, action: Sentence) -> None:
    """The action itself may have taken effect or not."""

    def is_whole(rehearsal: Rehearsal, acknowledged: bool) -> None:
        rehearsal.judge(rehearsal.checkpoints.take(), _states(rehearsal, acknowledged), sure_ids=False)

    _try_failures(world, disk, action, is_whole, then_kill=True)


@check("with {disk}, later turns are stored again when {action}", WATCHABLE, Reach.WRITES)
def recovers(world: World, disk: Disk, action: Sentence) -> None:
    """The process lives on, and the disk recovers. If it then fails a turn, a restart must be all that it takes."""

    def goes_on(rehearsal: Rehearsal, acknowledged: bool) -> None:
        world.assume(_states(rehearsal, acknowledged)[0])
        for session in (each for name, each in world.sessions.items() if name in rehearsal.changed):
            with blaming_the_store(), saying_when("with the disk sound again"):
                if not _succeeds(world, partial(take_turn, world, session)):
                    world.instance.kill()
                    take_turn(world, session)
                world.settle()
                world.instance.stop()
                holds_conversation(world, session)

    _try_failures(world, disk, action, goes_on, then_kill=False)


def _try_failures(world: World, disk: Disk, action: str, verdict: Verdict, *, then_kill: bool) -> None:
    despite_signals(world, lambda: _try_each_point(world, disk, action, verdict, then_kill=then_kill))


def _try_each_point(world: World, disk: Disk, action: str, verdict: Verdict, *, then_kill: bool) -> None:
    act, error, has_failed = partial(perform, world, action), ERRORS[disk], False
    rehearsal = Rehearsal(world, act, with_images=False)
    points = [point for point, write in enumerate(rehearsal.writes) if FailingDisk(error).affects(write)]
    if not points:
        raise Unsupported(NEEDS_ROOM)
    is_read_only = error == errno.EROFS
    for point in rehearsal.sample(points[:1] if is_read_only else points, MOST_POINTS, MOST_POINTS_WHERE_SLOW):
        failing = FailingDisk(error, number := points.index(point))
        with rehearsal.watching(failing, cold=is_read_only):
            acknowledged = _succeeds(world, act)
            world.settle()
            if then_kill:
                world.instance.kill()
        if failing.first_failed:
            has_failed, write = True, describe(failing.first_failed, number + 1, len(points))
            with saying_when(f"{errno.errorcode[error]} from {'the start' if is_read_only else write} on"):
                verdict(rehearsal, acknowledged)
    if not has_failed:
        raise NotExercised("when the action was made again, it did not get as far as a write that fails")


def _succeeds(world: World, act: Callable[[], object]) -> bool:
    """An error, an exit and a wait for room are all ways of not acknowledging."""
    try:
        act()
    except (Violation, AdapterError, NotExercised):
        world.assume({name: replace(record, turns=_answered(world, name)) for name, record in world.ledger.items()})
        return False
    return True


def _answered(world: World, name: str) -> tuple[Turn, ...]:
    turns = world.ledger[name].turns
    return tuple(with_answers(world, turn) if turn.fate is Fate.UNSURE and not turn.answers else turn for turn in turns)


def _states(rehearsal: Rehearsal, acknowledged: bool) -> list[Ledger]:
    now = rehearsal.world.ledger
    return states_after_a_failure(rehearsal.before, now if acknowledged else rehearsal.after, now)
