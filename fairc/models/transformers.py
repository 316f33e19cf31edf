"""The table of supported transformers, and those that hold others."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from fairc.models import encoders, scalers
from fairc.models.features import Matrix, require_numbers
from fairc.models.readings import branches
from fairc.models.structure import steps
from fairc.models.support import Kind, Supported, require_fitted, row_of
from fairc.models.writer import Writer

Transformer: TypeAlias = Callable[[Any, Matrix, Writer], Matrix]


def transform(transformers: list[Any], matrix: Matrix, writer: Writer) -> Matrix:
    for step in transformers:
        matrix = row_of(step, TRANSFORMERS).translate(step, matrix, writer)
    return matrix


def require_transformers(transformers: list[Any]) -> None:
    """Refuse anything but fitted steps from the table."""
    for step in transformers:
        row_of(step, TRANSFORMERS)
        require_fitted(step)
        if type(step) is ColumnTransformer:
            for branch in branches(step):
                require_transformers(steps(branch.transformer))


def column_transformer(transformer: ColumnTransformer, matrix: Matrix, writer: Writer) -> Matrix:
    parts = []
    for branch in branches(transformer):
        part = replace(matrix, features=tuple(matrix.features[i] for i in branch.positions))
        part = transform(steps(branch.transformer), part, writer)
        if branch.weight is not None:
            require_numbers(part, transformer)
            part = scalers.weighted(branch.weight, part, writer)
        parts.append(part)
    return Matrix(
        tuple(feature for part in parts for feature in part.features),
        bool(transformer.sparse_output_),
        np.result_type(*(part.dtype for part in parts)),
    )


TRANSFORMERS: dict[Kind, Supported[Transformer]] = {
    ColumnTransformer: Supported(column_transformer),
    OneHotEncoder: Supported(encoders.one_hot_encoder),
    OrdinalEncoder: Supported(encoders.ordinal_encoder),
    StandardScaler: Supported(scalers.standard_scaler),
}
