from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from made_reports import EXCUSED, NASTY, PASSING, RAW, RED, check, judged, report, written_by_a_stranger
from sessionspec.errors import SetupError
from sessionspec.reports import badge, junit, markdown, summary, terminal, webpage
from sessionspec.reports.output import REPORTS, output_folder
from sessionspec.text import printable

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
GREEN = badge.COLOURS["pass"]


def cases(made):
    root = ElementTree.fromstring(junit.render(made))
    return {(case.get("classname"), case.get("name")): [each.tag for each in case] for case in root.iter("testcase")}


def red_cases(made):
    root = ElementTree.fromstring(junit.render(made))
    return int(root.get("failures")) + int(root.get("errors"))


def test_a_run_that_passed_is_green_in_every_format():
    made = report(PASSING)
    assert red_cases(made) == 0
    assert GREEN in badge.render(made)
    assert summary.render(made).startswith(f"## {summary.SIGNS['pass']} sessionspec on `store 1.2`: passed")
    assert 'id="conclusion" class="pass"' in webpage.render(made)


@pytest.mark.parametrize("made", RED.values(), ids=RED)
def test_a_run_that_does_not_exit_with_0_is_green_in_no_format(made):
    assert made.exit_status
    assert red_cases(made) > 0
    assert GREEN not in badge.render(made) and "pass" not in badge.render(made)
    assert summary.SIGNS["pass"] not in summary.render(made) and made.conclusion[1] in summary.render(made)
    assert f'id="conclusion" class="{"fail" if made.exit_status == 1 else "error"}"' in webpage.render(made)


@pytest.mark.parametrize("render", [junit.render, summary.render, webpage.render])
def test_a_stale_entry_is_named(render):
    assert "known.CREATE-1" in render(RED["stale"])


def test_junit_has_a_case_for_each_check_of_each_engine():
    checks = check("pass"), check("fail", "A story", "robot"), check("fail", "A machine", "hypothesis")
    assert cases(
        report(judged("LIST-1", *checks, check("not_exercised", "Later")), judged("LIST-2", "error", "fail"))
    ) == {
        ("sessionspec", "The run as a whole"): ["error"],
        ("LIST-1", "A scenario (behave)"): [],
        ("LIST-1", "A story (robot)"): ["failure"],
        ("LIST-1", "A machine (hypothesis)"): ["failure"],
        ("LIST-1", "Later (behave)"): ["skipped"],
        ("LIST-2", "Scenario 1 (behave)"): ["error"],
        ("LIST-2", "Scenario 2 (behave)"): ["failure"],
    }


def test_a_junit_failure_has_enough_to_fix_it_from():
    details = ElementTree.fromstring(junit.render(RED["failed"])).find(".//*[@classname='LIST-1']/failure").text
    for part in ("Title of LIST-1", "what was seen", "user: turn 2", "user: a stray", "sessionspec run --only LIST-1"):
        assert part in details


def test_what_is_excused_is_skipped_in_junit_and_never_passes():
    assert EXCUSED.exit_status == 0 == red_cases(EXCUSED)
    assert {id for (id, _), tags in cases(EXCUSED).items() if not tags} == {"sessionspec", "CREATE-1"}
    assert {id for id, _ in cases(EXCUSED)} > {each.id for each in EXCUSED.requirements}
    assert "known: Defect: it forgets." in junit.render(EXCUSED)


@pytest.mark.parametrize(
    ("made", "message"),
    [
        (EXCUSED, "1 of 6 pass, 1 fail, 1 known"),
        (report(PASSING, selection="--quick"), "1 of 1 pass, partial run"),
        (report(PASSING, shard=(1, 2)), "1 of 1 pass, partial run"),
        (RED["failed"], "1 fail"),
        (RED["stale"], "stale baseline"),
        (RED["incomplete"], "incomplete"),
    ],
)
def test_the_badge_says_what_keeps_it_from_being_green(made, message):
    assert ElementTree.fromstring(badge.render(made))[0].text == f"sessionspec 1.0: {message}"
    assert GREEN not in badge.render(made)


def test_the_summary_has_areas_findings_reasons_and_what_would_unlock():
    page = summary.render(EXCUSED)
    assert "| Area | fail | known | pass | not exercised | unsupported | deselected |" in page
    assert "| LIST | 1 | 1 |  | 1 |  |  |" in page
    assert "FAIL LIST-2 (SHOULD)" in page and "rerun:   sessionspec run --only LIST-2" in page
    assert "| LIST-1 | Title of LIST-1 | Defect: it forgets. |" in page
    assert "`fork` (1 requirement)" in page


