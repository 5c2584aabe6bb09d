"""Installing a release, offline: from a tiny wheel, and with stand-ins for Node."""

import json
import signal
import subprocess
import zipfile
from dataclasses import replace

import pytest

from running import Running, assert_nothing_left, wait_until
from sessionspec.errors import SetupError
from sessionspec.target import install
from sessionspec.target.resolve import resolve

WHEEL = {
    "tiny.py": "class Adapter: pass\n",
    "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
    "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tiny-1.0.dist-info/RECORD": "",
}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SESSIONSPEC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    return tmp_path / "cache"


def target(folder, recipe):
    text = f'adapter.python = "tiny:Adapter"\n[install]\nversion = "1.0"\n{recipe}'
    (folder / "sessionspec.toml").write_text(text)
    return resolve(str(folder))


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)
    return str(path)


def test_an_interrupted_install_is_begun_again_and_two_at_once_install_once(tmp_path):
    with zipfile.ZipFile(tmp_path / "tiny-1.0-py3-none-any.whl", "w") as wheel:
        for name, text in WHEEL.items():
            wheel.writestr(name, text)
        wheel.extractall(tmp_path / "users-own")
    tiny = target(tmp_path, 'pip = ["--find-links=${here}", "tiny==${version}"]')
    home = install.folder(tiny)

    first = Running(tmp_path, "install")
    wait_until(lambda: (home / "pyvenv.cfg").exists() or first.process.poll() is not None)
    first.process.send_signal(signal.SIGTERM)
    assert first.finish().status == 130
    assert not install.is_installed(tiny)
    (home / "debris").mkdir(parents=True)  # as a killed install leaves

    # That the user's own Python already has the package is no reason to leave it out.
    both = [Running(tmp_path, "install", env={"PYTHONPATH": str(tmp_path / "users-own")}) for _ in range(2)]
    ended = [each.finish() for each in both]
    assert [each.status for each in ended] == [0, 0]
    assert sum("installing sessionspec.toml" in each.stderr for each in ended) == 1
    assert not (home / "debris").exists()
    assert subprocess.run([home / "bin/python", "-I", "-c", "import tiny"]).returncode == 0
    for each in ended:
        assert_nothing_left(each)


def test_a_failed_install_shows_why_and_is_tried_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SESSIONSPEC_NODE", program(tmp_path / "node", "echo v22.10.0"))
    tiny, said = target(tmp_path, 'npm = ["tiny@${version}"]\nnode = "22.9"\nnpm_overrides.dep = "${version}"'), []
    program(tmp_path / "npm", "echo no such release; exit 1")
    with pytest.raises(SetupError, match=r"could not install .*\n  no such release"):
        install.install(tiny, said.append)
    assert said[0] == f"installing {tiny.label}"

    program(tmp_path / "npm", 'echo "$@" >> calls')
    install.install(tiny, said.append)
    install.install(tiny, said.append)
    (call,) = (install.folder(tiny) / "calls").read_text().splitlines()
    assert {"--ignore-scripts", "tiny@1.0"} <= set(call.split())
    assert json.loads((install.folder(tiny) / "package.json").read_text())["overrides"] == {"dep": "1.0"}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "needs Node.js 22.19 or later, and there is none at "),
        ("echo v22.9.0", "needs Node.js 22.19 or later, but {node} is 22.9.0"),
        ("exit 1", "but {node} is of no known version"),
    ],
)
def test_a_missing_or_old_node_is_named_with_what_to_do(tmp_path, monkeypatch, cache, script, cause):
    tiny = target(tmp_path, 'npm = ["tiny"]\nnode = "22.19"')
    node = program(tmp_path / "node", script) if script else str(tmp_path / "node")
    program(tmp_path / "npm", "exit 1")
    monkeypatch.setenv("SESSIONSPEC_NODE", node)
    with pytest.raises(SetupError, match="set SESSIONSPEC_NODE to its path") as raised:
        install.install(tiny, print)
    assert cause.format(node=node) in str(raised.value)
    assert not cache.exists()


def test_pins_hold_for_the_pinned_release_alone(tmp_path):
    pinned, loose = (target(tmp_path, f'pip = ["tiny"]\n{more}') for more in ('pip_pins = ["other==2"]', ""))
    assert install.folder(pinned) != install.folder(loose)
    assert install.folder(replace(pinned, version="0.9")) == install.folder(replace(loose, version="0.9"))


@pytest.fixture
def npm(tmp_path, monkeypatch):
    """A target whose installer is the given script."""
    monkeypatch.setenv("SESSIONSPEC_NODE", program(tmp_path / "node", "echo v22.10.0"))
    return lambda script: program(tmp_path / "npm", script) and target(tmp_path, 'npm = ["tiny"]')


