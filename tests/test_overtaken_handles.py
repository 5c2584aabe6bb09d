"""A compaction through a handle that another has overtaken still moves the session."""

import pytest

from running import sessionspec

FORGETS_OLD_IDS = """
from sessionspec_reference.adapter import Adapter as Reference
from sessionspec_reference.records import NotFound


class Adapter(Reference):
    capabilities = [name for name in Reference.capabilities if name not in {without}]

    def open(self, **address):
        opened = super().open(**address)
        if address.get("id", opened["id"]) != opened["id"]:
            raise NotFound("that id has ended")
        return opened

    def compact(self, handle):
        result = super().compact(handle)
        return result if {reports} else {{}}
"""


@pytest.mark.parametrize(("reports", "without"), [(True, ["get", "list", "info"]), (False, [])])
def test_the_session_is_looked_for_under_its_new_id(tmp_path, reports, without):
    (tmp_path / "adapter.py").write_text(FORGETS_OLD_IDS.format(reports=reports, without=without))
    (tmp_path / "sessionspec.toml").write_text('adapter.python = "adapter.py:Adapter"')
    ran = sessionspec(tmp_path, "run", "--check", "Another handle writes between two compactions")
    assert (ran.status, ran.verdicts["ROTATE-9"]) == (0, "pass")
