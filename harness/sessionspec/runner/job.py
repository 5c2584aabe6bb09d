"""What a job process does: it probes targets and runs tasks, on resources of its own."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from sessionspec.driver.driver import Driver, Survey, probe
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
from sessionspec.text import printable

Made = Iterator[tuple[Item, str, Check]]


@dataclass
class Results:
    checks: list[tuple[int, str, Check]] = field(default_factory=list)
    """Each with its item's place in the catalogue, and its requirement."""
    generated: list[Generated] = field(default_factory=list)
    robot_output: Path | None = None
    fatal: str | None = None
    """Why no further task can run."""

    def add(self, other: "Results") -> None:
        self.checks += other.checks
        self.generated += other.generated
        self.robot_output = self.robot_output or other.robot_output
        self.fatal = self.fatal or other.fatal


def as_check(item: Item, outcome: Outcome, name: str | None = None, seconds: float = 0.0) -> Check:
    if outcome.evidence and item.engine == "behave":
        steps = [printable(f"{step.keyword} {step.name}") for step in item.body.all_steps]
        outcome = outcome.model_copy(update={"evidence": outcome.evidence.model_copy(update={"steps": steps})})
    return Check(engine=item.engine, name=name or item.name, seconds=round(seconds, 3), **dict(outcome))


class Job:
    def __init__(self, catalogue: Catalogue, scratch: Path, clock: BusyClock, isolate: bool) -> None:
        self.isolated = isolate and enter_loopback_only()
        self._catalogue = catalogue
        self.resources = Resources(scratch, clock)
        self._driver: Driver | None = None

    def probe(self, target: Target) -> tuple[Survey, bool]:
        return probe(self.resources, target), self.isolated

    def run(self, task: Task) -> Results:
        if not task.until_failure:
            return self._run(task)
        results = Results()
        for place in task.items:
            results.add(latest := self._run(replace(task, items=(place,))))
            # One of several alternatives may fail, and its requirement still pass.
            if any(check.verdict == "fail" for *_, check in latest.checks) and not self._catalogue.items[place].group:
                break
        return results

    def _run(self, task: Task) -> Results:
        if self._driver is None or self._driver.target != task.target:
            if self._driver:
                self._driver.discard()
            self._driver = WatchedDriver(self.resources, task.target, task.survey)
        places, results = {self._catalogue.items[place]: place for place in task.items}, Results()
        engine = {"behave": _scenarios, "robot": _stories, "hypothesis": _machine}[next(iter(places)).engine]
        for item, id, check in list(engine(self._driver, list(places), task, results)):
            # A check that the run's end cut short says nothing of the target.
            if not self._driver.fatal or (check.verdict != "not_exercised" and check.message != CALLED_OFF.message):
                results.checks.append((places[item], id, check))
        return replace(results, fatal=self._driver.fatal)


def _scenarios(driver: Driver, items: list[Item], task: Task, _: Results) -> Made:
    driver.sweep_seconds = task.seconds or 0.0
    batch = Batch(driver, gherkin.play, task.settings.seed)
    batch.run(items, with_rechecks=not task.settings.quick)
    for (item, recheck), outcome in batch.outcomes.items():
        seconds = 0.0 if recheck else batch.seconds[item]
        yield item, item.requirements[0], as_check(item, outcome, check_name(item, recheck), seconds)


def _stories(driver: Driver, items: list[Item], task: Task, results: Results) -> Made:
    from sessionspec.engines import stories

    results.robot_output = output = driver.resources.new_folder() / "output.xml"
    for item, (outcome, seconds) in stories.run(driver, items, task.settings.seed, output).items():
        yield item, item.requirements[0], as_check(item, outcome, seconds=seconds)


def _machine(driver: Driver, items: list[Item], task: Task, results: Results) -> Made:
    from sessionspec.engines.search import Budget, Search

    (item,), budget = items, Budget(task.seconds, task.settings.shrink_seconds, task.known)
    search = Search(driver, item.body, set(item.requirements) & task.wanted, task.settings.seed, budget)
    yield from ((item, id, as_check(item, outcome)) for id, outcome in search.run().items())
    results.generated.append(search.generated)
