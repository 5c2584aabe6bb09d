"""Changes of release on one store: an earlier release writes it, and the release under test takes it over."""

import contextlib
from dataclasses import replace

from sessionspec.checks.backend import excuse_unreported_bindings
from sessionspec.checks.releases import UPGRADES
from sessionspec.checks.whole import require_whole
from sessionspec.driver import views
from sessionspec.driver.turn import take_turn, with_answers
from sessionspec.driver.world import World
from sessionspec.errors import AdapterError, NotExercised, Unsupported, Violation
from sessionspec.ledger.interrupted import unsure
from sessionspec.vocabulary import Reach, action, lookup, perform

KINDS = (
    ('a session "long" with 30 turns',),
    ('a session "compacted" with 5 turns', '"compacted" is compacted'),
    ('a session "parent" with 2 turns', '"parent" is forked as "fork"', '"fork" takes a turn'),
    ('a session "reset" with 2 turns', '"reset" is reset', '"reset" takes a turn'),
    ('a session "renamed" with 1 turn', '"renamed" is renamed'),
    ('a session "deleted" with 1 turn', '"deleted" is deleted'),
    ('a session "with tools" with 1 turn', '"with tools" takes a turn that calls a tool'),
)


@action("the earlier release is in use", UPGRADES, Reach.STORE)
def use_earlier(world: World) -> None:
    world.settle()
    world.switch(to_earlier=True)


@action("a session of every kind that the implementation has", reach=Reach.PROCESSES)
def every_kind(world: World) -> None:
    """Long, compacted, forked, reset, renamed and deleted ones, and one with a tool call."""
    for sentences in KINDS:
        if not world.declared.lacks(need for sentence in sentences for need in lookup(sentence)[0].needs):
            with contextlib.suppress(Unsupported):
                for sentence in sentences:
                    perform(world, sentence)


@action("the implementation is upgraded", UPGRADES, Reach.STORE)
def upgrade(world: World) -> None:
    """The earlier release first restarts and goes on with each session. What it loses itself is no upgrade's fault."""
    world.settle()
    world.instance.stop()
    excuse_unreported_bindings(world)
    try:
        require_whole(world, [name for name, record in world.ledger.items() if record.acknowledged])
    except Violation as error:
        raise NotExercised(f"the earlier release does not keep this even by itself: {error}") from None
    world.settle()
    world.switch(to_earlier=False)


@action("every session takes a turn", reach=Reach.PROCESSES)
def continue_all(world: World) -> None:
    for session in filter(world.exists, list(world.sessions.values())):
        take_turn(world, session)


@action("the earlier release is tried on every session, and the upgrade is made again", UPGRADES, Reach.STORE)
def go_back_and_forth(world: World) -> None:
    """It lists, reads and tries a turn. All of that may fail, and the later release need not see such a turn."""
    use_earlier(world)
    before = world.ledger
    for session in filter(world.exists, list(world.sessions.values())):
        for use in (views.infos, views.history, take_turn):
            with contextlib.suppress(Violation, AdapterError, NotExercised):
                use(world, session)
    world.settle()
    world.switch(to_earlier=False)
    added = {name: world.ledger[name].turns[len(record.turns) :] for name, record in before.items()}
    tried = {name: unsure(with_answers(world, turn) for turn in turns) for name, turns in added.items()}
    world.assume({name: replace(record, turns=record.turns + tried[name]) for name, record in before.items()})
