"""Every crash point of an action: the store as a kill just before each of its writes would leave it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from sessionspec.checks.rehearsal import WATCHABLE, Rehearsal, describe, saying_when
from sessionspec.checks.signals import despite_signals
from sessionspec.driver.session import Session
from sessionspec.driver.world import World
from sessionspec.ledger.interrupted import states_after_a_kill
from sessionspec.process.writes import Write
from sessionspec.vocabulary import Reach, Sentence, check, perform

MOST_POINTS, MOST_POINTS_WHERE_SLOW = 48, 4
TURNS_WATCHED, TURNS_WATCHED_WHERE_SLOW = 25, 12


@check("a kill at any write does no harm when {action}", WATCHABLE, Reach.WRITES)
def survives_every_kill(world: World, action: Sentence) -> None:
    """Each session is as before the action or as after it, and a fresh process can go on with it."""
    act = partial(perform, world, action)
    despite_signals(world, lambda: try_crash_points(Rehearsal(world, act, with_images=True)))


@check('a kill at any write does no harm in the first unusual turn of "{session}"', WATCHABLE, Reach.WRITES)
def survives_kills_in_upkeep(world: World, session: Session) -> None:
    """Of 25 turns, or 12 on a slow target: the first that writes to a session's file in a new way, or else the last."""
    turn = partial(perform, world, f'"{session.name}" takes a turn')

    def find_and_try() -> None:
        ordinary = Rehearsal(world, turn, with_images=False)
        skipped = _turns_before_an_unusual_one(ordinary, turn)
        with ordinary.watching(lambda write: None):
            for _ in range(skipped):
                turn()
        try_crash_points(Rehearsal(world, turn, with_images=True))

    despite_signals(world, find_and_try)


def _turns_before_an_unusual_one(ordinary: Rehearsal, turn: Callable[[], None]) -> int:
    world, files = ordinary.world, ordinary.files_with_turns()
    ways: list[set[tuple[str, Path]]] = []
    """For each turn, its calls and the files that they change."""

    def note(write: Write) -> None:
        if ways and write.is_point and write.path in files:
            ways[-1].add((write.call, write.path))

    with ordinary.watching(note):
        for _ in range(TURNS_WATCHED_WHERE_SLOW if world.driver.survey.is_slow else TURNS_WATCHED):
            ways.append(set())
            turn()
            world.settle()
            if not ways[-1] <= ways[0]:
                break
    return len(ways) - 1


def try_crash_points(rehearsal: Rehearsal) -> None:
    images, writes = rehearsal.images, rehearsal.writes
    states = states_after_a_kill(rehearsal.before, rehearsal.after)
    distinct = [point for point in range(len(images)) if not point or images[point] != images[point - 1]]
    for point in rehearsal.sample(distinct, MOST_POINTS, MOST_POINTS_WHERE_SLOW):
        with saying_when(f"killed before {describe(writes[point], point + 1, len(writes))}"):
            rehearsal.judge(images[point], states)
