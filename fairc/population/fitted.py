"""What each method of fitting a population returns."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from fairc.ir.header import Column
from fairc.ir.nodes import Block, Comment

REVEALS = "the program reveals"
"""The words that mark the warning about small parts, which a report without rows leaves out."""

REVEALING_ROWS = 10


@dataclass(frozen=True, slots=True)
class Population:
    """The body of `popModel`, the columns that it draws, and the other variables that it sets."""

    block: Block
    columns: tuple[Column, ...]
    own_variables: tuple[str, ...]
    warnings: tuple[str, ...]


def note_weights(weighted: bool) -> Block:
    return (Comment("Probabilities follow the rows' sample weights."),) if weighted else ()


def warn_of_small_parts(sizes: Iterable[int]) -> list[str]:
    small = [size for size in sizes if size < REVEALING_ROWS]
    if not small:
        return []
    subject = (
        "a part of the population has"
        if len(small) == 1
        else f"{len(small):,} parts of the population have"
    )
    return [
        f"{subject} under {REVEALING_ROWS} rows (as few as {min(small)}), so {REVEALS}"
        " those rows' values to whoever gets it"
    ]
