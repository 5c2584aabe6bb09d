"""The calls and the model requests that belong to one scenario, on a store that several may share."""

import contextlib
from collections.abc import Iterator

from sessionspec.driver.instance import Instance
from sessionspec.model.script import Request
from sessionspec.protocol.connection import Call


class Trace:
    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._first_call = self._left_at = len(instance.calls)
        self._others: set[Call] = set()
        self.first_request = self.now()

    @property
    def calls(self) -> list[Call]:
        """Its own, and the stops and kills that it went through."""
        return [call for call in self._instance.calls[self._first_call :] if call not in self._others]

    @property
    def is_waiting(self) -> bool:
        """Whether a running process still owes it an answer."""
        return any(call.ended is None and call.connection.alive for call in self.calls)

    @contextlib.contextmanager
    def resumed(self) -> Iterator[None]:
        """The scenarios of a batch take turns. The calls made between two turns of this one are not its own."""
        meanwhile = self._instance.calls[self._left_at :]
        self._others.update(call for call in meanwhile if call.method not in ("stop", "kill"))
        try:
            yield
        finally:
            self._left_at = len(self._instance.calls)

    def now(self) -> int:
        """A value for `since`."""
        return len(self._instance.script.requests)

    def requests(self, since: int | None = None) -> list[Request]:
        """What the model has been asked, by default since the scenario began."""
        recent = self._instance.script.requests[self.first_request if since is None else since :]
        return [request for request in recent if request.asks_the_model]
