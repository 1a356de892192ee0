"""Reads Turnaround's JSON API."""

import json
from typing import Any
from urllib.request import urlopen

Json = dict[str, Any]


def get(server: str, path: str) -> Json:
    with urlopen(f"{server}/api/v1/{path}", timeout=180) as reply:
        return json.load(reply)