def test_an_interrupted_install_leaves_no_folder(tmp_path, npm):
    tiny = npm(f'mkdir "$TMPDIR/unpacked" half; touch "{tmp_path}/begun"; exec sleep 600')
    running = Running(tmp_path, "install")
    wait_until((tmp_path / "begun").exists)
    running.process.terminate()
    assert_nothing_left(running.finish())
    assert not install.folder(tiny).exists()


@pytest.mark.parametrize("lost", ["cache/releases/*/module.js", "interpreter"])
def test_a_release_that_has_lost_a_file_is_installed_again(tmp_path, npm, lost):
    tiny = npm(f'touch module.js "{tmp_path}/interpreter"; ln -s "{tmp_path}/interpreter" link')
    install.install(tiny, print)
    next(tmp_path.glob(lost)).unlink()
    install.install(tiny, print)
    assert list(tmp_path.glob(lost)) and install.is_installed(tiny)


@pytest.mark.parametrize("marker", [".pending", "install-guard"])
def test_a_release_that_removes_its_own_marker_stays_installed(tmp_path, npm, marker):
    tiny = npm(f"touch module.js {marker}")
    install.install(tiny, print)
    (install.folder(tiny) / marker).unlink()
    assert install.is_installed(tiny)


def test_a_release_can_be_installed_again_by_force(tmp_path, npm):
    tiny = npm("echo sound > module.js")
    install.install(tiny, print)
    (install.folder(tiny) / "module.js").write_text("spoilt")
    assert Running(tmp_path, "install", "--force").finish().status == 0
    assert (install.folder(tiny) / "module.js").read_text() == "sound\n"


def test_another_release_gets_its_companions_and_the_dependencies_of_its_day(tmp_path, monkeypatch):
    monkeypatch.setenv("SESSIONSPEC_NODE", program(tmp_path / "node", "echo v22.10.0"))
    dates = {"0.8": "2026-02-01T00:00:00Z", "1.0": "2026-05-01T00:00:00Z"}
    listed = json.dumps({"versions": ["0.8", "0.9", "1.0"], "time": dates})
    program(tmp_path / "npm", f"""if [ "$1" = view ]; then echo '{listed}'; else echo "$@" > asked; fi""")
    pinned = target(tmp_path, 'npm = ["dated@${version}"]\ncompanions = [{ releases = "<0.9", npm = ["helper"] }]')
    asked = {}
    for version in ("0.8", "0.9", "1.0"):
        install.install(pinned.at(version), print)
        asked[version] = (install.folder(pinned.at(version)) / "asked").read_text().partition("http ")[2].split()
    assert asked == {
        "0.8": ["--before=2026-02-02T00:00:00+00:00", "dated@0.8", "helper"],
        "0.9": ["dated@0.9"],
        "1.0": ["dated@1.0"],
    }


@pytest.mark.parametrize("version", ["0.8", "0.9", "0.9-odd"])
def test_a_release_that_the_adapter_does_not_fit_is_refused_before_it_is_installed(tmp_path, version):
    pinned = target(tmp_path, 'pip = ["tiny==${version}"]\nreleases = ">0.9"')
    with pytest.raises(SetupError, match=rf"@{version} is not among the releases that its adapter fits: >0.9"):
        install.install(pinned.at(version), pytest.fail)
    assert install.fits(pinned) and install.fits(pinned.at("0.10rc1"))


def test_a_refused_release_is_pointed_to_the_store_that_fits_it(tmp_path):
    stores = '[stores.other]\n[stores.older]\ninstall.releases = ">=0.5"'
    pinned = target(tmp_path, f'pip = ["tiny==${{version}}"]\nreleases = ">0.9"\n{stores}')
    with pytest.raises(SetupError, match=r"fits: >0\.9\. Try --store older$"):
        install.install(pinned.at("0.8"), pytest.fail)
    with pytest.raises(SetupError, match=r"fits: >0\.9$"):
        install.install(pinned.at("0.4"), pytest.fail)


def test_a_range_of_releases_that_is_none_is_refused(tmp_path):
    with pytest.raises(SetupError, match=r"releases.*range of versions"):
        target(tmp_path, 'pip = ["tiny"]\nreleases = "2.x"')
    with pytest.raises(SetupError, match=r"companions.*releases"):
        target(tmp_path, 'pip = ["tiny"]\ncompanions = [{ releases = "2.x", pip = ["helper"] }]')


def test_a_local_package_is_installed_again_once_it_has_changed(tmp_path, npm):
    npm(f'cat "{tmp_path}/tiny.tgz" > unpacked; echo >> "{tmp_path}/installs"')
    tiny = target(tmp_path, 'npm = ["${here}/tiny.tgz"]')
    for build in ("first", "first", "second"):
        (tmp_path / "tiny.tgz").write_text(build)
        install.install(tiny, print)
        assert (install.folder(tiny) / "unpacked").read_text() == build
    assert (tmp_path / "installs").read_text() == "\n\n"
