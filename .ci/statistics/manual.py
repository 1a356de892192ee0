"""Keeps a page of the manual in step with a back-test."""

import os
import re
import sys
from pathlib import Path


def check_table(table: str, manual: Path) -> None:
    """Exits unless the page gives this table. `UPDATE_SNAPSHOT=1` writes it over the first one."""
    print(table)
    text = manual.read_text(encoding="utf-8")
    if os.environ.get("UPDATE_SNAPSHOT"):
        manual.write_text(re.sub(r"(?m)(^\|.*\n)+", table + "\n", text, count=1), encoding="utf-8")
    elif table not in text:
        sys.exit(f"{manual} does not give this table; UPDATE_SNAPSHOT=1 writes it there")
