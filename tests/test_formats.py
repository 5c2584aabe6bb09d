"""What a release stored still opens whole, and what it offered is still there. The reference's tests have its own."""

import json
import tomllib

import pytest
import typer.main

import sessionspec
from running import ROOT
from sessionspec import vocabulary
from sessionspec.baseline.file import read_baseline
from sessionspec.cli import app
from sessionspec.protocol.declaration import NEEDS, REQUIRED_METHODS
from sessionspec.reports.model import read_report
from sessionspec.spec import catalogue
from sessionspec.target.resolve import resolve, shipped_names

FORMAT_1 = ROOT / "tests/formats/1"


@pytest.mark.parametrize(
    ("name", "parse", "read"),
    [
        ("target.toml", tomllib.loads, lambda path: resolve(str(path)).file),
        ("baseline.toml", tomllib.loads, read_baseline),
        ("report.json", json.loads, read_report),
    ],
)
def test_a_file_of_format_1_loses_nothing(name, parse, read):
    stored, opened = parse((FORMAT_1 / name).read_text("utf-8")), read(FORMAT_1 / name)
    assert opened.model_dump(mode="json", exclude_unset=True, by_alias=True) == stored


def test_a_case_of_spec_1_0_still_has_all_its_steps():
    loaded = catalogue.load([FORMAT_1 / "case.feature"], engines=())
    assert loaded.items[-1].requirements == ("CASE-CREATE-1",)
    assert loaded.items[-1].has_claims


def offered():
    """Every name that a user's program, case or baseline may have in it."""
    for name, command in typer.main.get_command(app).commands.items():
        flags = [flag for param in command.params for flag in (*param.opts, *param.secondary_opts) if flag[0] == "-"]
        yield from (f"command {name} {flag}".strip() for flag in ("", *flags))
    yield from (f"api {name}" for name in sessionspec.__all__)
    yield from (f"protocol {name}" for name in (*REQUIRED_METHODS, *NEEDS))
    yield from (f"target {name}" for name in shipped_names())
    yield from (f"step {step.template}" for step in vocabulary.steps())
    yield from (f"check {id} {item.name}" for item in catalogue.load().items for id in item.requirements)


def test_every_name_of_release_1_is_still_there():
    assert set((FORMAT_1 / "names.txt").read_text("utf-8").splitlines()) - set(offered()) == set()
