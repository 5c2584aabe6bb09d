"""One target in one job: what it declares, and the store that its scenarios share."""

import atexit
import contextlib
import functools
import os

from sessionspec.driver.instance import Instance
from sessionspec.driver.probe import Survey, probe
from sessionspec.driver.resources import Resources, scratch_space
from sessionspec.process.namespace import enter_loopback_only
from sessionspec.protocol.patience import Patience
from sessionspec.target.install import install
from sessionspec.target.resolve import Target, resolve

# Well under the 100 sessions past which some lists are cut off, so that only the check on paging meets that.
SESSIONS_PER_STORE = 30
CALLS_PER_STORE = 2000


class Driver:
    def __init__(self, resources: Resources, target: Target, survey: Survey | None = None) -> None:
        self.resources, self.target = resources, target
        self.survey = survey or probe(resources, target)
        self.patience = Patience()
        self._shared: Instance | None = None
        self.store_is_on_disk: bool | None = None
        """Whether putting the scratch folders back puts the sessions back, once that has been tried."""
        self.sweep_seconds = 0.0
        """The running check's share of `--budget`, for trying more writes than it would by default."""
        self.fatal: str | None = None
        """Why no further check can be made."""

    def review(self, error: BaseException) -> None:
        """Called with whatever ends a check. A subclass may set `fatal`."""

    def new_instance(self) -> Instance:
        return Instance(self.resources, self.target, self.survey.turns_carry_tools, self.patience)

    def shared_instance(self) -> Instance:
        self._shared = self._shared or self.new_instance()
        return self._shared

    @property
    def is_crowded(self) -> bool:
        instance = self._shared
        return instance is not None and (
            len(instance.known_ids) > SESSIONS_PER_STORE or len(instance.calls) > CALLS_PER_STORE
        )

    def discard(self) -> None:
        """Ends the shared store, so that the next check gets a fresh one."""
        if self._shared:
            self._shared.close()
        self._shared = None


@functools.cache
def ambient_driver() -> Driver:
    """The driver of a plain `behave`, `robot` or `pytest` run: on `SESSIONSPEC_TARGET`, or else the reference."""
    target = resolve(os.environ.get("SESSIONSPEC_TARGET") or "reference")
    install(target, progress=lambda _: None)
    if target.file.isolate:
        enter_loopback_only()
    cleanup = contextlib.ExitStack()
    atexit.register(cleanup.close)
    return Driver(Resources(cleanup.enter_context(scratch_space())), target)
