"""Each release with a known bug must fail a named check for that reason, and the release that fixed it must pass."""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from sessionspec.reports.model import read_report


@dataclass(frozen=True)
class Pair:
    target: str
    """Its name, or `NAME:STORE`."""
    fails: str
    passes: str
    requirement: str
    check: str
    reason: str
    """Part of the failure's message."""
    quick: bool = True
    report: str = ""
    """Where the bug was reported."""


PAIRS = (
    Pair(
        *("openclaw", "2026.5.27", "2026.5.28"),
        *("ROTATE-1", "Every view follows a compaction by an overflow", "but list shows"),
    ),
    Pair(
        *("openclaw", "2026.6.11", "2026.7.1"),
        *("INTERNAL-1", "A send leaves no control prompt in either session", "B holds a control prompt"),
    ),
    Pair(
        *("openclaw", "2026.7.35", "2026.8.1"),
        *("POISON-1", "After an empty reply", "holds turn 2 of A twice"),
        quick=False,
        report="https://github.com/openclaw/openclaw/pull/103634",
    ),
    Pair(
        *("pi", "0.80.2", "0.80.3"),
        *("EXPORT-5", "Reading a session whose first record is torn destroys nothing", "destroyed"),
        quick=False,
    ),
    Pair(
        *("openai-agents-conversations", "0.18.2", "0.18.3"),
        *("BACKEND-5", "Two overlapping first turns make one conversation", "split across 2"),
    ),
    Pair(
        *("google-adk-memory", "2.8.0", "2.9.0"),
        *("CREATE-2", "A create with a padded twin of the id leaves the session whole", "lacks turn 1"),
    ),
    Pair(
        *("google-adk-memory", "2.9.2", "2.10.0"),
        *("POISON-1", "After a tool that fails", "a tool call without its result"),
        quick=False,
        report="https://github.com/google/adk-python/issues/5856",
    ),
    Pair(
        *("strands", "1.69.0", "1.70.0"),
        *("CANCEL-2", "A cancel with no turn running", "Cancelled by user"),
        report="https://github.com/strands-agents/harness-sdk/pull/4308",
    ),
    Pair(
        *("openai-agents", "0.8.0", "0.8.1"),
        *("REWIND-1", "A turn with a tool call is rewound", "lacks the tool call"),
        report="https://github.com/openai/openai-agents-python/issues/2426",
    ),
    Pair(
        *("agno", "2.5.8", "2.5.9"),
        *("APPROVE-1", "A call is approved", "a model request for turn 2 of A lacks turn 1"),
        report="https://github.com/agno-agi/agno/issues/6884",
    ),
    Pair(
        *("agno", "2.4.8", "2.5.0"),
        *("OWNER-1", "Another owner tries to open it", "another owner got turn 1"),
        quick=False,
        report="https://github.com/agno-agi/agno/pull/6389",
    ),
    Pair(
        *("agno", "2.9.0", "3.0.0"),
        *("COST-2", "The writes to the store", "in 3 runs of 20 turns, it wrote"),
        quick=False,
        report="https://github.com/agno-agi/agno/pull/8350",
    ),
    Pair(
        *("openai-agents", "0.6.5", "0.6.6"),
        *("TIME-1", "The clock steps back", "has turn 1 of A after turn 3 of A"),
        quick=False,
    ),
    Pair(
        *("agent-framework", "1.14.0", "1.15.0"),
        *("EFFECT-1", "A second approval", "a tool call ran again"),
        quick=False,
        report="https://github.com/microsoft/agent-framework/issues/7383",
    ),
    Pair(
        *("openai-agents", "0.29.0", "0.30.0"),
        *("ROTATE-9", "Another handle writes between two compactions", "lacks turn 6"),
        quick=False,
    ),
    Pair(
        *("strands:message-files", "1.14.0", "1.15.0"),
        *("CRASH-4", "Every crash point of a turn", "Invalid JSON in file"),
        quick=False,
    ),
    Pair(
        *("agent-framework:file-history", "1.19.0", "1.20.0"),
        *("HISTORY-1", "The same words, said again, are there each time", "lacks turn 3"),
        quick=False,
    ),
    Pair(
        *("agno", "2.9.0", "3.0.0"),
        *("RACE-4", "A turn within a turn", "it was acknowledged: the history of A lacks turn"),
        quick=False,
        report="https://github.com/agno-agi/agno/issues/7479",
    ),
    Pair(
        *("openhands", "1.43.1", "1.44.0"),
        *("POWER-1", "A power cut in three turns", "only synced data: open failed"),
        quick=False,
    ),
    Pair(
        *("google-adk", "1.19.0", "1.20.0"),
        *("LIST-7", "A turn moves the time on", "a turn took the time of A from"),
        quick=False,
        report="https://github.com/google/adk-python/issues/2721",
    ),
    Pair(
        *("mastra:postgresql", "1.57.0", "1.58.0"),
        *("OUTAGE-3", "The connections drop in a read", "the history of A lacks turn 1"),
        quick=False,
        report="https://github.com/mastra-ai/mastra/pull/17910",
    ),
    Pair(
        *("google-adk", "2.9.2", "2.10.0", "MIX-1"),
        "an export, beside another: new, only stored, after reasoning and a kill in a tool call",
        "a tool call without its result",
        quick=False,
        report="https://github.com/google/adk-python/issues/5856",
    ),
)


def is_as_expected(pair: Pair, version: str) -> bool:
    with tempfile.TemporaryDirectory() as out:
        options = ["--no-baseline", "--jobs", "1", "--only", pair.requirement, "--check", pair.check, "--out", out]
        name, _, store = pair.target.partition(":")
        command = [sys.executable, "-m", "sessionspec", "run", f"{name}@{version}", *options]
        command += ["--store", store] if store else []
        command += ["--exitfirst"] if version == pair.fails else []  # or it would repeat and shrink the failure
        ran = subprocess.run(command + ["--quick"] * pair.quick, capture_output=True, text=True)
        requirements = read_report(Path(out)).requirements if Path(out, "report.json").exists() else []
    found = [check for requirement in requirements for check in requirement.checks if check.name == pair.check]
    verdict, message = (found[0].verdict, found[0].message) if found else ("error", ran.stderr)
    expected = verdict == "fail" and pair.reason in message if version == pair.fails else verdict == "pass"
    print(f"  {version}: {verdict}{'' if expected else ', UNEXPECTED'}  {message}".rstrip(), flush=True)
    return expected


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help="only the pairs of these targets or requirements")
    parser.add_argument("--runs", type=int, default=3)
    asked, results = parser.parse_args(), []
    for pair in (pair for pair in PAIRS if {pair.target, pair.requirement} & set(asked.targets) or not asked.targets):
        print(f"{pair.target} {pair.requirement}: {pair.check}  {pair.report}".rstrip(), flush=True)
        results += [is_as_expected(pair, version) for version in (pair.fails, pair.passes) for _ in range(asked.runs)]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    sys.exit(0 if results and all(results) else 1)


if __name__ == "__main__":
    main()