@pytest.fixture
def strange(tmp_path):
    return written_by_a_stranger(tmp_path / "stranger", complete=False, error="it broke", selection="--quick")


def test_no_file_has_a_control_character_or_a_lone_surrogate(strange, tmp_path):
    with output_folder(tmp_path / "out") as output:
        output.write_reports(strange)
    for name in REPORTS:
        written = (tmp_path / "out" / name).read_bytes().decode()
        assert not set(RAW) & set(written), name
        assert "\\ud800" in written, name


def test_an_id_cannot_name_a_file_outside_the_folder(tmp_path):
    with output_folder(tmp_path / "out") as output:
        output.write_reports(report(judged("../../LIST-1", "fail")))
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_text_stays_text_in_xml(strange):
    failure = ElementTree.fromstring(junit.render(strange)).find(".//failure")
    assert failure.get("message") == printable(f"what was seen{NASTY}")
    drawn = {each.tag.rpartition("}")[2] for each in ElementTree.fromstring(badge.render(strange)).iter()}
    assert drawn == {"svg", "title", "clipPath", "rect", "g", "text"}


def test_text_stays_text_in_the_summary(strange):
    tokens = GITHUB.parse(summary.render(strange))
    assert {child.type for token in tokens for child in token.children or ()} == {"text", "code_inline"}
    assert not {"html_block", "bullet_list_open"} & {token.type for token in tokens}
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h2", "h3", "h3", "h3", "h3"]


@pytest.mark.parametrize("words", [printable(NASTY), "a\\", "`", "a|b", "~~a~~ _b_ $c$ &lt; ![d](e)"])
def test_markdown_gives_back_the_text_that_it_was_given(words):
    def read(source):
        return ["".join(child.content for child in each.children) for each in GITHUB.parse(source) if each.children]

    line = " ".join(words.split())
    assert read(markdown.table(["a", "b"], [[words, "c"]])) == ["a", "b", line, "c"]
    assert read(markdown.code(line)) == [line]
    assert [token.content for token in GITHUB.parse(markdown.block(words))] == [f"{words}\n"]


def test_text_stays_text_in_the_terminal(strange, capsys):
    terminal.show(terminal.plain_console(), strange)
    printed = capsys.readouterr().out
    assert "[bold]b[/bold]" in printed and not set(RAW) & set(printed)


def test_report_json_is_not_there_unless_the_others_are(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError("no space left")

    monkeypatch.setattr(webpage, "render", full_disk)
    with pytest.raises(OSError), output_folder(tmp_path) as output:
        output.write_reports(report(PASSING))
    assert not (tmp_path / "report.json").exists()


def test_a_file_of_the_users_own_stops_the_run_before_it_starts(tmp_path):
    (tmp_path / "junit.xml").write_text("mine")
    with pytest.raises(SetupError, match=r"junit\.xml was not written by sessionspec"), output_folder(tmp_path) as out:
        out.clear()
    assert (tmp_path / "junit.xml").read_text() == "mine"


@pytest.mark.parametrize(
    ("made", "note"),
    [
        (report(PASSING, isolate=True), "Isolation is off"),
        (report(PASSING, limits=[{"words": "only 3 turns kept"}]), "only 3 turns kept"),
        (report(judged("LIST-1", "pass", "not_exercised")), "LIST-1 was not exercised in: Scenario 2"),
    ],
)
def test_what_weakens_a_green_run_is_said_in_every_format(made, note, capsys):
    terminal.show(terminal.plain_console(), made)
    pages = [capsys.readouterr().out, *(form.render(made) for form in (summary, webpage, junit, badge))]
    assert (made.exit_status, [note in page for page in pages]) == (0, [True] * 5)


def test_a_targets_text_is_no_command_to_a_ci_runner(capsys):
    said = "::error::one\n \xa0::add-mask::two\nthree ##[error]four ##vso[task.complete] in std::vector"
    terminal.show(terminal.plain_console(), report(judged("LIST-1", check("fail", message=said)), version="\n::notice"))
    printed = capsys.readouterr().out
    assert not any(line.lstrip().startswith("::") for line in printed.splitlines())
    assert "##[" not in printed and "##vso[" not in printed and "std::vector" in printed
