"""The words for the outcome that is counted, and for how often the rows get it."""

from __future__ import annotations

from fairc.report.escaping import printable
from fairc.report.figures import percent


def favourable_line(favourable: str | None, assumed: bool) -> str:
    if favourable is None:
        return "Favourable outcome: the program's fairnessTarget holds"
    note = " (assumed; if it is the bad outcome, compile with --favourable)" if assumed else ""
    return f"Favourable class: {printable(favourable)}{note}"


def row_cells(rows: int | None, favoured: int | None) -> tuple[str, str]:
    """A group's number of rows and its rate on them, each empty where it is unknown."""
    return (
        "" if rows is None else f"{rows:,}",
        percent(favoured / rows) if rows and favoured is not None else "",
    )
