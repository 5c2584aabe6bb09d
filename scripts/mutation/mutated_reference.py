"""The reference's adapter with a mutation, or writing down the lines that it runs."""

import contextlib
import functools
from pathlib import Path

from mutations import Line, Mutation, applied, trace

from sessionspec_reference import adapter, preload  # noqa: F401
from sessionspec_reference.records import Json

_for_good = contextlib.ExitStack()


class Adapter(adapter.Adapter):
    def __init__(self, store: Path, model: str, options: Json) -> None:
        @functools.cache
        def note(line: Line) -> None:
            with Path(options["lines"]).open("a") as lines:
                print(*line, file=lines)

        if "mutation" in options:
            _for_good.enter_context(applied(Mutation(**options["mutation"])))
        if "lines" in options:
            trace("sessionspec_reference", note)
        super().__init__(store, model, options)
