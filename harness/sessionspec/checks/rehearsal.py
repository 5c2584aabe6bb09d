"""Makes an action once with its writes watched, so that each of them can then be tried as a point of failure."""

import contextlib
import itertools
import random
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from sessionspec.checks.backend import excuse_unreported_bindings
from sessionspec.checks.stored import legible
from sessionspec.checks.whole import REOPENS, blaming_the_store, require_room_for_a_session, require_whole
from sessionspec.driver.checkpoints import Checkpoint, Checkpoints
from sessionspec.driver.operations import ERROR, run
from sessionspec.driver.world import World
from sessionspec.errors import Leaked, NeverStored, NotExercised, SetupError, Thwarted, Unsupported, Violation
from sessionspec.ledger.interrupted import was_reset
from sessionspec.ledger.records import Ledger
from sessionspec.process.writes import Handler, Write

WATCHABLE = f"watched_writes {REOPENS}"
ON_DISK = "a store in its scratch folders"


class Rehearsal:
    def __init__(self, world: World, act: Callable[[], None], *, with_images: bool, cold: bool = False) -> None:
        """The writes of a start count only if it is `cold`. Otherwise the sessions are open when the action begins."""
        if not world.ledger:
            raise SetupError("writes are tried on a store that has a session, so the scenario must make one first")
        self.world, world.notes.is_rehearsed = world, True
        world.settle()
        world.instance.stop()
        excuse_unreported_bindings(world)
        self.checkpoints = Checkpoints(world.instance)
        self.before = self.after = world.ledger
        self._start, self._likeliest = self.checkpoints.take(), 0
        self._require_store_on_disk()
        self.writes: list[Write] = []
        self.images: list[Checkpoint] = []
        """The store just before each of the writes."""

        def note(write: Write) -> None:
            if not write.is_point:
                return
            self.writes.append(write)
            self.images += [self.checkpoints.take()] if with_images else []

        with self.watching(note, cold=cold):
            act()
            world.settle()
        self.after, self._end = world.ledger, self.checkpoints.take()
        self._require_writes_seen()
        if not self.writes:
            raise Unsupported("an action that writes to its scratch folders")
        try:
            self.judge(self._end, [self.after], is_done=True)
        except Violation as error:
            raise Thwarted(f"even with nothing in its way, the action does not last: {error}") from None

    @property
    def changed(self) -> list[str]:
        return [name for name, record in self.after.items() if record != self.before.get(name)]

    @contextlib.contextmanager
    def watching(self, handler: Handler, *, cold: bool = False) -> Iterator[None]:
        """From the store as it was before the action."""
        world, instance = self.world, self.world.instance
        self.checkpoints.restore(self._start)
        world.assume(self.before)
        instance.is_watched = True
        try:
            for session in (session for session in world.sessions.values() if world.exists(session) and not cold):
                with contextlib.suppress(NeverStored):
                    world.handle(session)
            with world.driver.resources.launcher.watcher.handling(instance.sandbox.disk, handler):
                yield
        finally:
            instance.is_watched = False

    def sample(self, points: Sequence[int], most: int, most_where_slow: int) -> Iterator[int]:
        """Places in `writes`: that many, chosen by the seed, and then more for as long as the budget lasts."""
        world, order = self.world, self._by_variety(points)
        count = most_where_slow if world.driver.survey.is_slow else most
        yield from sorted(order[:count])
        deadline = time.monotonic() + world.driver.sweep_seconds
        while count < len(order) and time.monotonic() < deadline:
            yield order[count]
            count += 1
        tried, of = world.notes.writes or (0, 0)
        world.notes.writes = tried + min(count, len(order)), of + len(order)
        self.checkpoints.restore(self._end)
        world.assume(self.after)

    def judge(
        self, store: Checkpoint, states: Sequence[Ledger], *, is_done: bool = False, sure_ids: bool = True
    ) -> None:
        """Requires the store to be in one of the states. Looking changes it, so each gets a fresh copy."""
        errors: dict[int, Violation] = {}
        for place in sorted(range(len(states)), key=lambda place: place != self._likeliest):
            self.checkpoints.restore(store)
            try:
                with blaming_the_store():
                    self._require(states[place], is_done, sure_ids)
            except Violation as error:
                errors[place] = error
            else:
                self._likeliest = place
                return
        first, last = errors[0], errors[len(states) - 1]
        if first.message != last.message:
            first.message = f"it is neither as after ({first.message}) nor as before ({last.message})"
        raise first

    def _require(self, state: Ledger, is_done: bool, sure_ids: bool) -> None:
        world, changed = self.world, self.changed or list(self.before)[:1]
        # A delete that was cut off may have removed a part. Then it must be possible to finish it.
        deleting = [name for name in self.changed if name in state and state[name].deleted and not is_done]
        world.assume({name: record for name, record in state.items() if name not in deleting})
        if sure_ids and world.can("list"):
            self._require_none_listed_early(state)
        require_whole(world, changed, unlisted=() if sure_ids else changed)
        for name in deleting:
            world.assume({**world.ledger, name: self.before[name]})
            run(world, "delete again", world.sessions[name], ERROR)
            require_whole(world, ())
        if not any(world.ledger[name].acknowledged for name in changed if name in world.ledger):
            require_room_for_a_session(world, self.after[changed[0]].key)

    def _require_none_listed_early(self, state: Ledger) -> None:
        """A session that is listed has to be judged as one. The empty session that a reset begins does no harm."""
        for name, record in self.after.items():
            known = state[name].ids if name in state else []
            if record.id not in known and not (name in self.before and was_reset(self.before[name], record)):
                for row in (row for row in self.world.listing(record.scope) if record.id and row["id"] == record.id):
                    raise Leaked(f"the list already shows {name} as {row['id']}")

    def _require_store_on_disk(self) -> None:
        """Judging takes a turn. If that is still there once the folders are put back, they are not the store."""
        driver = self.world.driver
        for again in (False, True) if driver.store_is_on_disk is None else ():
            try:
                self.judge(self._start, [self.before], is_done=True)
            except Violation as error:
                if not again:
                    raise Thwarted(f"the sessions do not even last through a restart: {error}") from None
                driver.store_is_on_disk = False
        if driver.store_is_on_disk is False:
            raise Unsupported(ON_DISK)
        driver.store_is_on_disk = True

    def _require_writes_seen(self) -> None:
        """A file that gains the action's turns by no watched call was written in a way that cannot be tried."""
        said_before = {turn.marker for record in self.before.values() for turn in record.turns}
        said = {turn.marker for record in self.after.values() for turn in record.turns} - said_before
        filled = {write.path for write in self.writes if write.brings_content}
        files = {path: entry for path, entry in self._end.image.items() if not path.endswith(".log")}
        seen = {entry.blocks for path, entry in files.items() if any(map(Path(path).is_relative_to, filled))}
        for path, entry in files.items():
            if entry.blocks not in seen and any(marker.encode() in legible(entry.blocks) for marker in said):
                raise NotExercised(f"`{Path(path).name}` was written by no call that can be watched, as through mmap")

    def files_with_turns(self) -> set[Path]:
        """The files that hold a prompt before the action or after it, other than logs."""
        markers = [turn.marker.encode() for record in self.after.values() for turn in record.turns + record.forgotten]
        files = {(path, entry.blocks) for store in (self._start, self._end) for path, entry in store.image.items()}
        contents = ((Path(path), legible(blocks)) for path, blocks in files if not path.endswith(".log"))
        return {path for path, content in contents if any(marker in content for marker in markers)}

    def _by_variety(self, points: Sequence[int]) -> list[int]:
        """One of each kind of write in turn, and those beside the files that hold sessions before logs and caches."""
        folders = {path.parent for path in self.files_with_turns()}
        kinds: dict[tuple[object, ...], list[int]] = {}
        for point in random.Random(self.world.seed).sample(points, len(points)):
            around = self.writes[max(0, point - 1) : point + 1]
            is_aside = all(write.path.parent not in folders or write.path.suffix == ".log" for write in around)
            kinds.setdefault((is_aside, *((write.call, write.path.suffix) for write in around)), []).append(point)
        tiers = ([each for kind, each in kinds.items() if kind[0] is is_aside] for is_aside in (False, True))
        return [point for tier in tiers for row in itertools.zip_longest(*tier) for point in row if point is not None]


@contextlib.contextmanager
def saying_when(when: str) -> Iterator[None]:
    try:
        yield
    except Violation as error:
        error.message = f"{when}: {error.message}"
        raise


def describe(write: Write, number: int, of: int) -> str:
    return f"write {number} of {of} (`{write.call}` {'to' if write.needs_room else 'of'} `{write.path.name}`)"
