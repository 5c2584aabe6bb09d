"""Hooks for a plain `behave` run, on `SESSIONSPEC_TARGET` or else the reference."""

from typing import Any

from sessionspec.checks.conversation import next_turn
from sessionspec.driver.driver import ambient_driver
from sessionspec.driver.world import World
from sessionspec.engines.rechecks import RECHECKS
from sessionspec.errors import NotExercised, Unsupported
from sessionspec.requirements import Tags


def before_scenario(context: Any, scenario: Any) -> None:
    context.world = World(ambient_driver())
    if lacking := context.world.declared.lacks(Tags.read(scenario.effective_tags, str(scenario.location)).needs):
        scenario.skip(f"needs {', '.join(lacking)}")
    context.world.take_stock()


def after_scenario(context: Any, scenario: Any) -> None:
    """Makes the final claims again, from every place that the target allows."""
    world, sound = context.world, False
    try:
        if scenario.status == "passed":
            next_turn(world)
            for recheck in (recheck for recheck in RECHECKS if world.notes.claims and world.can(recheck.needs)):
                recheck.prepare(world.instance)
                recheck.look(world)
        sound = not scenario.status.has_failed()
    except (NotExercised, Unsupported):
        sound = True
    finally:
        world.close(sound=sound)
