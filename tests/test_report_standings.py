"""What a comparison says of one report."""

import pytest

from made_reports import check, judged, report
from sessionspec.reports.findings import Finding, Sighting
from sessionspec.reports.standings import Standing

TWO_WRITERS, A_CRASH = "two writers", "a crash"


def finding(key, harm, trigger, *ids):
    sightings = [Sighting(requirement=id, check="Scenario 1") for id in ids]
    return Finding(key=key, title=f"Title of {key}", harm=harm, trigger=trigger, sightings=sightings)


def cell(trigger, *requirements, **fields):
    return Standing("a", report(*requirements, **fields)).cells[trigger]


def lacking(id, *needs):
    return judged(id, check("unsupported", lacks=list(needs)))


@pytest.mark.parametrize(
    ("requirement", "fields", "words", "keeps_data"),
    [
        (judged("RACE-1", "pass"), {}, "none found", True),
        (judged("RACE-1", "pass"), {"selection": "--effort gate"}, "not tested", False),
        (judged("RACE-1", "pass"), {"complete": False}, "not tested", False),
        (judged("RACE-3", "pass"), {}, "not tested", False),
        (judged("RACE-1", "not_exercised"), {}, "not tested", False),
        (judged("RACE-1", "pass", known="A race that hid."), {}, "fails", False),
        (judged("RACE-1", check("unsupported", is_left=True)), {}, "left to the application", False),
        (lacking("RACE-1", "a clock that is seen to move"), {}, "not tested", False),
        (lacking("RACE-1", "watched_writes"), {}, "not tested", False),
        (lacking("RACE-1", "window"), {}, "no such thing", False),
        (lacking("RACE-1", "history|model"), {"target": {"has_no": ["history"]}}, "not tested", False),
        (lacking("RACE-1", "history|model"), {"target": {"has_no": ["history", "model"]}}, "no such thing", False),
    ],
)
def test_only_a_trigger_that_was_tried_in_a_whole_run_is_green(requirement, fields, words, keeps_data):
    found = cell(TWO_WRITERS, requirement, **fields)
    assert (found.words, found.keeps_data) == (words, keeps_data)


@pytest.mark.parametrize(
    ("main", "words", "keeps_data"),
    [
        (check("pass"), "cosmetic", True),
        (check("unsupported", is_left=True), "cosmetic; otherwise left to the application", False),
        (check("not_exercised"), "cosmetic; otherwise not tested", False),
    ],
)
def test_a_mild_cause_does_not_vouch_for_the_checks_that_were_not_made(main, words, keeps_data):
    mild = finding("mild", "cosmetic", TWO_WRITERS, "RACE-2")
    found = cell(TWO_WRITERS, judged("RACE-1", main), judged("RACE-2", "fail"), findings=[mild])
    assert (str(found), found.keeps_data) == (words, keeps_data)


def test_a_store_in_memory_does_not_look_safe_in_a_crash():
    found = cell(A_CRASH, lacking("CRASH-1", "durable"), target={"has_no": ["durable"]})
    assert (found.words, found.keeps_data) == ("not durable", False)


def test_it_counts_causes_new_and_known_and_names_the_worst():
    failing = [judged("CRASH-1", "fail"), *(judged(f"LIST-{number}", "known", known="Why.") for number in range(1, 9))]
    known = finding("one", "data lost", A_CRASH, *(each.id for each in failing[1:]))
    new = finding("other", "cosmetic", A_CRASH, "CRASH-1")
    assert str(cell(A_CRASH, *failing, findings=[new], known_findings=[known])) == "data lost, and 1 other"
    new = finding("other", "data lost", A_CRASH, "CRASH-1")
    assert str(cell(A_CRASH, *failing, findings=[new], known_findings=[known])) == "data lost (2)"


@pytest.mark.parametrize(
    ("citations", "label"),
    [
        ({}, "differs from the spec"),
        ({"upstream": "https://x.invalid/1"}, "differs from the spec"),
        ({"documented": "https://x.invalid"}, "documented by the product"),
        ({"promise": "https://x.invalid"}, "breaks its own promise"),
    ],
)
def test_a_label_needs_its_citation(citations, label):
    (cause,) = cell(A_CRASH, judged("CRASH-1", "known", known="Defect: it forgets.", citations=citations)).causes
    assert cause.label == label


def test_a_new_failure_does_not_take_the_citation_of_a_known_one_beside_it():
    both = judged("CRASH-1", "fail", "known", known="Another cause.", citations={"promise": "https://x.invalid"})
    (cause,) = cell(A_CRASH, both, findings=[finding("new", "data lost", A_CRASH, "CRASH-1")]).causes
    assert (cause.label, cause.requirement.known) == ("differs from the spec", None)


def test_a_cause_takes_the_reason_that_the_others_refer_to():
    entries = [
        judged("CRASH-1", "known", known="Follows from CRASH-3."),
        judged("CRASH-3", "known", known="It forgets."),
    ]
    (cause,) = cell(A_CRASH, *entries, known_findings=[finding("k", "data lost", A_CRASH, "CRASH-1", "CRASH-3")]).causes
    assert cause.requirement.known == "It forgets."


