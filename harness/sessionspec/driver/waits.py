"""Every way in which a step waits: for a late result, for quiet, and at a gate."""

import time
from collections.abc import Callable, Hashable

from sessionspec.driver.instance import Instance
from sessionspec.driver.probe import Survey
from sessionspec.errors import Stalled, Violation
from sessionspec.model.script import Injection
from sessionspec.protocol.connection import Call

# Calls after which no background work is waited for.
_AT_REST = frozenset({"initialize", "list", "get", "info", "open", "history", "delivery", "witness", "stop", "kill"})


class Waits:
    def __init__(self, instance: Instance, survey: Survey) -> None:
        self._instance, self._quiet = instance, survey.declaration.traits.settle
        self._moment = min(5.0, max(0.5, 4 * survey.turn_seconds))

    def until(self, condition: Callable[[], object], *, slow: bool = False, name: Hashable = None) -> bool:
        """Polls for as long as a result may be late, or if it is `slow`, for as long as a call may take."""
        deadlines, patience, began = self._instance.deadlines, self._instance.patience, time.monotonic()
        name = name or getattr(condition, "__code__", condition)
        seconds = deadlines.call if slow else deadlines.late + self._quiet
        if not _poll(condition, patience.limit(name, seconds, self._moment / 2 + self._quiet)):
            patience.ran_out(name)
            return False
        patience.ended(name, time.monotonic() - began)
        return True

    def eventually(self, check: Callable[[], None]) -> None:
        def holds() -> bool:
            try:
                check()
            except Stalled:
                raise
            except Violation:
                return False
            return True

        if not self.until(holds, name=getattr(check, "__code__", check)):
            check()

    def settle(self) -> None:
        instance = self._instance
        writes = (call.ended for call in reversed(instance.calls) if call.method not in _AT_REST and call.ended)
        last_write = next(writes, 0.0)

        def is_quiet() -> bool:
            return time.monotonic() - max(last_write, instance.script.last_activity) >= self._quiet

        if not _poll(is_quiet, instance.patience.limit("rest", 3 * instance.deadlines.call, 5.0) + self._quiet):
            instance.patience.ran_out("rest")
            raise Violation("the implementation keeps calling the model, and never comes to rest")

    def reaches(self, gate: Injection, call: Call) -> bool:
        """Waits until `call` is held at `gate`. False if it ends without getting there."""
        self.until(lambda: gate.fired.is_set() or call.done.is_set(), slow=True)
        return gate.fired.is_set()

    def overtakes(self, call: Call, moments: int = 1) -> bool:
        """Gives a call time to end while another is held. False if it waits its turn instead."""
        return call.done.wait(moments * self._moment)


def _poll(condition: Callable[[], object], seconds: float) -> bool:
    deadline, pause = time.monotonic() + seconds, 0.001
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return True
