"""What each input of an estimator is, in terms of the data's own columns."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from fairc.errors import FaircError
from fairc.ir.header import Column
from fairc.ir.nodes import Expression, Variable

Arithmetic: TypeAlias = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, slots=True, eq=False)
class Monotone:
    """A column, or a monotone function of it.

    `steps` repeat the transformers' floating-point arithmetic bit for bit, where `expression`
    is the same function in real numbers. `name` suggests a variable for it.
    """

    column: Column
    name: str
    expression: Expression
    steps: tuple[Arithmetic, ...] = ()

    def at(self, values: np.ndarray) -> np.ndarray:
        for step in self.steps:
            values = step(values)
        return values


@dataclass(frozen=True, slots=True, eq=False)
class Lookup:
    """A function of a column's categories, holding the very numbers that the estimator gets.

    A value outside `table` gives `otherwise`. `None` means that the model refuses such a value,
    so the program may do with it whatever reads best.
    """

    column: Column
    name: str
    expression: Expression
    table: Mapping[float | str, float]
    otherwise: float | None
    missing: float | None


Feature: TypeAlias = Monotone | Lookup


@dataclass(frozen=True, slots=True)
class Matrix:
    """The features that one step hands to the next, and how they are stored."""

    features: tuple[Feature, ...]
    sparse: bool = False
    dtype: np.dtype = field(default=np.dtype(np.float64))

    @property
    def precision(self) -> type[np.floating]:
        """The type that scikit-learn computes in when it is given this matrix."""
        return self.dtype.type if self.dtype in (np.float16, np.float32) else np.float64


def raw(column: Column) -> Monotone:
    return Monotone(column, column.variable, Variable(column.variable))


def mapped(feature: Feature, step: Arithmetic, name: str, expression: Expression) -> Feature:
    """The feature after a monotone step, which `expression` spells out."""
    if isinstance(feature, Monotone):
        return Monotone(feature.column, name, expression, (*feature.steps, step))

    def after(value: float | None) -> float | None:
        return None if value is None else float(step(np.array([value]))[0])

    outputs = step(np.array(list(feature.table.values()), dtype=np.float64)).tolist()
    return replace(
        feature,
        name=name,
        expression=expression,
        table=dict(zip(feature.table, outputs, strict=True)),
        otherwise=after(feature.otherwise),
        missing=after(feature.missing),
    )


def require_numbers(matrix: Matrix, reader: object) -> None:
    for feature in matrix.features:
        if isinstance(feature, Monotone) and feature.column.kind == "text":
            raise FaircError(
                f"column {feature.column.name!r} holds text, but {type(reader).__name__} needs "
                "numbers there; give the column as it was in training"
            )
