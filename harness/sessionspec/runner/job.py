"""What a job process does: it probes targets and runs tasks, on a facility of its own."""

from dataclasses import dataclass, field
from pathlib import Path

from sessionspec.driver.facility import Facility
from sessionspec.driver.lab import Lab, Profile, probe
from sessionspec.engines import gherkin
from sessionspec.engines.lenses import Viewing, check_name
from sessionspec.engines.outcome import CALLED_OFF
from sessionspec.process.clock import BusyClock
from sessionspec.process.namespace import enter_loopback_only
from sessionspec.reports.model import Check, Generated, Outcome
from sessionspec.runner.plan import Task
from sessionspec.runner.watch import WatchedLab
from sessionspec.spec.catalogue import Catalogue
from sessionspec.spec.requirements import Item
from sessionspec.target.resolve import Target


@dataclass
class Results:
    checks: list[tuple[int, str, Check]] = field(default_factory=list)
    """Each with its item's place in the catalogue, and its requirement."""
    generated: list[Generated] = field(default_factory=list)
    robot_outputs: list[Path] = field(default_factory=list)
    fatal: str | None = None
    """Why no further task can run."""

    def add(self, other: "Results") -> None:
        self.checks += other.checks
        self.generated += other.generated
        self.robot_outputs += other.robot_outputs
        self.fatal = self.fatal or other.fatal


def as_check(item: Item, outcome: Outcome, name: str | None = None, seconds: float = 0.0) -> Check:
    return Check(engine=item.engine, name=name or item.name, seconds=round(seconds, 3), **dict(outcome))


class Job:
    def __init__(self, catalogue: Catalogue, scratch: Path, clock: BusyClock, isolate: bool) -> None:
        self.isolated = isolate and enter_loopback_only()
        self._catalogue = catalogue
        self.facility = Facility(scratch, clock)
        self._lab: Lab | None = None

    def probe(self, target: Target) -> tuple[Profile, bool]:
        return probe(self.facility, target), self.isolated

    def run(self, task: Task) -> Results:
        if self._lab is None or self._lab.target != task.target:
            self._discard()
            self._lab = WatchedLab(self.facility, task.target, task.profile)
        places = {self._catalogue.items[place]: place for place in task.items}
        engine = {"behave": _scenarios, "robot": _stories, "hypothesis": _machine}[next(iter(places)).engine]
        results = engine(self._lab, places, task)
        if self._lab.fatal:
            results.fatal = self._lab.fatal
            results.checks = [each for each in results.checks if _was_made(each[2])]
        return results

    def _discard(self) -> None:
        if self._lab:
            self._lab.discard()


def _was_made(check: Check) -> bool:
    return check.verdict != "not_exercised" and check.message != CALLED_OFF.message


def _scenarios(lab: Lab, places: dict[Item, int], task: Task) -> Results:
    viewing = Viewing(lab, gherkin.play, task.settings.seed)
    viewing.run(list(places), with_lenses=not task.settings.quick)
    return Results(
        [
            (places[item], item.requirements[0], as_check(item, outcome, check_name(item, lens), seconds))
            for (item, lens), outcome in viewing.outcomes.items()
            for seconds in [0.0 if lens else viewing.seconds[item]]
        ]
    )


def _stories(lab: Lab, places: dict[Item, int], task: Task) -> Results:
    from sessionspec.engines import stories

    output = lab.facility.new_folder() / "output.xml"
    ended = stories.run(lab, list(places), task.settings.seed, output)
    checks = [
        (places[item], item.requirements[0], as_check(item, outcome, seconds=seconds))
        for item, (outcome, seconds) in ended.items()
    ]
    return Results(checks, robot_outputs=[output])


def _machine(lab: Lab, places: dict[Item, int], task: Task) -> Results:
    from sessionspec.engines.search import Budget, Search

    ((item, place),) = places.items()
    budget = Budget(task.seconds, task.settings.shrink_seconds, task.known)
    search = Search(lab, item.body, set(item.requirements) & task.wanted, task.settings.seed, budget)
    checks = [(place, id, as_check(item, outcome)) for id, outcome in search.run().items()]
    return Results(checks, [search.generated])
