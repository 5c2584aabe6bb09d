"""One run, from loading the suites to writing the reports."""

import contextlib
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from sessionspec.baseline.file import Baseline, read_baseline
from sessionspec.driver.driver import Survey
from sessionspec.driver.resources import scratch_space
from sessionspec.engines.outcome import lacking
from sessionspec.errors import AdapterError, SetupError
from sessionspec.process.clock import BusyClock
from sessionspec.reports.model import Profile, Report, TargetRecord
from sessionspec.reports.output import ROBOT_LOG, Output, output_folder
from sessionspec.reports.wording import in_words
from sessionspec.requirements import SPEC_VERSION
from sessionspec.runner import plan
from sessionspec.runner.job import Job, Results, as_check
from sessionspec.runner.judge import Judge, in_part
from sessionspec.runner.pool import Pool
from sessionspec.runner.settings import Settings
from sessionspec.spec import catalogue as catalogues
from sessionspec.spec import profiles
from sessionspec.spec.catalogue import Catalogue
from sessionspec.target.resolve import Target
from sessionspec.text import map_texts, printable, version_key
from sessionspec.vocabulary import Reach

INTERRUPTED = "the run was interrupted"

Progress = Callable[[int, int, str], None]
"""Is told how many items have run, how many there are, and how they went."""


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
        self.unfinished: set[int] = set()
        """The places of the items that an early end has left out or cut short."""
        self.survey: Survey | None = None
        self.isolated = self.stopped = False

    def tasks(self, survey: Survey, isolated: bool) -> list[plan.Task]:
        """Also records the checks that need something which the target does not declare."""
        self.survey, self.isolated = survey, isolated
        places, runnable = {item: place for place, item in enumerate(self.catalogue.items)}, []
        for item in self.items:
            if needs := survey.declaration.lacks(item.needs):
                wanted = self.wanted.intersection(item.requirements)
                self.results.checks += [(places[item], id, as_check(item, lacking(needs))) for id in wanted]
            else:
                runnable.append(item)
        tasks, size = [], sum(plan.machine_size(item) for item in runnable if item.engine == "hypothesis")
        sweeps = sum(item.reach is Reach.WRITES for item in runnable)
        for group in plan.pack(runnable, survey):
            first, budget, chosen = group[0], self.settings.budget, tuple(places[item] for item in group)
            seconds = budget * plan.machine_size(first) / size if budget and first.engine == "hypothesis" else None
            seconds = (
                budget / sweeps if budget and first.engine == "behave" and first.reach is Reach.WRITES else seconds
            )
            known = frozenset(id for id, entry in self.baseline.known.items() if first.name in entry.checks)
            tasks.append(plan.Task(self.target, survey, self.settings, chosen, self.wanted, seconds, known))
        return tasks[::-1] if self.settings.maxfail else tasks  # shortest first, to meet a failure early

    def report(self, seconds: float = 0.0, target_seconds: float = 0.0) -> Report:
        settings, record = self.settings, self._target_record()
        judge = Judge(self.catalogue, self.baseline, self.target, settings)
        judged = [judge.verdict(id, self.results, wanted=id in self.wanted) for id in self.catalogue.requirements]
        cut_short = {id for place in self.unfinished for id in self.catalogue.items[place].requirements}
        judged = [in_part(each) if each.id in cut_short else each for each in judged]
        stale = [*self.baseline.silenced(record), *judge.stale_entries(judged)]
        return Report(
            spec=self.target.file.spec or SPEC_VERSION,
            target=record,
            seed=settings.seed,
            seconds=round(seconds, 3),
            target_seconds=round(target_seconds, 3),
            complete=self.results.fatal is None,
            error=self.results.fatal,
            stopped=self.stopped,
            isolate=bool(self.survey and self.target.file.isolate),
            isolated=self.isolated,
            slow=bool(self.survey and self.survey.is_slow),
            strict=settings.strict,
            shard=settings.shard,
            selection=settings.selection,
            cases=self.catalogue.digest,
            named=settings.named,
            unrun=sorted(judge.unrun_cases(self.results)),
            stale=[f"{self.baseline_path}: {problem}" for problem in stale if self.survey],
            generated=sorted(self.results.generated, key=lambda generated: generated.machine),
            profiles=self._profiles(),
            profile=settings.profile.name if settings.profile else None,
            requirements=judged,
        )

    def _profiles(self) -> list[Profile]:
        has_them = version_key(self.target.file.spec or SPEC_VERSION) >= version_key(profiles.SINCE)
        if not (self.survey and has_them and self.settings.has_all_checks):
            return []
        lacks = self.survey.declaration.lacks
        return [each.model_copy(update={"lacks": lacks(each.needs)}) for each in profiles.load().values()]

    def _target_record(self) -> TargetRecord:
        record = {"name": self.target.label, "version": "unknown"}
        if self.survey:
            declared = self.survey.declaration
            traits = {name: value for name, value in vars(declared.traits).items() if value}
            traits |= {name: tool["name"] for name, tool in traits.items() if isinstance(tool, dict)}
            said = {"name": declared.name, "version": declared.version, "traits": traits}
            if earlier := self.survey.earlier:
                said["earlier"] = {"name": earlier.declaration.name, "version": earlier.declaration.version}
            capabilities = sorted(declared.capabilities | declared.circumstances)
            record = map_texts(partial(printable, limit=100), said) | {"capabilities": capabilities}
        return TargetRecord.model_validate({**record, "label": self.target.label, "digest": self.target.digest})


