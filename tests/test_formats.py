"""What was stored in each released format still opens whole. The reference's own formats are in its tests."""

import json
import tomllib

import pytest

from running import ROOT
from sessionspec.baseline.file import read_baseline
from sessionspec.reports.model import read_report
from sessionspec.spec import catalogue
from sessionspec.target.resolve import resolve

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
