"""A tree's tests on its features, pulled back exactly to the data's own columns."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from fairc.ir.nodes import Compare, Constant, Expression, IsMissing, Not, Or, Variable
from fairc.models.conditions import among
from fairc.models.features import Feature, Lookup, Monotone

_LARGEST = float(np.finfo(np.float64).max)


@dataclass(slots=True)
class Threshold:
    """The values up to `boundary` go one way, and those above it the other."""

    variable: Variable
    boundary: float
    low_go_left: bool

    def condition(self, left: bool, missing: bool | None, explicit: bool) -> Expression:
        """The test for going `left`, or right, which is `missing` for a missing value.

        `explicit` spells that case out, for a column where it is known to arise.
        """
        low = left == self.low_go_left
        if missing and not explicit:
            return Not(Compare(">" if low else "<=", self.variable, Constant(self.boundary)))
        test = Compare("<=" if low else ">", self.variable, Constant(self.boundary))
        return Or((test, IsMissing(self.variable))) if missing else test


@dataclass(slots=True)
class Subset:
    """The listed values go left or right, and the others left if `others_go_left`."""

    variable: Variable
    left: list[float | str]
    right: list[float | str]
    others_go_left: bool | None

    def condition(self, left: bool, missing: bool | None, explicit: bool) -> Expression:
        inside, outside = (self.left, self.right) if left else (self.right, self.left)
        others = None if self.others_go_left is None else self.others_go_left == left
        return among(self.variable, inside, outside, others, missing)


Split: TypeAlias = Threshold | Subset


def pull_back(
    feature: Feature, thresholds: np.ndarray, nan_goes_left: np.ndarray
) -> tuple[list[Split], list[bool | None]]:
    """The splits `float32(feature) <= threshold`, and whether a missing value goes left at each.

    That is `None` where the model refuses a missing value.
    """
    with np.errstate(all="ignore"):
        if isinstance(feature, Monotone):
            splits = _thresholds(feature, thresholds)
            at_missing: float | None = float(feature.at(np.array([math.nan]))[0])
        else:
            pairs = zip(thresholds.tolist(), nan_goes_left.tolist(), strict=True)
            splits = [_subset(feature, threshold, nan_left) for threshold, nan_left in pairs]
            at_missing = feature.missing
        if at_missing is None:
            return splits, [None] * len(splits)
        return splits, _goes_left(np.array([at_missing]), thresholds, nan_goes_left).tolist()


def _goes_left(
    values: np.ndarray, threshold: np.ndarray | float, nan_goes_left: np.ndarray | bool
) -> np.ndarray:
    """scikit-learn casts a feature to float32, and compares it with a float64 threshold."""
    cast = values.astype(np.float32).astype(np.float64)
    return np.where(np.isnan(cast), nan_goes_left, cast <= threshold)


def _subset(feature: Lookup, threshold: float, nan_goes_left: bool) -> Subset:
    outputs = np.array([*feature.table.values(), feature.otherwise or 0.0])
    *sides, others = _goes_left(outputs, threshold, nan_goes_left).tolist()
    return Subset(
        Variable(feature.column.variable),
        [value for value, left in zip(feature.table, sides, strict=True) if left],
        [value for value, left in zip(feature.table, sides, strict=True) if not left],
        None if feature.otherwise is None else others,
    )


def _thresholds(feature: Monotone, thresholds: np.ndarray) -> list[Split]:
    variable = Variable(feature.column.variable)
    test = partial(_feature_goes_left, feature, thresholds)
    lowest = test(np.full(len(thresholds), -_LARGEST))
    highest = test(np.full(len(thresholds), _LARGEST))
    boundaries = _last_float(lambda values: test(values) == lowest, len(thresholds))
    # A split of the missing values from all the rest has an infinite threshold.
    return [
        Subset(variable, [], [], low) if low == high else Threshold(variable, boundary, low)
        for boundary, low, high in zip(
            boundaries.tolist(), lowest.tolist(), highest.tolist(), strict=True
        )
    ]


def _feature_goes_left(feature: Monotone, thresholds: np.ndarray, values: np.ndarray) -> np.ndarray:
    # A present value only becomes NaN by overflowing and then getting a weight of 0.
    return _goes_left(feature.at(values), thresholds, thresholds >= 0)


def _last_float(holds: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
    """For each of `count` tests that hold up to some float64 and not above it, that float.

    Floats are ordered as their signed bit patterns are, so bisecting those takes 64 steps.
    """
    top = np.float64(_LARGEST).view(np.int64)
    low, high = np.full(count, -top), np.full(count, top)
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        below = holds(_from_rank(middle))
        low, high = np.where(below, middle, low), np.where(below, high, middle)
    return _from_rank(low)


def _from_rank(ranks: np.ndarray) -> np.ndarray:
    return np.copysign(np.abs(ranks).view(np.float64), ranks)
