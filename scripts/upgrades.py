"""Upgrades between real releases, and from each release of the reference. Name targets to run fewer."""

import io
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OUT = ROOT / "sessionspec-out/upgrades"
REFERENCE_COMMITS = {"1.0.0": "af17c0a"}
OLD_RELEASES = {
    "agno": "2.5.9",
    "google-adk": "2.7.0",
    "openai-agents": "0.8.1",
    "strands": "1.69.0",
}


def upgrade(old: str, name: str) -> bool:
    """To the pinned release. `upgrade-baseline.toml` beside the target file has the known failures of the pair."""
    baseline = ROOT / "targets" / name / "upgrade-baseline.toml"
    options = ["--out", str(OUT / name), *(["--baseline", str(baseline)] if baseline.exists() else ["--strict"])]
    return not subprocess.run([sys.executable, "-m", "sessionspec", "upgrade", old, name, *options]).returncode


def upgrade_reference(commit: str) -> bool:
    archive = subprocess.run(["git", "archive", f"{commit}:reference"], cwd=ROOT, stdout=subprocess.PIPE, check=True)
    with tempfile.TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
        target = Path(folder, "released.toml")
        target.write_text('adapter = { python = "sessionspec_reference.adapter:Adapter", preload = true }')
        return upgrade(str(target), "reference")


def main() -> None:
    results: list[bool] = []
    for name in sys.argv[1:] or ["reference", *OLD_RELEASES]:
        if name == "reference":
            results += map(upgrade_reference, REFERENCE_COMMITS.values())
        else:
            results.append(upgrade(f"{name}@{OLD_RELEASES[name]}", name))
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
