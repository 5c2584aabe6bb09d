"""What must hold around a change of release, beyond every session being whole."""

import contextlib

from sessionspec.checks.conversation import holds_conversation, next_turn
from sessionspec.checks.crashes import try_crash_points
from sessionspec.checks.rehearsal import Rehearsal
from sessionspec.checks.signals import despite_signals
from sessionspec.checks.whole import REOPENS, require_whole
from sessionspec.driver.operations import ERROR, open_anyhow
from sessionspec.driver.world import World
from sessionspec.errors import AdapterError, CallFailed, NotExercised, Violation
from sessionspec.vocabulary import Reach, check

UPGRADES = f"earlier_release {REOPENS}"


@check("a kill at any write of the next start does no harm", f"watched_writes {REOPENS}", Reach.WRITES)
def survives_first_start(world: World) -> None:
    """It lasts until each session has been read and the first has taken a turn, since a migration may be lazy."""

    def start() -> None:
        try:
            require_whole(world, list(world.sessions)[:1])
        except (Violation, AdapterError) as error:
            raise NotExercised(f"the start goes wrong even with no kill: {error}") from None

    despite_signals(world, lambda: try_crash_points(Rehearsal(world, start, with_images=True, cold=True)))


@check("every session is whole or is refused", REOPENS)
def whole_or_refused(world: World) -> None:
    """A start, an open, a read or a turn may fail. What must not happen is that a part passes for the whole."""
    for session in filter(world.exists, list(world.sessions.values())):
        with contextlib.suppress(CallFailed, AdapterError):
            if all(open_anyhow(world, ERROR, **address) for address in session.addresses):
                holds_conversation(world, session)
                next_turn(world)
        world.notes.watchers = {}
