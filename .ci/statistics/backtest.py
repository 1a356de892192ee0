"""Asks what the forecast said on each Monday of each finished milestone, and how often it held.

Fails unless the manual gives the table that this prints. `UPDATE_SNAPSHOT=1` writes it there.

Usage: backtest.py SERVER MANUAL
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from statistics import median

from api import Json, get
from manual import check_table


@dataclass
class Trial:
    milestone: str
    finished: date
    forecast: Json | None

    def slack(self, share: str) -> int | None:
        """Days by which it finished before the forecast date; None when no date was given."""
        day = self.forecast and self.forecast[share]
        return (date.fromisoformat(day) - self.finished).days if day else None


def trials(server: str, milestone: Json) -> list[Trial]:
    """One for each Monday on which it had open items."""
    path = f"repos/{milestone['repo']}/milestones/{milestone['number']}?range=all"
    detail = get(server, path)
    items = detail["remaining"] + detail["finished"] + detail["moved_out"]
    ends = [min(filter(None, [i["closed_at"], i["moved_out_at"]]), default="") for i in items]
    # An item that was attached when already closed was never left to do.
    ends = [end for end, item in zip(ends, items) if end > item["added_at"]]
    if not ends:
        return []
    finished = date.fromisoformat(max(ends)[:10])
    first = date.fromisoformat(min(item["added_at"] for item in items)[:10])
    found, monday = [], first + timedelta(days=-first.weekday() % 7)
    while monday < finished:
        then = get(server, f"{path}&as_of={monday}")
        if then["open"] > 0:
            found.append(Trial(path, finished, then["outlook"]["forecast"]))
        monday += timedelta(weeks=1)
    return found


def figures(tried: list[Trial]) -> dict[str, str]:
    def count(some: list[Trial]) -> str:
        return f"{len(some)}, in {len({trial.milestone for trial in some})} milestones"

    forecasts = [trial for trial in tried if trial.forecast]
    assert forecasts, "no forecast was made"
    rows = {"Mondays with items open": count(tried), "of those, with a forecast": count(forecasts)}
    dated = [trial for trial in forecasts if trial.slack("p85") is not None]
    rows["with both dates"] = f"{len(dated)} ({len(dated) / len(tried):.0%} of the Mondays)"
    borrowed = [t for t in forecasts if t.forecast and t.forecast["basis"] == "repository"]
    rows["borrowed from the repository"] = f"{len(borrowed)}"
    for share, name in [("p50", "50%"), ("p85", "85%")]:
        slacks = [days for trial in forecasts if (days := trial.slack(share)) is not None]
        held, middle = sum(days >= 0 for days in slacks), median(slacks)
        rows[f"the {name} date held"] = f"{held} of {len(slacks)} ({held / len(slacks):.0%})"
        side = "after" if middle >= 0 else "before"
        rows[f"the {name} date, at the median"] = f"{abs(middle):.0f} days {side} the finish"
        rows[f"no {name} date within two years"] = f"{len(forecasts) - len(slacks)}"
    return rows


def column(server: str, milestones: list[Json]) -> dict[str, str]:
    with ThreadPoolExecutor(2) as pool:
        each = pool.map(lambda milestone: trials(server, milestone), milestones)
    return figures([trial for some in each for trial in some])


def table(server: str) -> str:
    milestones = get(server, "milestones?range=all")["milestones"]
    finished = [m for m in milestones if m["is_closed"] or (m["open"] == 0 and m["closed"] > 0)]
    real = column(server, [m for m in finished if m["url"]])
    generated = column(server, [m for m in finished if not m["url"]])
    rows = [f"| {name} | {real[name]} | {generated[name]} |" for name in real]
    return "\n".join(["| | real | generated |", "|---|---|---|", *rows])


if __name__ == "__main__":
    check_table(table(sys.argv[1]), Path(sys.argv[2]))
