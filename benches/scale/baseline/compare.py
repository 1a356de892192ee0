"""Runs the query that each line of input names, and prints the sum of the teams' median times to merge."""

import sys

import duckdb

FIGURES: str = """
    count(*), median(time_to_merge), median(first_review), median(first_response),
    count(first_review), count(first_response)"""


def query(periods: str, grouping: str) -> str:
    """Each team, those with no team, and all together. The first column marks a team's total."""
    return f"""
        WITH merges AS (
            SELECT *, date_trunc('quarter', merged_at) AS period
            FROM facts WHERE merged_at IS NOT NULL AND owner IS NOT NULL)
        SELECT slug IS NOT NULL AND {periods} IS NULL, {FIGURES}, slug, {periods}
        FROM (SELECT *, unnest(if(team = [], [NULL], team)) AS slug FROM merges)
        GROUP BY slug, {grouping}
        UNION ALL SELECT false, {FIGURES}, NULL, {periods} FROM merges GROUP BY {grouping}"""


QUERIES: dict[str, str] = {
    "with_series": query("period", "ROLLUP (period)"),
    "totals": query("NULL", "()"),
}

database = duckdb.connect()
database.execute(
    """CREATE TABLE facts AS SELECT merged_at::timestamp AS merged_at, owner, team::json::text[] AS team,
           time_to_merge::int AS time_to_merge, first_review::int AS first_review,
           first_response::int AS first_response
       FROM read_csv(?, all_varchar = true)""",
    [sys.argv[1]],
)
print(duckdb.__version__, flush=True)
for line in sys.stdin:
    rows = database.execute(QUERIES[line.strip()]).fetchall()
    print(sum(row[2] for row in rows if row[0]), flush=True)
