"""A compaction at a declared threshold may come in any turn, and its new id is followed."""

import pytest

from warm import sessionspec

CASE = """
Feature: Threshold
  @LIST-1
  Scenario: It is passed
    Given a session "A" with 17 turns
    When {steps}
    Then "A" is listed once
"""


@pytest.mark.parametrize(
    "steps",
    ['two turns of "A" overlap on one handle', '"A" takes a turn through a second handle\n    And "A" takes a turn'],
    ids=["in a race", "on an overtaken handle"],
)
def test_a_rotation_at_the_threshold_is_no_lost_session(tmp_path, steps):
    (tmp_path / "own.feature").write_text(CASE.format(steps=steps))
    words = ["--variant", "compacts_by_a_count", "--cases", "own.feature", "--check", "It is passed", "--quick"]
    assert sessionspec(tmp_path, "run", *words).verdicts == {"LIST-1": "pass"}
