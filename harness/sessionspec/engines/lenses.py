"""Makes a scenario's final claims again from elsewhere: a second process, after a restart, and after a kill.

One process cannot be both shut down and killed, so a scenario is played once for each. A batch of scenarios shares
each start. Unless the target is slow, every scenario gets a kill of its own, right after its last step.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from sessionspec.checks.conversation import next_turn
from sessionspec.driver.lab import Lab
from sessionspec.driver.rig import Rig
from sessionspec.driver.world import MAIN, SECOND_PROCESS, World
from sessionspec.engines.outcome import attempt, lacking, leaves_store_sound
from sessionspec.reports.model import Outcome
from sessionspec.spec.requirements import Item
from sessionspec.vocabulary import Reach

Play = Callable[[Item, World], None]


@dataclass(frozen=True)
class Lens:
    name: str
    needs: str
    prepare: Callable[[Rig], object]
    slot: str = MAIN

    def look(self, world: World) -> None:
        if self.slot == MAIN:
            world.processes_ended()
        with world.acting_in(self.slot):
            for claim in world.claims:
                claim()
        # A turn in the second process would overtake the first, whose ending is yet to be looked at.
        if self.slot == MAIN:
            next_turn(world)


SECOND = Lens("from a second process", "shared", lambda rig: rig.kill(SECOND_PROCESS), SECOND_PROCESS)
KILL = Lens("after a kill", "durable", Rig.kill)
RESTART = Lens("after a restart", "durable", Rig.stop)
LENSES = (SECOND, KILL, RESTART)


def check_name(item: Item, lens: Lens | None) -> str:
    return f"{item.name} [{lens.name}]" if lens else item.name


@dataclass(frozen=True)
class Round:
    lenses: list[Lens]
    live_turn: bool
    """Whether the first process takes the next turn too. That may save what it had left unsaved."""


@dataclass
class Viewing:
    """Judges a batch of scenarios. `outcomes` gets one for each scenario, and one for each of its lenses."""

    lab: Lab
    play: Play
    seed: int
    outcomes: dict[tuple[Item, Lens | None], Outcome] = field(default_factory=dict)
    seconds: dict[Item, float] = field(default_factory=dict)

    def run(self, batch: Sequence[Item], *, with_lenses: bool) -> None:
        lenses = [lens for lens in LENSES if with_lenses and self.lab.profile.declaration.offers(lens.needs)]
        # A scenario that ends processes itself has made its own choice of ending, and is dear to play twice.
        if batch[0].reach is not Reach.SESSIONS or KILL not in lenses:
            self._round(batch, Round(lenses, live_turn=True))
        else:
            self._round(batch, Round([lens for lens in lenses if lens is not KILL], live_turn=True))
            again = [item for item in batch if item.has_claims and self.outcomes[item, None].verdict == "pass"]
            for part in [again] if self.lab.profile.is_slow else [[item] for item in again]:
                self._round(part, Round([KILL], live_turn=False))
        for item in (item for item in batch if item.has_claims and with_lenses):
            for lens in LENSES:
                self.outcomes.setdefault((item, lens), self._unmade(item, lens, lenses))

    def _unmade(self, item: Item, lens: Lens, offered: list[Lens]) -> Outcome:
        if (first := self.outcomes[item, None]).verdict == "unsupported":
            return first
        if lens not in offered:
            return lacking([lens.needs])
        return Outcome(verdict="not_exercised", message="the scenario had not passed up to there")

    def _round(self, batch: Sequence[Item], round: Round) -> None:
        for suspect in self._on_one_store(batch, round):
            self.lab.discard()
            self._round([suspect], round)

    def _on_one_store(self, batch: Sequence[Item], round: Round) -> Iterator[Item]:
        """Yields each scenario whose failure may be another's doing. Its verdict is the one that it gets alone."""
        waiting: dict[Item, World] = {}
        for item in batch:
            world = World(self.lab, own_store=item.reach is Reach.STORE, seed=self.seed)
            after_a_failure = world.rig.has_failed
            outcome = self._attempt(item, world, partial(self._play, item, world, round))
            sound = leaves_store_sound(world, outcome)
            repeat = after_a_failure and not sound
            if not repeat and ((item, None) not in self.outcomes or outcome.verdict in ("fail", "error")):
                self.outcomes[item, None] = outcome
            if outcome.verdict == "pass" and item.has_claims and round.lenses:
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
        for lens in round.lenses:
            if not waiting:
                break
            ready = attempt(last, partial(_prepare, lens, last, in_company))
            for item, world in list(waiting.items()):
                outcome = self._attempt(item, world, partial(lens.look, world)) if ready.verdict == "pass" else ready
                self.outcomes[item, lens] = outcome
                if outcome.verdict in ("fail", "error"):
                    del waiting[item]
                if outcome is ready or not leaves_store_sound(world, outcome):
                    doubtful.append(item)
                    waiting.pop(item, None)
        return doubtful

    def _attempt(self, item: Item, world: World, work: Callable[[], None]) -> Outcome:
        began = time.monotonic()
        with world.in_focus():
            outcome = attempt(world, work)
        self.seconds[item] = self.seconds.get(item, 0.0) + time.monotonic() - began
        return outcome


def _prepare(lens: Lens, last: World, in_company: bool) -> None:
    if in_company:
        last.take_stock()  # the batch's last scenario may have left sessions that no step names
    lens.prepare(last.rig)
