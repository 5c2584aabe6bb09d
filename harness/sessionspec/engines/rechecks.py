"""Makes a scenario's final claims again from elsewhere: a second process, after a restart, and after a kill.

One process cannot be both shut down and killed, so a scenario is played once for each. A batch of scenarios shares
each start. Unless the target is slow, every scenario gets a kill of its own, right after its last step.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from sessionspec.checks.backend import excuse_unreported_bindings
from sessionspec.checks.conversation import next_turn
from sessionspec.driver.driver import Driver
from sessionspec.driver.instance import Instance
from sessionspec.driver.world import MAIN, SECOND_PROCESS, World
from sessionspec.engines.outcome import attempt, lacking, leaves_store_sound
from sessionspec.reports.model import Outcome
from sessionspec.requirements import Item
from sessionspec.vocabulary import Reach

Play = Callable[[Item, World], None]


@dataclass(frozen=True)
class Recheck:
    name: str
    needs: str
    prepare: Callable[[Instance], object]
    client: str = MAIN

    def look(self, world: World) -> None:
        if self.client == MAIN:
            excuse_unreported_bindings(world)
        with world.acting_as(self.client):
            for claim in world.notes.claims:
                claim()
        # A turn in the second process would overtake the first, whose ending is yet to be looked at.
        if self.client == MAIN:
            next_turn(world)


SECOND = Recheck("from a second process", "shared", lambda instance: instance.kill(SECOND_PROCESS), SECOND_PROCESS)
KILL = Recheck("after a kill", "durable", Instance.kill)
RESTART = Recheck("after a restart", "durable", Instance.stop)
RECHECKS = (SECOND, KILL, RESTART)


def check_name(item: Item, recheck: Recheck | None) -> str:
    return f"{item.name} [{recheck.name}]" if recheck else item.name


@dataclass(frozen=True)
class Round:
    rechecks: list[Recheck]
    live_turn: bool
    """Whether the first process takes the next turn too. That may save what it had left unsaved."""


Outcomes = dict[Recheck | None, Outcome]
"""Of one scenario: under None its outcome in the live process, and then one for each recheck."""


@dataclass
class Batch:
    """Judges scenarios that share a store."""

    driver: Driver
    play: Play
    seed: int
    with_rechecks: bool = True
    on_news: Callable[[Item, bool], None] = lambda item, is_final: None
    """Is called when a scenario has a new outcome, and is told whether that was its last."""
    outcomes: dict[Item, Outcomes] = field(default_factory=lambda: defaultdict(dict))
    seconds: dict[Item, float] = field(default_factory=dict)
    _doubted: list[tuple[Item, Recheck, Outcome]] = field(default_factory=list)
    """Failures that may be the doing of another scenario on the same store."""

    def run(self, batch: Sequence[Item]) -> None:
        rechecks = self._rechecks
        # A scenario that ends processes itself has made its own choice of ending, and is slow to play twice.
        if batch[0].reach is not Reach.SESSIONS or KILL not in rechecks:
            self._round(batch, Round(rechecks, live_turn=True))
        else:
            self._round(batch, Round([recheck for recheck in rechecks if recheck is not KILL], live_turn=True))
            again = [item for item in batch if item.has_claims and self.outcomes[item][None].verdict == "pass"]
            for part in [again] if self.driver.survey.is_slow else [[item] for item in again]:
                self._round(part, Round([KILL], live_turn=False))
        if not any(each.verdict == "fail" for made in self.outcomes.values() for each in made.values()):
            # No scenario fails by itself, so none explains these. They stand, or nobody would hear of them.
            for item, recheck, outcome in self._doubted:
                self.outcomes[item][recheck] = outcome
        for item in batch:
            self._finish(item)

    @property
    def _rechecks(self) -> list[Recheck]:
        offers = self.driver.survey.declaration.offers
        return [recheck for recheck in RECHECKS if self.with_rechecks and offers(recheck.needs)]

    def _note(self, item: Item, recheck: Recheck | None, outcome: Outcome) -> None:
        made = self.outcomes[item]
        made[recheck] = outcome
        has_more = item.has_claims and made[None].verdict == "pass" and not set(self._rechecks) <= made.keys()
        if has_more:
            self.on_news(item, False)
        else:
            self._finish(item)

    def _finish(self, item: Item) -> None:
        if item.has_claims and self.with_rechecks:
            for recheck in RECHECKS:
                self.outcomes[item].setdefault(recheck, self._unmade(item, recheck))
        self.on_news(item, True)

    def _unmade(self, item: Item, recheck: Recheck) -> Outcome:
        if (first := self.outcomes[item][None]).verdict == "unsupported":
            return first
        if recheck not in self._rechecks:
            return lacking([recheck.needs])
        return Outcome(verdict="not_exercised", message="the scenario had not passed up to there")

    def _round(self, batch: Sequence[Item], round: Round) -> None:
        for suspect in self._on_one_store(batch, round):
            self.driver.discard()
            self._round([suspect], round)

    def _on_one_store(self, batch: Sequence[Item], round: Round) -> Iterator[Item]:
        """Yields each scenario whose failure may be another's doing, so that it is played again alone."""
        waiting: dict[Item, World] = {}
        for item in batch:
            world = World(self.driver, own_store=item.reach >= Reach.STORE, seed=self.seed)
            after_a_failure = world.instance.has_failed
            outcome = self._attempt(item, world, partial(self._play, item, world, round))
            sound = leaves_store_sound(world, outcome)
            repeat = after_a_failure and not sound
            if not repeat and (None not in self.outcomes[item] or outcome.verdict in ("fail", "error")):
                self._note(item, None, outcome)
            if outcome.verdict == "pass" and item.has_claims and round.rechecks:
                waiting[item] = world
            if item is batch[-1] or not sound:
                doubtful = self._look(waiting, round, world, in_company=len(batch) > 1)
                world.close(sound=sound and not doubtful)
                waiting = {}
                yield from doubtful if len(batch) > 1 else ()
                yield from [item] if repeat else ()

    def _play(self, item: Item, world: World, round: Round) -> None:
        if any("list" in need.split("|") for need in item.needs) or not world.can("info"):
            world.take_stock()
        self.play(item, world)
        if round.live_turn:
            next_turn(world)

    def _look(self, waiting: dict[Item, World], round: Round, last: World, in_company: bool) -> list[Item]:
        """Returns the scenarios whose failure casts doubt on the store."""
        doubtful = []
        for recheck in round.rechecks:
            if not waiting:
                break
            ready = attempt(last, partial(_prepare, recheck, last, in_company))
            for item, world in list(waiting.items()):
                outcome = self._attempt(item, world, partial(recheck.look, world)) if ready.verdict == "pass" else ready
                is_doubtful = outcome is ready or not leaves_store_sound(world, outcome)
                if is_doubtful or outcome.verdict in ("fail", "error"):
                    del waiting[item]
                if is_doubtful:
                    doubtful.append(item)
                if not (is_doubtful and in_company):
                    self._note(item, recheck, outcome)
                elif outcome.verdict == "fail" and not world.instance.shows_a_stray:
                    self._doubted.append((item, recheck, outcome))
        return doubtful

    def _attempt(self, item: Item, world: World, work: Callable[[], None]) -> Outcome:
        began = time.monotonic()
        with world.trace.resumed():
            outcome = attempt(world, work)
        self.seconds[item] = self.seconds.get(item, 0.0) + time.monotonic() - began
        return outcome


def _prepare(recheck: Recheck, last: World, in_company: bool) -> None:
    if in_company:
        last.take_stock()  # the batch's last scenario may have left sessions that no step names
    recheck.prepare(last.instance)
