"""The named sets of requirements that an implementation can claim to conform to."""

import tomllib

from sessionspec import paths
from sessionspec.documents import read_text
from sessionspec.errors import UsageError
from sessionspec.reports.model import Profile
from sessionspec.requirements import in_order
from sessionspec.text import did_you_mean


def load() -> dict[str, Profile]:
    found: dict[str, Profile] = {}
    for name, table in tomllib.loads(read_text(paths.FEATURES / "profiles.toml")).items():
        base = found[table["extends"]] if "extends" in table else Profile(name="")
        requirements = base.requirements + table["requirements"]
        found[name] = Profile(
            name=name,
            description=table["description"],
            needs=base.needs + table["needs"],
            requirements=sorted(requirements, key=in_order),
            implied=[id for id in base.implied + table.get("implied", []) if id not in requirements],
        )
    return found


def find(name: str) -> Profile:
    known = load()
    if (spelt := name.lower().replace(" ", "-")) not in known:
        raise UsageError(f"--profile: there is no profile '{name}'. {did_you_mean(spelt, known)}")
    return known[spelt]
