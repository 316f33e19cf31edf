"""A table as one model reads it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairc.inputs.columns import find_column, match_inputs
from fairc.inputs.tables import Table, read_table


@dataclass(frozen=True, slots=True)
class Wanted:
    """What a model knows of its inputs. `categories` is keyed by an input's position."""

    names: Sequence[str] | None
    count: int | None
    categories: Mapping[int, Sequence[Any]]


@dataclass(frozen=True, slots=True)
class Matched:
    """`inputs` names the table's columns that feed the model, in the model's order.

    `categorical` names the columns whose values are codes, with nothing between them.
    """

    table: Table
    inputs: list[str | int]
    label: str | int | None
    categorical: list[str | int]
    weights: np.ndarray | None
    warnings: tuple[str, ...]


def match(
    data: object,
    wanted: Wanted,
    *,
    label: str | int | None = None,
    names: str | Sequence[str] | None = None,
    features: str | Sequence[str | int] | None = None,
    categorical: str | Sequence[str | int] | None = None,
    weight: str | int | None = None,
) -> Matched:
    table = read_table(data)
    inputs = match_inputs(table, wanted.names, wanted.count, label)
    found = None if label is None else find_column(table, label, "--label")
    return Matched(table, inputs, found, [inputs[i] for i in wanted.categories], None, ())
