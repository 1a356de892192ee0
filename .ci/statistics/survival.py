"""Compares the survival curve with lifelines' estimate from the raw archive.

Usage: survival.py SERVER ARCHIVE
"""

import json
import sys
import tarfile
import warnings
from datetime import datetime

from api import Json, get
from lifelines import AalenJohansenFitter

REPO = "bitcoin-core/secp256k1"
# The last window is mostly pull requests that are still open.
WINDOWS = [("2008-01-01", "2026-12-31"), ("2023-01-01", "2023-12-31"), ("2026-05-01", "2026-12-31")]
OPEN, MERGED, CLOSED = 0, 1, 2
TOLERANCE = 1e-6


def read_pulls(path: str) -> list[Json]:
    with tarfile.open(path) as archive:
        files = (entry for entry in archive if entry.isfile() and "/pulls/" in entry.name)
        backups = [json.load(archive.extractfile(entry)) for entry in files]
    return [backup["pull"] for backup in backups if has_owner(backup)]


def has_owner(backup: Json) -> bool:
    author = backup["pull"].get("user", {})
    assignees = (event["assignee"] for event in backup["events"] if event["event"] == "assigned")
    is_assigned = any(assignee and assignee["type"] == "User" for assignee in assignees)
    return author.get("type") != "Bot" or (author["login"] == "Copilot" and is_assigned)


def life(pull: Json, known_until: str) -> tuple[float, int]:
    """Seconds from the opening, and how they ended."""
    if pull.get("merged_at"):
        end, outcome = pull["merged_at"], MERGED
    elif pull["state"] == "closed":
        end, outcome = pull["closed_at"], CLOSED
    else:
        end, outcome = known_until, OPEN
    span = datetime.fromisoformat(end) - datetime.fromisoformat(pull["created_at"])
    return span.total_seconds(), outcome


def check(server: str, pulls: list[Json], first: str, last: str) -> None:
    report = get(server, f"time-to-merge?repo={REPO}&from={first}&to={last}")
    ours = report["survival"]
    opened = [pull for pull in pulls if first <= pull["created_at"][:10] <= last]
    seconds, outcomes = zip(*(life(pull, report["data"]["fresh_at"]) for pull in opened))
    assert (ours["opened"], ours["still_open"]) == (len(opened), outcomes.count(OPEN)), ours
    assert len(ours["curve"]) >= 10, ours

    worst = 0.0
    for name, outcome in [("closed", CLOSED), ("merged", MERGED)]:
        fitter = AalenJohansenFitter(seed=1, calculate_variance=False)
        theirs = fitter.fit(list(seconds), list(outcomes), outcome).cumulative_density_.iloc[:, 0]
        for point in ours["curve"]:
            # lifelines breaks ties by moving them a fraction of a second.
            expected = theirs.loc[: point["seconds"] + 0.5].iloc[-1]
            worst = max(worst, abs(point[name] - expected))
            assert worst < TOLERANCE, f"{name}: lifelines has {expected} at {point}"

    reached = {share: theirs[theirs >= share - 1e-9].index for share in (0.5, 0.8, 0.95)}
    within = [{"share": share, "seconds": round(at[0])} for share, at in reached.items() if len(at)]
    assert ours["merged_within"] == within, f"{ours['merged_within']}, not {within}"
    counts = f"{len(opened)} pull requests, {ours['still_open']} open"
    print(f"survival from {first} to {last} ({counts}): within {worst:.0e} of lifelines")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", message="Tied event times")
    all_pulls = read_pulls(sys.argv[2])
    for window in WINDOWS:
        check(sys.argv[1], all_pulls, *window)
