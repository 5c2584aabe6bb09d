"""The cause of a failure that comes and goes, so that it is recognised when it shows in another check."""

import re
from collections.abc import Iterable, Sequence

from sessionspec.documents import Table
from sessionspec.errors import CallFailed
from sessionspec.reports.model import Check

# A race that shows in a new process can show however the old one ended, and wherever a request was held.
_INCIDENTAL = {"stop", "kill", "held"}


class Race(Table):
    kind: str
    """The kind of violation."""
    error: str = ""
    """Where a call failed: the end of its message, without ids and counts."""
    staged: list[str] = []
    """What has to happen for it to show, such as `compaction` or `overlap`."""
    steady: bool = False
    """Whether some checks show this very failure in every try. Then a further check may do so too."""

    def fits(self, check: Check) -> bool:
        staged = _staged(check)
        return staged is not None and _harm(check) == (self.kind, self.error) and staged >= set(self.staged)


def race_of(check: Check, all_failures: Iterable[Check]) -> Race | None:
    """The race that a check shows. None unless it both failed and passed."""
    staged = _staged(check)
    if not check.comes_and_goes or staged is None:
        return None
    kind, error = _harm(check)
    always = (each for each in all_failures if each.tries and not each.comes_and_goes)
    steady = bool(staged) and any(_harm(each) == (kind, error) and _staged(each) == staged for each in always)
    return Race(kind=kind, error=error, staged=sorted(staged if steady else staged - _INCIDENTAL), steady=steady)


def most_general(races: Sequence[Race]) -> list[Race]:
    """Leaves out each race that another of them covers."""
    distinct = [race for place, race in enumerate(races) if race not in races[:place]]
    return [race for race in distinct if not any(_covers(other, race) for other in distinct if other != race)]


def _covers(race: Race, other: Race) -> bool:
    is_same_harm = (race.kind, race.error) == (other.kind, other.error)
    return is_same_harm and set(race.staged) <= set(other.staged) and race.steady >= other.steady


def _staged(check: Check) -> set[str] | None:
    """Clean stops are left out, since the scenarios of a batch go through each other's."""
    return set(check.evidence.staged) - {"stop"} if check.evidence and check.evidence.staged is not None else None


def _harm(check: Check) -> tuple[str, str]:
    """How much a race loses is a matter of chance, so `lost everything` counts as `lost`."""
    error = re.sub(r"\S*\d\S*", "", check.message.rpartition(": ")[2]) if check.kind == CallFailed.kind else ""
    return check.kind.removesuffix(" everything"), " ".join(error.split())[:100]
