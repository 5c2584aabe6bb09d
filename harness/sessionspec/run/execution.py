"""A run from start to end: the install, the jobs, the repeats and the reports."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from sessionspec.effort import Effort
from sessionspec.environment.resources import scratch_space
from sessionspec.errors import AdapterError, SetupError
from sessionspec.findings.inquiry import Inquiry
from sessionspec.process.clock import BusyClock
from sessionspec.reports.checks import VERDICTS, Verdict
from sessionspec.reports.findings import ranked
from sessionspec.reports.model import Report
from sessionspec.reports.output import ROBOT_LOG, Output, output_folder
from sessionspec.reports.wording import word
from sessionspec.run.job import Job, News, ShrinkOrder
from sessionspec.run.judge import replay_words
from sessionspec.run.plan import Task
from sessionspec.run.pool import Pool
from sessionspec.run.repeats import Again, Repeats
from sessionspec.run.run import Run
from sessionspec.run.settings import Settings
from sessionspec.spec import catalogue as catalogues
from sessionspec.spec.catalogue import Catalogue
from sessionspec.target.install import install
from sessionspec.target.resolve import Target

INTERRUPTED = "the run was interrupted"
_FAILING: tuple[Verdict, ...] = ("fail", "known")

Progress = Callable[[int, int, str], None]
"""A callback that gets how many items have run, how many there are, and a line about their verdicts."""


@contextlib.contextmanager
def jobs(catalogue: Catalogue, size: int, clock: BusyClock, *, isolate: bool = False) -> Iterator[Pool]:
    with scratch_space() as scratch:
        pool = Pool(size, lambda tell: Job(catalogue, scratch, clock, isolate, tell), scratch)
        with contextlib.closing(pool):
            yield pool


def run(target: Target, settings: Settings, out: Path, progress: Progress = lambda *_: None) -> Report:
    """Installs a target, runs the checks and writes the reports, which say so if the run ended early.

    The last run's files are only removed once the settings have proved valid. No process is left running.
    """
    cases = [*target.cases, *settings.cases]
    current = Run(catalogues.load(cases, settings.active_engines), target, settings)
    with output_folder(out) as output:
        # A folder that merely has the output folder inside it does not name the last run's counterexamples.
        output.clear(catalogues.files(each for each in cases if each.resolve() not in out.resolve().parents))
        install(target, lambda line: progress(0, 0, line))
        began, clock, inquiries = time.monotonic(), BusyClock(), dict[Verdict, Inquiry]()
        try:
            with jobs(current.catalogue, settings.jobs, clock, isolate=target.file.isolate) as pool:
                _Execution(current, pool, progress).run(output)
                for verdict in _verdicts_to_shrink(settings) if not current.results.fatal else ():
                    inquiries[verdict] = Inquiry(current.report(), verdict)
                    _look_for_causes(inquiries[verdict], current, pool, progress)
        except (SetupError, AdapterError, OSError) as error:
            current.results.fatal = str(error)
        except KeyboardInterrupt:
            if not inquiries:  # once failures are being shrunk, every verdict is in
                current.results.fatal = INTERRUPTED
        report = current.report(time.monotonic() - began, clock.seconds)
        new, known = (
            (inquiries.get(verdict) or Inquiry(report, verdict)).findings(replay_words(target, settings))
            for verdict in _FAILING
        )
        report = report.with_findings(new).model_copy(update={"known_findings": ranked(known, set())})
        output.write_reports(report)
    return report


def _verdicts_to_shrink(settings: Settings) -> tuple[Verdict, ...]:
    return _FAILING if settings.all_findings else ("fail",) if settings.purpose == "verdict" else ()


def _look_for_causes(inquiry: Inquiry, current: Run, pool: Pool, progress: Progress) -> None:
    """Shrinks the failures until all are settled or the time is up."""
    settings = current.settings
    deadline = time.monotonic() + current.effort.seconds_for_causes * (10 if settings.all_findings else 1)
    while current.survey and (due := inquiry.next(settings.jobs)) and (left := deadline - time.monotonic()) > 0:
        progress(0, 0, f"shrinking the failure of {due[0].requirement}")
        orders = [
            ShrinkOrder(current.target, current.survey, settings.seed, each.evidence, inquiry.known, left)
            for each in due
        ]
        results = {id(order): shrunk for order, shrunk in pool.map(Job.shrink, orders)}
        for suspect, order in zip(due, orders, strict=True):
            inquiry.settle(suspect, results[id(order)])


class _Execution:
    def __init__(self, current: Run, pool: Pool, progress: Progress) -> None:
        self._run, self._pool, self._progress = current, pool, progress
        self._done = self._total = 0
        self._verdicts = Counter[Verdict]()
        self._running: dict[int, dict[int, News]] = {}
        """For each running task, the latest news of each of its items."""

    def run(self, output: Output) -> None:
        current, settings = self._run, self._run.settings
        self._progress(0, len(current.items), "starting the adapter")
        (_, probed), *_ = self._pool.map(Job.probe, [current.target] * self._probes())
        tasks = current.tasks(*probed)
        current.unfinished = {place for task in tasks for place in task.items}
        goes_on = self._do([*tasks, *_repeated(tasks, settings.repeat - 1)])
        if goes_on and settings.purpose == "baseline":
            if self._hunt(tasks, current.effort.tries_by_chance):
                self._do(_repeated(self._not_passed(tasks), current.effort.tries_of_a_failure - settings.repeat))
        elif goes_on and settings.purpose == "verdict":
            self._repeat_what_is_in_doubt(tasks)
        if current.results.robot_output:
            from sessionspec.engines import stories

            stories.write_log(current.results.robot_output, output.reserve(ROBOT_LOG))

    def _probes(self) -> int:
        """How many jobs probe the target. A probe preloads the adapter, so all that will get work do it at once."""
        adapter, most = self._run.target.file.adapter, 1 + len(self._run.items) // Effort.scenarios_in_a_batch
        return min(self._run.settings.jobs, most) if adapter and adapter.preload else 1

    def _hunt(self, tasks: Sequence[Task], tries: int) -> bool:
        """Repeats each scenario that is tagged `@chance` until it fails. Returns whether the run can go on."""
        current = self._run
        hunted = [
            replace(task, items=(place,), is_repeat=True)
            for task in tasks
            for place in task.items
            if current.catalogue.items[place].is_by_chance
        ]
        for _ in range(tries - current.settings.repeat):
            passed = {each.place for each in current.results.tries if each.check.verdict == "pass"}
            passed -= {each.place for each in current.results.tries if each.failed}
            if not self._do([task for task in hunted if task.items[0] in passed]):
                return False
        return True

    def _not_passed(self, tasks: Sequence[Task]) -> list[Task]:
        """The tasks with a check that failed or was not exercised, which a new baseline would have to list."""
        unexercised = {each.id for each in self._run.report().having("not_exercised")}
        batches = {each.batch for each in self._run.results.tries if each.failed or each.requirement in unexercised}
        return [task for task in tasks if task.items in batches]

    def _repeat_what_is_in_doubt(self, tasks: Sequence[Task]) -> None:
        current, made = self._run, list[Again]()
        task_of = {place: task for task in tasks for place in task.items}
        while due := Repeats(current, made).next(current.settings.jobs):
            made += due
            again = [
                replace(task_of[items[0]], items=items, wanted=frozenset([id]), is_repeat=True) for items, id in due
            ]
            if not self._do(again):
                return

    def _do(self, tasks: Sequence[Task]) -> bool:
        """Runs tasks, and returns whether the run can go on. If not, the results of unfinished tasks are still kept."""
        current = self._run
        self._total += sum(len(task.items) for task in tasks)
        try:
            for task, results in self._pool.map(Job.run, tasks, self._hear):
                self._running.pop(id(task), None)
                current.results.add(results)
                if results.fatal:
                    return False
                if not task.is_repeat:
                    current.unfinished -= set(task.items)
                if current.unfinished and self._has_failed_enough():
                    current.stopped, current.results.fatal = True, f"stopped by --maxfail {current.settings.maxfail}"
                    return False
        finally:
            for news in (news for of_task in self._running.values() for news in of_task.values()):
                current.results.tries += news.tries
                current.unfinished -= {news.place} if news.is_final else set()
            self._running = {}
        return True

    def _has_failed_enough(self) -> bool:
        """Whether `--maxfail` is reached. A failure that may still turn out to be a known race does not count."""
        current, maxfail = self._run, self._run.settings.maxfail
        if not maxfail:
            return False
        return len(Repeats(current, []).surely_failing()) >= maxfail

    def _hear(self, task: Task, news: News) -> None:
        of_task = self._running.setdefault(id(task), {})
        before, of_task[news.place] = of_task.get(news.place), news
        self._done += before is None
        self._verdicts.update(each.check.verdict for each in news.tries)
        self._verdicts.subtract(each.check.verdict for each in (before.tries if before else ()))
        counts = ", ".join(f"{self._verdicts[each]} {word(each)}" for each in VERDICTS if self._verdicts[each])
        self._progress(self._done, self._total, f"{'repeating' if task.is_repeat else 'checks'}: {counts}")


def _repeated(tasks: Sequence[Task], times: int) -> list[Task]:
    return [replace(task, is_repeat=True) for _ in range(times) for task in tasks]
