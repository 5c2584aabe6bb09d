"""Old sessions, and time passing."""

import time

from sessionspec.actions.compacting import COMPACTS, compact_somehow
from sessionspec.actions.creating import fork, new_session
from sessionspec.actions.talking import turn
from sessionspec.checks.conversation import history_holds_conversation
from sessionspec.driver import views
from sessionspec.driver.session import Session
from sessionspec.driver.world import World
from sessionspec.errors import NotExercised, Thwarted, Violation
from sessionspec.vocabulary import Reach, action

CLOCK_SLACK = 600  # a database server's clock may be off


# These two are dear, and their reach has a scenario played once for all its rechecks.
@action('"{session}" grows old', reach=Reach.PROCESSES)
def grow_old(world: World, session: Session) -> None:
    """It is compacted twice, where it can be, and takes 12 more turns, or 3 on a slow target."""
    for _ in range(2):
        turn(world, session, 5)
        if world.can(COMPACTS):
            compact_somehow(world, session)
    turn(world, session, 3 if world.driver.survey.is_slow else 12)


@action('an old session "{name}"', reach=Reach.PROCESSES)
def old_session(world: World, name: str) -> None:
    """A fork, where there are forks, of a session that has gone on since. It then grows old."""
    ancestor = f"the ancestor of {name}"
    try:
        new_session(world, ancestor if world.can("fork") else name, 1)
        if world.can("fork"):
            fork(world, world.sessions[ancestor], name)
            turn(world, world.sessions[ancestor])
        grow_old(world, world.sessions[name])
        history_holds_conversation(world, world.sessions[name])
    except Violation as error:
        # HISTORY-1 or FORK-1 has the same steps and fails for it. One bug is not charged to every requirement.
        raise Thwarted(f"{name} could not be made old: {error}") from None


@action("{count} second(s) go by", reach=Reach.PROCESSES)
def wait(world: World, count: int) -> None:
    """Real ones, in which a timer of the implementation can fire."""
    time.sleep(count)


@action("the clock advances {count} hour(s)", "advance", Reach.STORE)
def advance(world: World, count: int) -> None:
    """The time of a new session must show that it has."""
    due, name = time.time() + count * 3600, world.unique("the clock")
    world.call("advance", seconds=count * 3600)
    world.settle()
    new_session(world, name, 1)
    moments = [moment for moment in views.shown(world, world.sessions[name], "updated").values() if moment]
    if not moments:
        raise NotExercised("no view has `updated`, so nothing shows that the clock has advanced")
    if min(moments) < due - CLOCK_SLACK:
        raise NotExercised("the clock has not advanced: a new session's `updated` is still the present")
