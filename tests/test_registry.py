"""Releases are listed from the indexes that pip would install from."""

import functools
import http.server
import os
import sys
import threading

import pytest

from sessionspec.target import registry
from sessionspec.target.pip_settings import pip_settings
from sessionspec.target.resolve import resolve


@pytest.fixture(autouse=True)
def no_settings(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "machine"))


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep these files elsewhere")
def test_each_source_of_settings_overrides_those_before_it(tmp_path, monkeypatch):
    for name in ("machine/pip/pip.conf", ".pip/pip.conf", ".config/pip/pip.conf", "named"):
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "named"))
        write(tmp_path / name, f"[global]\nsome_option = {name}")
        assert pip_settings()["some-option"] == name
    write(tmp_path / "machine/pip/pip.conf", "[install]\nsome-option = for installs")
    assert pip_settings()["some-option"] == "for installs"
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    assert "some-option" not in pip_settings()
    monkeypatch.setenv("PIP_SOME_OPTION", "variable")
    assert pip_settings()["some-option"] == "variable"


def test_the_configured_indexes_give_the_releases_and_which_are_yanked(tmp_path, monkeypatch):
    link = '<a href="mine-{0}.tar.gz" {1}>mine-{0}.tar.gz</a>'.format
    write(tmp_path / "main/mine/index.html", link("1.0", "") + link("1.1", 'data-yanked=""'))
    write(tmp_path / "extra/mine/index.html", link("1.2", ""))
    write(tmp_path / "t.toml", 'adapter.python = "a:A"\ninstall = { version = "1.0", pip = ["mine==${version}"] }')
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        write(tmp_path / "named", f"[install]\nindex-url = {url}/main\nextra-index-url = {url}/none {url}/extra")
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "named"))
        target = resolve(str(tmp_path / "t.toml"))
        listed = registry.finals(registry.releases(target)), registry.yanked(target)
        server.shutdown()
    assert listed == (["1.0", "1.1", "1.2"], {"1.1"})
