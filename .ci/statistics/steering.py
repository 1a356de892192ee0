"""Steers most of schemathesis' requests past the first refusal, so that they reach the reports."""

import zlib
from typing import Any

import schemathesis

# Values that the demo knows, for parameters whose made-up values are all refused.
KNOWN = {
    "repo": [["acme/api"], ["acme/web", "acme/docs"]],
    "team": [["platform"], []],
    "tz": ["Asia/Kathmandu", "America/Sao_Paulo", "Pacific/Apia"],
    "as_of": ["2026-03-01", "1970-01-01T00:00:00Z", "2999-12-31"],
    "cursor": [""],
}
# A longer address is refused by the HTTP server, before any route sees it.
MOST_VALUES = 3


@schemathesis.hook
def before_call(_context: Any, case: schemathesis.Case, _options: Any) -> None:
    query = case.query or {}
    lot = zlib.crc32(ascii(query).encode())
    for name, value in query.items():
        if isinstance(value, list):
            query[name] = value[:MOST_VALUES]
    if lot % 5 == 0:
        return
    for name in query.keys() & KNOWN.keys():
        query[name] = KNOWN[name][lot % len(KNOWN[name])]
    if "from" in query or "to" in query:
        query.pop("range", None)
    if "owner" in (case.path_parameters or {}):
        case.path_parameters.update(owner="acme", name="api", number=1 + lot % 7)
