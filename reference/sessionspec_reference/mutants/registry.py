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
    earlier: tuple[type, ...] | None = None
    """If it is a new release: the parts of the release that it is an upgrade from."""


FAULTS: dict[str, Mutant] = {}
VARIANTS: dict[str, Mutant] = {}


def fault(
    breaks: str,
    seen_in: str = "",
    also: tuple[type, ...] = (),
    spares: str = "",
    without: str = "",
    earlier: tuple[type, ...] | None = None,
    **traits: Any,
) -> Callable[[Part], Part]:
    """`also` are further parts that the fault replaces, and `traits` what it declares differently."""

    def register(part: Part) -> Part:
        lacks, ids, reports, spared = (tuple(words.split()) for words in (without, breaks, seen_in, spares))
        FAULTS[part.__name__] = Mutant((part, *also), traits, lacks, ids, reports, spared, earlier)
        return part

    return register


def variant(
    also: tuple[type, ...] = (), without: str = "", earlier: tuple[type, ...] | None = None, **traits: Any
) -> Callable[[Part], Part]:
    def register(part: Part) -> Part:
        VARIANTS[part.__name__] = Mutant((part, *also), traits, tuple(without.split()), earlier=earlier)
        return part

    return register
