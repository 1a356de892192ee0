"""Asks whom Turnaround suggested as each pull request was opened, and whether one of them reviewed it.

The real reviewers, and the rule to beat, come from the raw backup.

Usage: suggestions.py SERVER DATA_FOLDER MANUAL
"""

import json
import sys
import tarfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from api import Json, get
from manual import check_table

BACKUPS = {"bitcoin-core/secp256k1": "secp256k1.tar.gz", "bitcoin-core/gui": "bitcoin-gui.tar.gz"}
FIRST_YEAR = 2021
RECENT = timedelta(days=180)


@dataclass
class Pull:
    number: int
    author: str
    opened: datetime
    # When each person first reviewed it.
    reviewers: dict[str, datetime]


def parse(backup: Json) -> Pull:
    pull = backup["pull"]
    author = (pull["user"] or {}).get("login", "ghost")
    reviews = [(e.get("submitted_at"), e.get("user")) for e in backup["events"] if e["event"] == "reviewed"]
    reviews += [(comment["created_at"], comment["user"]) for comment in backup["comments"]]
    reviewers: dict[str, datetime] = {}
    for at, user in sorted((r for r in reviews if r[0] and r[1]), key=lambda review: review[0]):
        if user["type"] == "User" and user["login"] not in (author, "ghost"):
            reviewers.setdefault(user["login"], datetime.fromisoformat(at))
    return Pull(pull["number"], author, datetime.fromisoformat(pull["created_at"]), reviewers)


def read(backup: Path) -> list[Pull]:
    with tarfile.open(backup) as archive:
        files = (archive.extractfile(member) for member in archive if "/pulls/" in member.name)
        return sorted((parse(json.load(file)) for file in files if file), key=lambda p: p.number)


def most_active(pull: Pull, history: list[Pull]) -> list[str]:
    counts = Counter(
        person
        for other in history
        for person, at in other.reviewers.items()
        if pull.opened - RECENT <= at <= pull.opened and person != pull.author
    )
    return [person for person, _ in counts.most_common(3)]


def suggested(server: str, repo: str, pull: Pull) -> list[str]:
    then = get(server, f"repos/{repo}/pulls/{pull.number}?as_of={pull.opened:%Y-%m-%dT%H:%M:%SZ}")
    return [suggestion["login"] for suggestion in then["suggested_reviewers"]]


def row(rule: str, pulls: list[Pull], picks: list[list[str]]) -> str:
    hits = sum(any(name in pull.reviewers for name in three) for pull, three in zip(pulls, picks))
    named = Counter(name for three in picks for name in three)
    busiest = sum(count for _, count in named.most_common(3)) / named.total()
    return f"| {rule} | {hits} of {len(pulls)} ({hits / len(pulls):.1%}) | {len(named)} | {busiest:.0%} |"


def rows(server: str, repo: str, history: list[Pull]) -> list[str]:
    pulls = [pull for pull in history if pull.opened.year >= FIRST_YEAR and pull.reviewers]
    with ThreadPoolExecutor(2) as pool:
        ours = list(pool.map(lambda pull: suggested(server, repo, pull), pulls))
    return [
        row(f"{repo} | Turnaround's suggestions", pulls, ours),
        row(f"{repo} | The three most active of the last 180 days", pulls, [most_active(p, history) for p in pulls]),
    ]


def table(server: str, data: Path) -> str:
    return "\n".join([
        "| history | rule | named a real reviewer | people named | share of the three most named |",
        "|---|---|--:|--:|--:|",
        *(line for repo, backup in BACKUPS.items() for line in rows(server, repo, read(data / backup))),
    ])


if __name__ == "__main__":
    check_table(table(sys.argv[1], Path(sys.argv[2])), Path(sys.argv[3]))
