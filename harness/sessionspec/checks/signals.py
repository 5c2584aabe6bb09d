"""Keeps a side effect of watching writes from being charged to the target.

A watched call waits until the harness takes it up, and a signal in that moment makes it fail with EINTR. A local
disk never does that, so a target need not expect it. The kernel cannot prevent it, but does show that it happened.
"""

from collections.abc import Callable

from sessionspec.driver.checkpoints import Checkpoints
from sessionspec.driver.world import World
from sessionspec.errors import AdapterError, NotExercised, Violation

ATTEMPTS = 3


def despite_signals(world: World, attempt: Callable[[], None]) -> None:
    """Makes an attempt that watches writes. If it goes wrong after a call was interrupted, it is made again."""
    watcher = world.driver.resources.launcher.watcher
    world.settle()
    world.instance.stop()
    checkpoints = Checkpoints(world.instance)
    store, ledger = checkpoints.take(), world.ledger
    for _ in range(ATTEMPTS):
        interruptions = watcher.interruptions
        try:
            return attempt()
        except (Violation, AdapterError, NotExercised):
            if watcher.interruptions == interruptions:
                raise
        checkpoints.restore(store)
        world.assume(ledger)
    raise NotExercised(
        f"in each of {ATTEMPTS} attempts a signal interrupted a call that was being watched, "
        "so what went wrong afterwards may be the harness's doing"
    )
