"""Time passing."""

import time

from sessionspec.actions.creating import create
from sessionspec.driver import views
from sessionspec.driver.ledger import Session
from sessionspec.driver.turn import take_turn
from sessionspec.driver.world import World
from sessionspec.errors import NotExercised
from sessionspec.vocabulary import Reach, action

CLOCK_SLACK = 600  # a database server's clock may be off


@action("the clock advances {count} hour(s)", "advance", Reach.STORE)
def advance(world: World, count: int) -> None:
    """Where sessions have times, a new one must show that it has."""
    due = time.time() + count * 3600
    world.call("advance", seconds=count * 3600)
    world.settle()
    clock = create(world, Session(world.unique("the clock")))
    take_turn(world, clock)
    if any((info.get("updated") or due) < due - CLOCK_SLACK for info in views.infos(world, clock).values()):
        raise NotExercised("the clock has not advanced: a new session's `updated` is still the present")
