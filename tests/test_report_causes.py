"""One bug fails many requirements, and is reported once."""

from markdown_it import MarkdownIt

from made_reports import check, judged, report
from running import sessionspec
from sessionspec.reports.causes import causes
from sessionspec.reports.model import Evidence


def failing(id, *staged, level="MUST", kind="lost", **more):
    return judged(id, check("fail", kind=kind, **more, evidence=Evidence(staged=list(staged))), level=level)


def grouped(*requirements):
    return [[each.id for each in (cause.lead, *cause.followers)] for cause in causes(report(*requirements))]


def test_the_shortest_failure_leads_those_that_stage_all_of_it():
    found = grouped(failing("A-1", "compaction", "fork"), failing("B-1", "compaction"), failing("C-1", "delete"))
    assert found == [["B-1", "A-1"], ["C-1"]]


def test_a_restart_in_common_joins_only_failures_of_one_kind():
    found = grouped(
        failing("A-1", "stop"), failing("B-1", "stop", "fork"), failing("C-1", "stop", "fork", kind="order")
    )
    assert found == [["A-1", "B-1"], ["C-1"]]


def test_failed_calls_with_nothing_else_in_common_are_joined_by_their_message():
    said = {"A-1": "turn failed: no row 7f3a", "B-1": "turn failed: no row 0c21", "C-1": "turn failed: bad JSON"}
    found = grouped(*(failing(id, kind="call failed", message=message) for id, message in said.items()))
    assert found == [["A-1", "B-1"], ["C-1"]]


def test_what_decides_the_status_never_hides_under_what_does_not():
    assert grouped(failing("A-1", "fork", level="SHOULD"), failing("B-1", "fork", "delete")) == [["B-1"], ["A-1"]]


def test_a_report_without_the_evidence_is_not_grouped():
    assert grouped(judged("A-1", "fail"), judged("B-1", "fail")) == [["A-1"], ["B-1"]]


def test_one_fault_gives_one_bug_report(tmp_path):
    fault = ("--fault", "store_keeps_the_old_id", "--only", "CREATE-2,ROTATE-1", "--engine", "behave")
    ran = sessionspec(tmp_path, "run", "reference", *fault)
    assert ran.verdicts == {"CREATE-2": "fail", "ROTATE-1": "fail"}
    (written,) = (ran.out / "bug-reports").iterdir()
    page = MarkdownIt().render(written.read_text())
    assert written.name == "ROTATE-1.md"
    assert all(part in page for part in ("is compacted by an overflow", "MUST", "but list shows", "CREATE-2", "--only"))
