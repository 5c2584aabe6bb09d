"""Small changes to a module's functions, which are made in the running process."""

import ast
import contextlib
import copy
import importlib
import inspect
import sys
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

Line = tuple[str, int]
Change = tuple[ast.AST, str, Any]
"""A node, what is done to it, and what takes its place."""


@dataclass(frozen=True)
class Mutation:
    module: str
    number: int
    line: int
    what: str


def mutations_of(module: str, *, only_omissions: bool) -> list[Mutation]:
    changes = _changes(ast.parse(inspect.getsource(importlib.import_module(module))))
    found = (Mutation(module, n, getattr(node, "lineno", 0), what) for n, (node, what, _) in enumerate(changes))
    return [mutation for mutation in found if mutation.what.startswith("omit") or not only_omissions]


@contextlib.contextmanager
def applied(mutation: Mutation) -> Iterator[None]:
    module = importlib.import_module(mutation.module)
    tree = ast.parse(inspect.getsource(module))
    old, _, new = _changes(tree)[mutation.number]

    class Replace(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> Any:
            return new if node is old else self.generic_visit(node)

    mutated = compile(ast.fix_missing_locations(Replace().visit(tree)), str(module.__file__), "exec")
    codes = {code.co_qualname: code for code in _codes(mutated)}
    originals = {function: function.__code__ for function in _functions(module)}
    try:
        for function, code in originals.items():
            function.__code__ = codes[code.co_qualname]
        yield
    finally:
        for function, code in originals.items():
            function.__code__ = code


def trace(package: str, note: Callable[[Line], object]) -> None:
    """From now on, tells `note` of each line of the package that is run."""

    def on_line(frame: FrameType, *_: object) -> Any:
        if not (module := frame.f_globals.get("__name__", "")).startswith(package):
            return None
        note((module, frame.f_lineno))
        return on_line

    threading.settrace(on_line)
    sys.settrace(on_line)


def _changes(tree: ast.Module) -> list[Change]:
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    nodes = dict.fromkeys(node for function in functions for part in function.body for node in ast.walk(part))
    return [(node, what, new) for node in nodes for what, new in _changes_of(node)]


def _changes_of(node: ast.AST) -> Iterator[tuple[str, Any]]:
    match node:
        case (
            ast.Expr(ast.Call())
            | ast.Raise()
            | ast.AugAssign()
            | ast.Assign([ast.Attribute() | ast.Tuple([ast.Attribute(), *_])])
        ):
            if "super()" not in ast.unparse(node):  # without it the function would lose its closure
                yield f"omit {_shown(node)}", ast.Pass()
        case ast.For(iter=ast.Tuple() as choices):
            for choice, fewer in _without_each(choices, "elts"):
                yield f"omit {_shown(choice)} from the loop", _with(node, iter=fewer)
        case ast.With([ast.withitem(optional_vars=None) as item], body):
            yield f"run without {_shown(item)}", body
        case ast.If(test) | ast.IfExp(test):
            for value in (True, False):
                yield f"take {_shown(test)} as {value}", _with(node, test=ast.Constant(value))
        case ast.BoolOp(values=values):
            for operand, fewer in _without_each(node, "values"):
                yield f"drop {_shown(operand)} from {_shown(node)}", fewer if len(values) > 2 else fewer.values[0]
        case ast.Call(keywords=[_, *_]):
            for keyword, fewer in _without_each(node, "keywords"):
                yield f"call {_shown(node.func)} without {_shown(keyword)}", fewer
        case ast.Compare(ops=[ast.Lt() | ast.Gt() as strict]):
            yield f"let {_shown(node)} be equal", _with(node, ops=[ast.LtE() if type(strict) is ast.Lt else ast.GtE()])


def _without_each(node: ast.AST, field: str) -> Iterator[tuple[ast.AST, Any]]:
    parts = getattr(node, field)
    return ((part, _with(node, **{field: [other for other in parts if other is not part]})) for part in parts)


def _with(node: ast.AST, **fields: object) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _shown(node: ast.AST) -> str:
    return f"`{ast.unparse(node)[:70]}`"


def _codes(code: CodeType) -> Iterator[CodeType]:
    for inner in (constant for constant in code.co_consts if isinstance(constant, CodeType)):
        yield from (inner, *_codes(inner))


def _functions(module: ModuleType) -> Iterator[FunctionType]:
    classes = (each for each in vars(module).values() if isinstance(each, type))
    for member in (member for owner in (module, *classes) for member in vars(owner).values()):
        function = inspect.unwrap(getattr(member, "func", None) or getattr(member, "fget", member))
        if isinstance(function, FunctionType) and function.__code__.co_filename == module.__file__:
            yield function