@pytest.mark.parametrize(
    ("reason", "harm", "words"),
    [
        ("Follows from CRASH-1.", "data lost", "data lost"),
        ("Follows from CRASH-1.", "cost", "data lost, and 1 other"),
        ("Follows from CRASH-1 and CRASH-2.", "data lost", "data lost (2)"),
        ("Unlike CRASH-1, it tears a file.", "data lost", "data lost (2)"),
    ],
)
def test_findings_with_one_explanation_and_one_harm_are_one_cause(reason, harm, words):
    entries = [judged("CRASH-1", "known", known="It forgets."), judged("CRASH-3", "known", known=reason)]
    found = [finding("a", harm, A_CRASH, "CRASH-3"), *(finding(key, "data lost", A_CRASH, "CRASH-1") for key in "bc")]
    assert str(cell(A_CRASH, *entries, known_findings=found)) == words


@pytest.mark.parametrize(("reason", "causes"), [("Follows from CRASH-1.", 1), ("Follows from CRASH-10.", 2)])
def test_a_race_that_hid_is_no_cause_of_its_own_if_it_follows_from_one_that_showed(reason, causes):
    entries = [judged("CRASH-1", "known", known="It forgets."), judged("CRASH-3", "pass", known=reason)]
    assert len(cell(A_CRASH, *entries).causes) == causes


@pytest.mark.parametrize(
    ("first", "staged", "words"),
    [
        ("ordinary use", [A_CRASH], "data lost"),
        ("ordinary use", ["ordinary use"], "none found"),
        (TWO_WRITERS, [A_CRASH], "data lost"),
        (TWO_WRITERS, [TWO_WRITERS, A_CRASH], "none found"),
    ],
)
def test_a_cause_counts_under_each_trigger_that_brings_it_about(first, staged, words):
    seen = Sighting(requirement="CRASH-1", check="Scenario 1", harm="data lost", triggers=staged)
    cause = Finding(key="k", title="", harm="session unusable", trigger=first, sightings=[seen])
    assert cell(A_CRASH, judged("CRASH-1", "fail"), findings=[cause]).words == words


def test_under_another_trigger_a_cause_has_the_reason_of_what_failed_there():
    torn = Sighting(requirement="DISK-1", check="Scenario 1", title="Torn", triggers=["a failing disk or database"])
    cause = finding("k", "data lost", A_CRASH, "CRASH-1")
    cause = cause.model_copy(update={"sightings": [*cause.sightings, torn]})
    entries = [judged("CRASH-1", "known", known="It forgets."), judged("DISK-1", "known", known="It tears a line.")]
    cells = Standing("a", report(*entries, known_findings=[cause])).cells.values()
    assert [each.requirement.known for found in cells for each in found.causes] == ["It forgets.", "It tears a line."]


def test_what_follows_from_a_cause_has_its_label_unless_it_cites_a_page_itself():
    cause = judged("HISTORY-6", "known", known="It forgets.", citations={"documented": "https://x.invalid"})
    for citations, label in [({}, "documented by the product"), ({"promise": "https://x.invalid"}, "breaks its own")]:
        effect = judged("CRASH-1", "known", known="Follows from HISTORY-6.", citations=citations)
        (shown,) = cell(A_CRASH, cause, effect, known_findings=[finding("k", "cost", A_CRASH, "CRASH-1")]).causes
        assert shown.label.startswith(label)


def test_a_finding_joins_the_cause_that_it_follows_from_under_any_trigger_of_that():
    killed = Sighting(requirement="CRASH-1", check="Scenario 1", harm="data lost", triggers=[A_CRASH])
    cause = finding("a", "data lost", "ordinary use", "HISTORY-6")
    found = [cause.model_copy(update={"sightings": [*cause.sightings, killed]})]
    found.append(finding("b", "data lost", A_CRASH, "MIX-1"))
    effects = (judged(id, "known", known="Follows from HISTORY-6.") for id in ("CRASH-1", "MIX-1"))
    made = Standing("a", report(judged("HISTORY-6", "known", known="It forgets."), *effects, known_findings=found))
    assert (str(made.cells[A_CRASH]), len(made.causes)) == ("data lost", 1)


@pytest.mark.parametrize(
    ("reason", "words"), [("A load erases.", "data lost"), ("Follows from CRASH-1.", "none found")]
)
def test_a_cause_that_is_explained_as_a_race_counts_as_one_though_its_check_kills_too(reason, words):
    found = [finding("k", "data lost", A_CRASH, "RACE-1")]
    race, crash = (
        cell(each, judged("RACE-1", "known", known=reason), known_findings=found) for each in (TWO_WRITERS, A_CRASH)
    )
    assert race.words == words and bool(crash.causes) != bool(race.causes)
