"""Target files and baselines as people really save them, and with the mistakes that they really make."""

import json
import sys

import pytest

import running
from running import ROOT
from sessionspec.baseline.file import read_baseline
from sessionspec.errors import SetupError
from sessionspec.target.launch import Sandbox
from sessionspec.target.resolve import resolve
from warm import sessionspec

ADAPTER = 'adapter.command = ["agent"]\n'


def save_as_on_windows(path, text):
    path.write_text(text, "utf-8-sig", newline="\r\n")


def test_crlf_a_byte_order_mark_odd_paths_and_lower_case_ids_from_another_folder(tmp_path):
    project, scratch = tmp_path / "mon projet d'été", tmp_path / "brouillon à jeter"
    project.mkdir()
    scratch.mkdir()
    (project / "l'adaptateur é.py").symlink_to(ROOT / "tests/bad_adapters/says_yes.py")
    command = json.dumps([sys.executable, "-B", "l'adaptateur é.py"], ensure_ascii=False)
    save_as_on_windows(project / "cible é.toml", f"[adapter]\ncommand = {command}\n[deadlines]\nlate = 0.01\n")
    words = ("run", "../mon projet d'été/cible é.toml", "--quick", "--jobs", "1", "--only", "create-1,create-3")
    first = sessionspec(scratch, *words)
    assert (first.status, first.verdicts["CREATE-1"]) == (1, "fail")

    baseline = project / "cible é-baseline.toml"
    save_as_on_windows(baseline, '# À revoir\n[known.create-1]\nreason = "Défaut connu"\n')
    assert sessionspec(scratch, "baseline", words[1], "--from", first.out).status == 0
    save_as_on_windows(baseline, baseline.read_text("utf-8"))
    assert "# À revoir\n[known.create-1]" in baseline.read_text("utf-8-sig")
    second = sessionspec(scratch, *words)
    assert second.verdicts["CREATE-1"] == "known"
    assert "KNOWN CREATE-1  Défaut connu" in second.stdout


def test_a_misspelt_id_gets_the_file_the_key_and_the_nearest_id_even_on_an_ascii_terminal(tmp_path):
    (tmp_path / "é.toml").write_text('[known.create-22]\nreason = "r"\n')
    words = ("run", "--only", "CREATE-3", "--quick", "--jobs", "1", "--baseline", "é.toml")
    ran = running.sessionspec(tmp_path, *words, env={"PYTHONIOENCODING": "ascii"})
    assert ran.status == 1
    assert r"\xe9.toml: known.CREATE-22: there is no such requirement. Did you mean 'CREATE-2'?" in ran.stdout


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (ADAPTER + "isolated = true", "unknown key 'isolated'. Did you mean 'isolate'?"),
        (ADAPTER + "deadlines.Call = 1", "deadlines: unknown key 'Call'. Did you mean 'call'?"),
        ('[adapter]\ncomand = ["a"]', "adapter: unknown key 'comand'. Did you mean 'command'?"),
        ('adapter.command = "node a.mjs"', 'adapter.command: it should be a list, as in ["a", "b"]'),
        ('adapter.python = "adapter.py"', "adapter.python: 'adapter.py' should look like 'adapter.py:Adapter'"),
        (ADAPTER + "spec = 1.0", "spec: it should be a text in quotes"),
        (ADAPTER + "env.PORT = 80", "env.PORT: it should be a text in quotes"),
        (ADAPTER + "options.since = 2024-01-01", "options: the adapter gets this as JSON"),
        (ADAPTER + "deadlines.call = 1e300", "deadlines.call: Input should be less than or equal to 86400"),
        (ADAPTER + 'install.version = "../1"', "install.version: '../1' should look like '1.2.3'"),
        (ADAPTER + "format = 2", "has format 2, and this release reads 1. Upgrade sessionspec."),
        (ADAPTER + 'env.A = "${stor}"', "unknown placeholder '${stor}'. Did you mean 'store'?"),
        (ADAPTER + 'files."../../x" = ""', "files: ../../x is outside the scratch folders"),
        (ADAPTER + "description = “a”", "(at line 2, column 15)"),
        ("", "give either [adapter], or [http], or one or both of [acp] and [commands]"),
    ],
)
def test_a_mistake_in_a_target_file_is_named_with_the_file(tmp_path, text, complaint):
    path = tmp_path / "mine.toml"
    save_as_on_windows(path, text)
    with pytest.raises(SetupError) as raised:
        sandbox = Sandbox(resolve(str(path)), tmp_path / "sandbox", "model", tmp_path)
        sandbox.lay_out()
        assert sandbox.env
    assert str(raised.value).startswith(str(path))
    assert complaint in str(raised.value)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'[known.LIST-1]\nreasons = "r"', "known.LIST-1: unknown key 'reasons'. Did you mean 'reason'?"),
        (b"[known.LIST-1]", "known.LIST-1.reason: it is missing"),
        (b'known.LIST-1.reason = "a"\nknown.list-1.reason = "b"', "two entries, which differ only in case"),
        ("format = 1".encode("utf-16"), "is not UTF-8 text. Save it as UTF-8."),
    ],
)
def test_a_mistake_in_a_baseline_is_named_with_the_file(tmp_path, content, complaint):
    path = tmp_path / "mine.toml"
    path.write_bytes(content)
    with pytest.raises(SetupError) as raised:
        read_baseline(path)
    assert str(raised.value).startswith(str(path))
    assert complaint in str(raised.value)
