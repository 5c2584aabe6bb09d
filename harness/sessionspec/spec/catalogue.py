"""Collects the shipped suites and a user's cases."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from sessionspec import paths
from sessionspec.engines import gherkin
from sessionspec.errors import SetupError
from sessionspec.requirements import Item, Requirement, area_of, in_order, resembles_shipped
from sessionspec.spec.modules import import_file, import_steps
from sessionspec.text import did_you_mean

ENGINES = ("behave", "robot", "hypothesis")


@dataclass
class Catalogue:
    requirements: dict[str, Requirement] = field(default_factory=dict)
    items: list[Item] = field(default_factory=list)

    def find(self, id: str) -> Requirement:
        if id.upper() not in self.requirements:
            raise SetupError(f"there is no requirement '{id}'. {did_you_mean(id, self.requirements)}")
        return self.requirements[id.upper()]

    def select(self, words: Iterable[str]) -> set[str]:
        """The ids that areas and ids name."""
        chosen = set()
        for word in words:
            named = {id for id in self.requirements if word.strip().upper() in (id, area_of(id))}
            if not named:
                valid = [*self.requirements, *map(area_of, self.requirements)]
                raise SetupError(f"--only: '{word}' is neither an area nor an id. {did_you_mean(word, valid)}")
            chosen |= named
        return chosen

    def add(self, found: Iterable[tuple[Requirement, Item]], *, shipped: bool) -> None:
        """Shipped ids are worded in `features/` alone. A case's own id is worded by the first case that has it."""
        for requirement, item in found:
            if requirement.id not in self.requirements:
                if resembles_shipped(area_of(requirement.id)) and not (shipped and item.engine == "behave"):
                    hint = did_you_mean(requirement.id, self.requirements)
                    raise SetupError(
                        f"{requirement.where or item.where}: there is no requirement {requirement.id}. {hint} "
                        "An id of your own needs an area of your own, such as MYAPP-1."
                    )
                self.requirements[requirement.id] = requirement
            if item not in self.items[-1:]:
                self.items.append(item)

    def require_distinct_names(self) -> None:
        """A baseline knows a check by its name."""
        first: dict[tuple[str, str], Item] = {}
        for item in self.items:
            for id in item.requirements:
                if (other := first.setdefault((id, item.name), item)) is not item:
                    raise SetupError(f"{item.where}: {id} already has a check named '{item.name}', at {other.where}")


def load(cases: Sequence[Path] = (), engines: Sequence[str] = ENGINES) -> Catalogue:
    """Robot Framework and Hypothesis are only imported if their engine is asked for."""
    catalogue = Catalogue()
    for folder in cases:
        if not folder.exists():
            raise SetupError(f"cases: there is no folder {folder}")
        if not _files([folder], ".feature", ".robot", ".py"):
            raise SetupError(f"cases: there is no .feature, .robot or .py file in {folder}")
    # A case's Python files come first, since they may define steps.
    gherkin.register_steps()
    modules = [import_steps(path) for path in _files(cases, ".py")]
    gherkin.register_steps()
    catalogue.add(gherkin.collect(_files([paths.FEATURES], ".feature")), shipped=True)
    catalogue.add(gherkin.collect(_files(cases, ".feature")), shipped=False)
    if "robot" in engines:
        from sessionspec.engines import stories

        catalogue.add(stories.collect(_files([paths.ROBOT], ".robot")), shipped=True)
        catalogue.add(stories.collect(_files(cases, ".robot"), rehearse=True), shipped=False)
    if "hypothesis" in engines:
        from sessionspec.engines import machine

        catalogue.add(machine.collect(map(import_file, _files([paths.PROPERTIES], ".py"))), shipped=True)
        catalogue.add(machine.collect(modules), shipped=False)
    catalogue.require_distinct_names()
    catalogue.requirements = {id: catalogue.requirements[id] for id in sorted(catalogue.requirements, key=in_order)}
    return catalogue


def _files(folders: Iterable[Path], *suffixes: str) -> list[Path]:
    """Each once, though one folder may be inside another."""
    found: dict[Path, Path] = {}
    for folder in folders:
        for path in [folder] if folder.is_file() else sorted(folder.rglob("*")):
            # Editors and archives leave hidden twins, such as `._case.feature`.
            hidden = any(part[0] == "." for part in path.relative_to(folder).parts)
            if path.suffix.lower() in suffixes and path.is_file() and not hidden:
                found.setdefault(path.resolve(), path)
    return list(found.values())
