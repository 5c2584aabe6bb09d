"""One target in one job: what it declares, and the store that its scenarios share."""

import atexit
import contextlib
import functools
import os
import time
from dataclasses import dataclass, replace

from sessionspec.driver.instance import MAIN, Instance
from sessionspec.driver.resources import Resources, scratch_space
from sessionspec.errors import AdapterError, CallFailed, Stalled, Violation
from sessionspec.model import texts
from sessionspec.process.namespace import enter_loopback_only
from sessionspec.process.writes import why_unwatchable
from sessionspec.protocol.declaration import EARLIER_RELEASE, WATCHED_WRITES, Declaration
from sessionspec.protocol.paging import list_all
from sessionspec.protocol.patience import Patience
from sessionspec.target.install import install
from sessionspec.target.resolve import Target, resolve

# Well under the 100 sessions past which some lists are cut off, so that only the check on paging meets that.
SESSIONS_PER_STORE = 30
CALLS_PER_STORE = 2000
SLOW_START, SLOW_TURN = 1.0, 0.25


@dataclass(frozen=True)
class Survey:
    """What the probe has learnt of a target."""

    declaration: Declaration
    turns_carry_tools: bool
    is_slow: bool = False
    """Then checks share more of their processes, and machines generate less."""
    turn_seconds: float = 0.0
    probe_seconds: float = 0.0
    earlier: "Survey | None" = None
    """That of the release to upgrade from."""


def probe(resources: Resources, target: Target) -> Survey:
    survey = _probe(resources, target)
    try:
        earlier = _probe(resources, target.earlier, must_work=True) if target.earlier else None
    except AdapterError as error:
        raise AdapterError(f"the earlier release: {error}") from None
    given = {WATCHED_WRITES: not why_unwatchable(), EARLIER_RELEASE: earlier}
    declaration = replace(survey.declaration, circumstances=frozenset(filter(given.get, given)))
    return replace(survey, declaration=declaration, earlier=earlier)


def _probe(resources: Resources, target: Target, *, must_work: bool = False) -> Survey:
    """Starts the adapter, takes two turns, lists, and stops it. If that cannot be done, no check can."""
    with contextlib.closing(Instance(resources, target)) as instance:
        try:
            instance.start(MAIN)
        except Violation as error:
            raise AdapterError(f"the adapter cannot initialize a fresh store: {error}") from None
        declaration, process = Declaration.parse(instance.greeted), instance.process()
        start_seconds, turn_seconds = time.monotonic() - instance.calls[0].started, 0.0
        try:
            handle = process.call("create", **({"key": "probe"} if declaration.offers("keys") else {}))["handle"]
            for _ in range(2):
                began = time.monotonic()
                process.call("turn", handle=handle, text=texts.prompt(body="Hello.").text)
                turn_seconds = time.monotonic() - began
            if declaration.offers("list"):
                list_all(process.begin, instance.deadlines.call)
        except Stalled as error:
            raise AdapterError(f"the adapter never answers, even on a fresh store: {error}") from None
        except CallFailed as error:
            if must_work:  # otherwise the checks will say so
                raise AdapterError(f"it does not work even on a fresh store: {error}") from None
        if left := instance.stop():
            raise AdapterError(f"the adapter exited and left processes running: {', '.join(left)}")
        with_tools = any(request.with_tools for request in instance.script.requests)
        measured = start_seconds > SLOW_START or turn_seconds > SLOW_TURN
        is_slow = measured if target.file.slow is None else target.file.slow
        return Survey(declaration, with_tools, is_slow, turn_seconds, time.monotonic() - instance.calls[0].started)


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
