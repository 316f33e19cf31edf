"""Benchmark results as Markdown."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Target:
    """A figure, and whether it meets its target."""

    figure: str
    met: bool

    def __str__(self) -> str:
        return f"{self.figure}: {'pass' if self.met else '**miss**'}"


Row = Mapping[str, str | Target]


def table(rows: Sequence[Row]) -> str:
    """A table with a column for each key. A row that lacks a key gets an empty cell."""
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    cells = [[str(row.get(heading, "")) for heading in headings] for row in rows]
    return "\n".join(_line(line) for line in (headings, ["---"] * len(headings), *cells))


def tally(rows: Sequence[Row]) -> tuple[int, int]:
    """How many targets were met, and how many there are."""
    targets = [cell for row in rows for cell in row.values() if isinstance(cell, Target)]
    return sum(target.met for target in targets), len(targets)


def _line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"
