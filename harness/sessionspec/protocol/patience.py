"""Keeps one bug that makes every check wait in vain from costing a whole deadline in each."""

import collections
from collections.abc import Hashable

TIMES_IN_FULL = 3


class Patience:
    """Remembers how each kind of wait has gone. One that has run out a few times is cut short from then on."""

    def __init__(self) -> None:
        self._ran_out: collections.Counter[Hashable] = collections.Counter()
        self._longest: dict[Hashable, float] = {}
        self.was_cut_short = False
        """Whether a shortened wait has run out since this was last set back."""

    def limit(self, wait: Hashable, seconds: float, at_least: float) -> float:
        """A shortened wait is still well above the longest that has ended in time."""
        if self._ran_out[wait] < TIMES_IN_FULL:
            return seconds
        return min(seconds, max(at_least, 5 * self._longest.get(wait, 0.0)))

    def ended(self, wait: Hashable, seconds: float) -> None:
        self._longest[wait] = max(seconds, self._longest.get(wait, 0.0))

    def ran_out(self, wait: Hashable) -> None:
        self.was_cut_short |= self._ran_out[wait] >= TIMES_IN_FULL
        self._ran_out[wait] += 1
