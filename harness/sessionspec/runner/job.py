"""What a job process does: it probes targets and runs tasks, on resources of its own."""

from dataclasses import dataclass, field
from pathlib import Path

from sessionspec.driver.driver import Driver, Profile, probe
from sessionspec.driver.resources import Resources
from sessionspec.engines import gherkin
from sessionspec.engines.outcome import CALLED_OFF
from sessionspec.engines.rechecks import Batch, check_name
from sessionspec.process.clock import BusyClock
from sessionspec.process.namespace import enter_loopback_only
from sessionspec.reports.model import Check, Generated, Outcome
from sessionspec.requirements import Item
from sessionspec.runner.plan import Task
from sessionspec.runner.watch import WatchedDriver
from sessionspec.spec.catalogue import Catalogue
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
        self.resources = Resources(scratch, clock)
        self._driver: Driver | None = None

    def probe(self, target: Target) -> tuple[Profile, bool]:
        return probe(self.resources, target), self.isolated

    def run(self, task: Task) -> Results:
        if self._driver is None or self._driver.target != task.target:
            self._discard()
            self._driver = WatchedDriver(self.resources, task.target, task.profile)
        places = {self._catalogue.items[place]: place for place in task.items}
        engine = {"behave": _scenarios, "robot": _stories, "hypothesis": _machine}[next(iter(places)).engine]
        results = engine(self._driver, places, task)
        if self._driver.fatal:
            results.fatal = self._driver.fatal
            results.checks = [each for each in results.checks if _was_made(each[2])]
        return results

    def _discard(self) -> None:
        if self._driver:
            self._driver.discard()


def _was_made(check: Check) -> bool:
    return check.verdict != "not_exercised" and check.message != CALLED_OFF.message


def _scenarios(driver: Driver, places: dict[Item, int], task: Task) -> Results:
    batch = Batch(driver, gherkin.play, task.settings.seed)
    batch.run(list(places), with_rechecks=not task.settings.quick)
    return Results(
        [
            (places[item], item.requirements[0], as_check(item, outcome, check_name(item, recheck), seconds))
            for (item, recheck), outcome in batch.outcomes.items()
            for seconds in [0.0 if recheck else batch.seconds[item]]
        ]
    )


def _stories(driver: Driver, places: dict[Item, int], task: Task) -> Results:
    from sessionspec.engines import stories

    output = driver.resources.new_folder() / "output.xml"
    ended = stories.run(driver, list(places), task.settings.seed, output)
    checks = [
        (places[item], item.requirements[0], as_check(item, outcome, seconds=seconds))
        for item, (outcome, seconds) in ended.items()
    ]
    return Results(checks, robot_outputs=[output])


def _machine(driver: Driver, places: dict[Item, int], task: Task) -> Results:
    from sessionspec.engines.search import Budget, Search

    ((item, place),) = places.items()
    budget = Budget(task.seconds, task.settings.shrink_seconds, task.known)
    search = Search(driver, item.body, set(item.requirements) & task.wanted, task.settings.seed, budget)
    checks = [(place, id, as_check(item, outcome)) for id, outcome in search.run().items()]
    return Results(checks, [search.generated])
