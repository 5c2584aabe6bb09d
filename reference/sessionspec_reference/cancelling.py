"""Cancels a session's running turns, by breaking off the request that each waits for."""

import contextlib
import socket
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

from sessionspec_reference.records import Live


class Cancelled(Exception):
    """What the turn had stored stays, and it stores nothing more."""


@dataclass(eq=False)
class Run:
    epoch: str
    cancelled: bool = False
    waits_on: socket.socket | None = None

    def cancel(self) -> None:
        self.cancelled = True
        if waits_on := self.waits_on:
            with contextlib.suppress(OSError):
                waits_on.shutdown(socket.SHUT_RDWR)


_run: ContextVar[Run | None] = ContextVar("run", default=None)


@dataclass
class Runs:
    """The turns that are running in this process."""

    running: set[Run] = field(default_factory=set)

    @contextlib.contextmanager
    def cancellable(self, live: Live) -> Iterator[Run]:
        self.running.add(run := Run(live.record.epoch))
        token = _run.set(run)
        try:
            yield run
        finally:
            _run.reset(token)
            self.running.remove(run)

    def cancel(self, live: Live) -> None:
        for run in [run for run in list(self.running) if run.epoch == live.record.epoch]:
            run.cancel()


@contextlib.contextmanager
def interruptible(waits_on: socket.socket) -> Iterator[None]:
    run = _run.get() or Run("")
    run.waits_on = waits_on
    try:
        if run.cancelled:
            run.cancel()
        yield
    finally:
        run.waits_on = None
        if run.cancelled:
            raise Cancelled("the turn was cancelled")
