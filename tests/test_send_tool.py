"""A send that only the model's tool can make."""

import pytest

from running import sessionspec

KEYLESS_FORKS = """
from sessionspec_reference.adapter import Adapter as Reference
from sessionspec_reference.mutants.variants.talking import SEND_TOOL, sends_only_by_a_tool


class Adapter(Reference):
    capabilities = [name for name in Reference.capabilities if name != "send"]
    traits = {**Reference.traits, "send_tool": SEND_TOOL}

    def __init__(self, store, model):
        super().__init__(store, model, {}, [sends_only_by_a_tool])
"""


@pytest.mark.parametrize(
    ("target", "verdict"), [(("reference", "--variant", "sends_only_by_a_tool"), "pass"), ((), "unsupported")]
)
def test_a_fork_is_reached_by_the_key_that_the_store_chose_and_never_by_an_empty_one(tmp_path, target, verdict):
    (tmp_path / "adapter.py").write_text(KEYLESS_FORKS)
    (tmp_path / "sessionspec.toml").write_text('adapter.python = "adapter.py:Adapter"')
    ran = sessionspec(tmp_path, "run", *target, "--check", "A send brings an old session one message")
    checks = [check for each in ran.report["requirements"] for check in each["checks"]]
    assert {check["verdict"] for check in checks} == {verdict}
