import runpy
import subprocess
import sys

import pytest

from made_reports import EXCUSED, PASSING, RED, judged, report, saved
from running import ROOT
from sessionspec import paths
from sessionspec.errors import SetupError

SCRIPT = ROOT / "scripts/implementations.py"
render = runpy.run_path(str(SCRIPT))["render"]


def test_the_page_has_areas_versions_commands_and_findings(tmp_path):
    folders = saved(tmp_path / "a", EXCUSED), saved(tmp_path / "b", report(PASSING, version="1.1", seed=7))
    command = [sys.executable, SCRIPT, *folders]
    page = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "| Target | CREATE | LIST | FORK |" in page
    assert "| store@1.1 | 1/1 | - | - |\n| store@1.2 | 1/1 | 0/2 | - |" in page
    clean, flawed = page.split("## store@")[1:]
    assert (
        "sessionspec run store@1.1 --seed 7\n" in clean and "Version 1.1 of store" in clean and "No finding." in clean
    )
    assert "promise:\n\n- [LIST-1](spec.md#list-1) (MUST): it forgets.\\\n  `sessionspec run --only LIST-1`" in flawed
    assert "(SHOULD): what was seen" in flawed and "(MUST): Not exercised: it never compacts." in flawed


def test_a_reason_keeps_its_code_and_is_otherwise_text():
    known = judged("LIST-1", "known", known="Defect: `get_all` drops <b> and\n`a` `b`, not `c.")
    assert r": `get_all` drops \<b\> and `a` `b`, not \`c." in render([report(PASSING, known)])


def test_the_command_says_what_narrowed_the_run():
    assert "sessionspec run store@1.2 --engine behave\n" in render([report(PASSING, selection="--engine behave")])


def test_a_later_report_replaces_what_it_judged():
    again = report(judged("CREATE-1"), judged("LIST-1", "pass"), selection="--only LIST-1")
    page = render([RED["failed"], again])
    assert "| store@1.2 | 1/1 | 1/1 |" in page and "sessionspec run store@1.2\n" in page


@pytest.fixture
def shipped_baseline(tmp_path, monkeypatch):
    monkeypatch.setattr(paths, "TARGETS", tmp_path)
    (tmp_path / "store").mkdir()
    (tmp_path / "store/target.toml").write_text('adapter.command = ["x"]\ninstall = {version = "1.2", pip = ["x"]}')
    return tmp_path / "store/baseline.toml"


def test_reasons_come_from_the_shipped_baseline(shipped_baseline):
    shipped_baseline.write_text('[known.LIST-1]\nreason = "Defect: new."\nchecks = ["Scenario 1"]')
    assert ": new.\\\n  `sessionspec run --only LIST-1 --no-baseline`" in render([RED["failed"]])
    with pytest.raises(SetupError, match="failed: LIST-1"):
        render([report(PASSING, judged("LIST-1", "fail", "fail"))])


@pytest.mark.parametrize(("verdict", "remark"), [("pass", " The race did not show in this run."), ("fail", "")])
def test_a_known_race_is_a_finding_whether_or_not_it_showed(shipped_baseline, verdict, remark):
    shipped_baseline.write_text('known.LIST-1 = {reason="Defect: a race.", checks=["Scenario 1"], intermittent=true}')
    page = render([report(PASSING, judged("LIST-1", verdict))])
    assert "| store@1.2 | 1/1 | 0/1 |" in page and f": a race.{remark}\\\n" in page


@pytest.mark.parametrize("made", [*RED.values(), report(PASSING, shard=(1, 2))])
def test_only_a_finished_run_that_agrees_with_its_baseline_is_published(made):
    with pytest.raises(SetupError, match=r"store@1\.2 needs a run that"):
        render([made])


def test_a_cause_is_listed_once_under_its_kind():
    reasons = {
        "CREATE-2": "Follows from LIST-1.",
        "LIST-1": "Design: a.",
        "LIST-2": "Design: a.",
        "LIST-3": "Defect: b.",
    }
    page = render([report(PASSING, *(judged(id, "known", known=reason) for id, reason in reasons.items()))])
    defects, designs = page.partition("## Without")[0].split("Differs from this spec by design:")
    assert (defects.count("\n- "), designs.count("\n- "), "- [LIST-3]" in defects) == (1, 1, True)
    assert "a. Also [LIST-2](spec.md#list-2), [CREATE-2](spec.md#create-2)." in designs
