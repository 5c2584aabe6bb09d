"""One run, from loading the suites to writing the reports."""

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from sessionspec.baseline.file import Baseline, read_baseline
from sessionspec.driver.driver import Profile
from sessionspec.driver.resources import scratch_space
from sessionspec.engines.outcome import lacking
from sessionspec.errors import AdapterError, SetupError
from sessionspec.process.clock import BusyClock
from sessionspec.reports.model import Report, TargetRecord
from sessionspec.reports.output import Output, output_folder
from sessionspec.requirements import SPEC_VERSION, Item
from sessionspec.runner import judge, plan
from sessionspec.runner.job import Job, Results, as_check
from sessionspec.runner.pool import Pool
from sessionspec.runner.settings import Settings
from sessionspec.spec import catalogue as catalogues
from sessionspec.spec.catalogue import ENGINES, Catalogue
from sessionspec.target.resolve import Target
from sessionspec.text import printable

Progress = Callable[[int, int, Results], None]
"""Is told how many items have run, how many there are, and all results so far."""


@contextlib.contextmanager
def jobs(catalogue: Catalogue, size: int, clock: BusyClock, *, isolate: bool = False) -> Iterator[Pool]:
    with scratch_space() as scratch:
        pool = Pool(size, lambda: Job(catalogue, scratch, clock, isolate), scratch)
        with contextlib.closing(pool):
            yield pool


class Run:
    """One target judged by one catalogue. It plans tasks, and makes a report of the results that it is given."""

    def __init__(self, catalogue: Catalogue, target: Target, settings: Settings) -> None:
        self.catalogue, self.target, self.settings = catalogue, target, settings
        self.items, self.wanted = plan.choose(catalogue, target, settings)
        self.baseline_path = _baseline_path(target, settings)
        self.baseline = read_baseline(self.baseline_path) if self.baseline_path else Baseline()
        self.results = Results()
        self.profile: Profile | None = None
        self.isolated = False

    def tasks(self, profile: Profile, isolated: bool) -> list[plan.Task]:
        """Also records the checks that need something which the target does not declare."""
        self.profile, self.isolated = profile, isolated
        places, runnable = {item: place for place, item in enumerate(self.catalogue.items)}, []
        for item in self.items:
            if needs := profile.declaration.lacks(item.needs):
                wanted = self.wanted.intersection(item.requirements)
                self.results.checks += [(places[item], id, as_check(item, lacking(needs))) for id in wanted]
            else:
                runnable.append(item)
        return [
            plan.Task(
                self.target,
                profile,
                self.settings,
                tuple(places[item] for item in group),
                self.wanted,
                self._share_of_budget(group[0], runnable),
                frozenset(id for id, entry in self.baseline.known.items() if group[0].name in entry.checks),
            )
            for group in plan.pack(runnable, profile)
        ]

    def _share_of_budget(self, item: Item, runnable: list[Item]) -> float | None:
        if self.settings.budget is None or item.engine != "hypothesis":
            return None
        total = sum(plan.machine_size(each) for each in runnable if each.engine == "hypothesis")
        return self.settings.budget * plan.machine_size(item) / total

    def report(self, seconds: float = 0.0, target_seconds: float = 0.0) -> Report:
        settings, record = self.settings, self._target_record()
        judged = judge.judge(self.catalogue, self.results, self.baseline, self.target, settings)
        all_loaded = set(settings.active_engines) == set(ENGINES)
        stale = judge.staleness(self.baseline, self.catalogue, judged, record.capabilities, all_loaded)
        return Report(
            spec=self.target.file.spec or SPEC_VERSION,
            target=record,
            seed=settings.seed,
            seconds=round(seconds, 3),
            target_seconds=round(target_seconds, 3),
            complete=self.results.fatal is None,
            error=self.results.fatal and printable(self.results.fatal),
            isolated=self.isolated,
            strict=settings.strict,
            shard=settings.shard,
            selection=settings.selection,
            stale=[printable(f"{self.baseline_path}: {problem}") for problem in stale if self.profile],
            generated=sorted(self.results.generated, key=lambda generated: generated.machine),
            requirements=judged,
        )

    def _target_record(self) -> TargetRecord:
        label = printable(self.target.label)
        if self.profile is None:
            return TargetRecord(name=label, version="unknown", label=label)
        declared = self.profile.declaration
        traits = {name: value for name, value in dataclasses.asdict(declared.traits).items() if value}
        return TargetRecord(
            name=printable(declared.name, 100),
            version=printable(declared.version, 100),
            label=label,
            capabilities=sorted(declared.capabilities),
            traits={name: _printable_value(value) for name, value in traits.items()},
        )


def _printable_value(trait: object) -> object:
    if isinstance(trait, dict):
        return _printable_value(trait["name"])  # a tool
    if isinstance(trait, list):
        return [_printable_value(each) for each in trait]
    return printable(trait, 100) if isinstance(trait, str) else trait


def _baseline_path(target: Target, settings: Settings) -> Path | None:
    """One that was named must be there. The one beside a target file is used if it is."""
    if settings.no_baseline or settings.baseline:
        return None if settings.no_baseline else settings.baseline
    return target.baseline if target.baseline and (target.file.baseline or target.baseline.exists()) else None


def run(target: Target, settings: Settings, out: Path, progress: Progress = lambda *_: None) -> Report:
    """Runs an installed target. Whatever ends the run early, its report says so and no process is left."""
    began, clock = time.monotonic(), BusyClock()
    with output_folder(out) as output:
        cases = [*(target.here / folder for folder in target.file.cases), *settings.cases]
        catalogue = catalogues.load(
            list({folder.resolve(): folder for folder in cases}.values()), settings.active_engines
        )
        current = Run(catalogue, target, settings)
        try:
            with jobs(catalogue, settings.jobs, clock, isolate=target.file.isolate) as pool:
                _execute(current, pool, output, progress)
        except (SetupError, AdapterError, OSError) as error:
            current.results.fatal = str(error)
        except KeyboardInterrupt:
            current.results.fatal = "the run was interrupted"
        report = current.report(time.monotonic() - began, clock.seconds)
        output.write_reports(report)
    return report


def _probes(current: Run) -> int:
    """A job preloads the adapter at its first start. Those that will have work do so at once, not one after another."""
    adapter = current.target.file.adapter
    return min(current.settings.jobs, 1 + len(current.items) // plan.BATCH) if adapter and adapter.preload else 1


def _execute(current: Run, pool: Pool, output: Output, progress: Progress) -> None:
    progress(0, len(current.items), current.results)
    (_, probed), *_ = pool.map(Job.probe, [current.target] * _probes(current))
    tasks, done = current.tasks(*probed), 0
    total = sum(len(task.items) for task in tasks)
    for task, results in pool.map(Job.run, tasks):
        current.results.add(results)
        progress(done := done + len(task.items), total, current.results)
        if results.fatal:
            return
    if current.results.robot_outputs:
        from sessionspec.engines import stories

        stories.write_log(current.results.robot_outputs, output.reserve("robot-log.html"))
