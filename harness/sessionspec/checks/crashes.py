"""Every crash point of an action: the store as a kill just before each of its writes would leave it."""

from functools import partial

from sessionspec.checks.rehearsal import WATCHABLE, Rehearsal, describe, saying_when
from sessionspec.checks.signals import despite_signals
from sessionspec.driver.world import World
from sessionspec.ledger.interrupted import states_after_a_kill
from sessionspec.vocabulary import Reach, Sentence, check, perform

MOST_POINTS, MOST_POINTS_WHERE_SLOW = 48, 4


@check("a kill at any write does no harm when {action}", WATCHABLE, Reach.WRITES)
def survives_every_kill(world: World, action: Sentence) -> None:
    """Each session is as before the action or as after it, and a fresh process can go on with it."""
    act = partial(perform, world, action)
    despite_signals(world, lambda: try_crash_points(Rehearsal(world, act, with_images=True)))


def try_crash_points(rehearsal: Rehearsal) -> None:
    images, writes = rehearsal.images, rehearsal.writes
    states = states_after_a_kill(rehearsal.before, rehearsal.after)
    distinct = [point for point in range(len(images)) if not point or images[point] != images[point - 1]]
    for point in rehearsal.sample(distinct, MOST_POINTS, MOST_POINTS_WHERE_SLOW):
        with saying_when(f"killed before {describe(writes[point], point + 1, len(writes))}"):
            rehearsal.judge(images[point], states)
