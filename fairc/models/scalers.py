"""Transformers that shift or stretch each feature by itself."""

from __future__ import annotations

from dataclasses import replace
from functools import cache, partial

import numpy as np
from sklearn.preprocessing import StandardScaler

from fairc.ir.nodes import Product
from fairc.models.features import Matrix, mapped, require_numbers
from fairc.models.writer import Writer, constant, weighted_sum


def standard_scaler(scaler: StandardScaler, matrix: Matrix, writer: Writer) -> Matrix:
    require_numbers(matrix, scaler)
    writer.computes_in(matrix.precision)
    features = []
    for index, feature in enumerate(matrix.features):
        # `mean_` is fitted even when `with_mean` is off.
        mean = float(scaler.mean_[index]) if scaler.with_mean else 0.0
        scale = float(scaler.scale_[index]) if scaler.with_std else 1.0
        if mean != 0 or scale != 1:
            value = weighted_sum([(1.0, feature.expression)], -mean)
            if scale != 1:
                value = Product((value, constant(scale)), (False, True))
            variable = writer.define(f"{feature.name}_scaled", value, [feature.expression])
            step = partial(_standardise, mean, scale, matrix.sparse, matrix.precision)
            feature = mapped(feature, step, variable.name, variable)
        features.append(feature)
    return Matrix(tuple(features), matrix.sparse, np.dtype(matrix.precision))


def _standardise(
    mean: float, scale: float, sparse: bool, precision: type[np.floating], values: np.ndarray
) -> np.ndarray:
    values = values.astype(precision)
    if sparse:
        # A sparse matrix is multiplied by the reciprocal, which rounds differently.
        return (values * np.float64(1 / scale)).astype(precision)
    parameter = precision if _rounds_parameters() else np.float64
    centred = (values.astype(parameter) - parameter(mean)).astype(precision)
    return (centred.astype(parameter) / parameter(scale)).astype(precision)


@cache
def _rounds_parameters() -> bool:
    """Whether this release rounds the mean and scale to its input's type, as only newer ones do."""
    scaler = StandardScaler().fit([[1 + 2.0**-40]])
    return bool(scaler.transform(np.ones((1, 1), dtype=np.float32)).item() == 0)


def weighted(weight: float, matrix: Matrix, writer: Writer) -> Matrix:
    """A ColumnTransformer's `transformer_weights`."""
    writer.computes_in(matrix.precision)
    precision = matrix.precision

    def step(values: np.ndarray) -> np.ndarray:
        return values.astype(precision) * weight

    features = []
    for feature in matrix.features:
        variable = writer.define_sum(f"{feature.name}_weighted", [weight], [feature.expression], 0)
        features.append(mapped(feature, step, variable.name, variable))
    return replace(matrix, features=tuple(features), dtype=np.result_type(matrix.dtype, weight))
