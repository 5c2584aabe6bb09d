"""A mutant is a subclass of one part of the reference, named for what it does differently."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

Part = TypeVar("Part", bound=type)


@dataclass(frozen=True)
class Mutant:
    parts: tuple[type, ...] = ()
    traits: dict[str, Any] = field(default_factory=dict)
    without: tuple[str, ...] = ()
    """Capabilities that it does not declare."""
    breaks: tuple[str, ...] = ()
    """The requirements that it must fail."""
    seen_in: tuple[str, ...] = ()
    """Public reports of its mechanism, as `project#number`."""
    spares: tuple[str, ...] = ()
    """Requirements that it must still pass, because the blame lies elsewhere."""


FAULTS: dict[str, Mutant] = {}
VARIANTS: dict[str, Mutant] = {}


def fault(
    breaks: str, seen_in: str = "", also: tuple[type, ...] = (), spares: str = "", **traits: Any
) -> Callable[[Part], Part]:
    """`also` are further parts that the fault replaces, and `traits` what it declares differently."""

    def register(part: Part) -> Part:
        FAULTS[part.__name__] = Mutant(
            (part, *also), traits, (), tuple(breaks.split()), tuple(seen_in.split()), tuple(spares.split())
        )
        return part

    return register


def variant(also: tuple[type, ...] = (), without: str = "", **traits: Any) -> Callable[[Part], Part]:
    def register(part: Part) -> Part:
        VARIANTS[part.__name__] = Mutant((part, *also), traits, tuple(without.split()))
        return part

    return register
