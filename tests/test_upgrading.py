"""What an earlier release cannot do by itself is not charged to the upgrade."""

import shutil

import pytest

from running import sessionspec

FAILS = """
    def turn(self, handle, text):
        if len(self.store.messages(handle)) >= {turns}:
            raise RuntimeError("worn out")
        self.store.append(handle, "user", text)
"""


@pytest.mark.parametrize(("turns", "said"), [(0, "does not work even on a fresh store"), (3, "fails even by itself")])
def test_a_broken_earlier_release_proves_nothing(tmp_path, turns, said):
    (tmp_path / "new").mkdir()
    sessionspec(tmp_path / "new", "init", "python")
    shutil.copytree(tmp_path / "new", tmp_path / "old")
    with (tmp_path / "old/conformance/adapter.py").open("a") as adapter:
        adapter.write(FAILS.format(turns=turns))
    ran = sessionspec(tmp_path, "upgrade", "old/sessionspec.toml", "new/sessionspec.toml")
    assert (ran.status, said in ran.output, "FAIL" in ran.stdout) == (2, True, False)