def _baseline_path(target: Target, settings: Settings) -> Path | None:
    """A baseline that the user named must exist. The default one, beside the target file, is used only if it does."""
    if settings.no_baseline or settings.baseline:
        return None if settings.no_baseline else settings.baseline
    return target.baseline if target.baseline and (target.file.baseline or target.baseline.exists()) else None


def run(target: Target, settings: Settings, out: Path, progress: Progress = lambda *_: None) -> Report:
    """Runs an installed target. Whatever ends the run early, its report says so and no process is left."""
    began, clock = time.monotonic(), BusyClock()
    with output_folder(out) as output:
        cases = [*target.cases, *settings.cases]
        # A folder that merely has the output folder inside it does not name the last run's counterexamples.
        output.clear(catalogues.files(each for each in cases if each.resolve() not in out.resolve().parents))
        catalogue = catalogues.load(cases, settings.active_engines)
        current = Run(catalogue, target, settings)
        try:
            with jobs(catalogue, settings.jobs, clock, isolate=target.file.isolate) as pool:
                _execute(current, pool, output, progress)
        except (SetupError, AdapterError, OSError) as error:
            current.results.fatal = str(error)
        except KeyboardInterrupt:
            current.results.fatal = INTERRUPTED
        report = current.report(time.monotonic() - began, clock.seconds)
        output.write_reports(report)
    return report


def _probes(current: Run) -> int:
    """How many jobs probe the target. That preloads the adapter, so all that will have work do it at once."""
    adapter = current.target.file.adapter
    return min(current.settings.jobs, 1 + len(current.items) // plan.BATCH) if adapter and adapter.preload else 1


def _execute(current: Run, pool: Pool, output: Output, progress: Progress) -> None:
    progress(0, len(current.items), "starting the adapter")
    (_, probed), *_ = pool.map(Job.probe, [current.target] * _probes(current))
    tasks, done, maxfail = current.tasks(*probed), 0, current.settings.maxfail
    current.unfinished = {place for task in tasks for place in task.items}
    total = len(current.unfinished)
    for task, results in pool.map(Job.run, tasks):
        current.results.add(results)
        done += len(task.items)
        progress(done, total, f"checks: {in_words(check for *_, check in current.results.checks)}")
        if results.fatal:
            return
        current.unfinished -= set(task.items)
        if maxfail and done < total and len(current.report().blocking("fail")) >= maxfail:
            current.stopped, current.results.fatal = True, f"stopped by --maxfail {maxfail}"
            break
    if current.results.robot_output:
        from sessionspec.engines import stories

        stories.write_log(current.results.robot_output, output.reserve(ROBOT_LOG))
