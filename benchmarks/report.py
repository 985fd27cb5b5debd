"""Benchmark figures as Markdown tables, ready for the docs."""

from collections.abc import Iterable

Row = dict[str, str]


def print_tables(rows: Iterable[Row]) -> None:
    """Print each row as it comes, and start a new table whenever the columns change."""
    header: list[str] = []
    for row in rows:
        if list(row) != header:
            header = list(row)
            print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        print(f"| {' | '.join(row.values())} |", flush=True)
