"""Transformers of categories.

Each encoder is asked what it makes of every category, of an unseen value and of a missing one,
so dropped and infrequent categories come out as the encoder itself has them.
"""

from __future__ import annotations

import copy
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from fairc.errors import FaircError
from fairc.ir.nodes import Expression, IsMissing, Variable
from fairc.models.conditions import among
from fairc.models.features import Feature, Lookup, Matrix, Monotone, require_numbers
from fairc.models.structure import native_encoder
from fairc.models.writer import Writer

_UNSEEN = object()


@dataclass(frozen=True, slots=True)
class _Codes:
    """The code that an encoder gives each value of a column, or `None` where it refuses."""

    table: dict[float | str, float]
    otherwise: float | None
    missing: float | None


def one_hot_encoder(encoder: OneHotEncoder, matrix: Matrix, writer: Writer) -> Matrix:
    probe = _for_arrays(encoder)
    probe.sparse_output = True
    answers = probe.transform(_questions(encoder)).tocsc()
    features = []
    start = 0
    for index, feature in enumerate(matrix.features):
        width = encoder._n_features_outs[index]
        # The code of a value is the output that it sets, or -1 when it sets none.
        hot = answers[:, start : start + width].tocoo()
        outputs = np.full(answers.shape[0], -1.0)
        outputs[hot.row] = hot.col
        start += width
        codes = _codes(encoder, index, outputs.tolist(), feature, writer)
        members = _values_by_code(codes)
        features += [_indicator(feature, codes, code, members[code]) for code in range(width)]
    return Matrix(tuple(features), bool(encoder.sparse_output), np.dtype(encoder.dtype))


def ordinal_encoder(encoder: OrdinalEncoder, matrix: Matrix, writer: Writer) -> Matrix:
    answers = _for_arrays(encoder).transform(_questions(encoder)).astype(np.float64)
    features = []
    for index, feature in enumerate(matrix.features):
        codes = _codes(encoder, index, answers[:, index].tolist(), feature, writer)
        members = _values_by_code(codes)
        # Only trees accept a NaN code, and they read the table, not the sum.
        weights = sorted(
            {
                code
                for code in (*members, codes.otherwise, codes.missing)
                if code is not None and not math.isnan(code)
            }
        )
        terms = [_indicator(feature, codes, code, members[code]).expression for code in weights]
        code = writer.define_sum(f"{feature.name}_code", weights, terms, 0.0)
        features.append(
            Lookup(feature.column, code.name, code, codes.table, codes.otherwise, codes.missing)
        )
    return Matrix(tuple(features), False, np.dtype(encoder.dtype))


def natively_encoded(model: Any, matrix: Matrix, writer: Writer) -> tuple[Feature, ...]:
    """The features of a model that may encode some of them itself, in their own order."""
    features = list(matrix.features)
    if (encoder := native_encoder(model)) is not None:
        positions = np.flatnonzero(model.is_categorical_).tolist()
        categories = replace(matrix, features=tuple(features[i] for i in positions))
        codes = ordinal_encoder(encoder, categories, writer).features
        for position, code in zip(positions, codes, strict=True):
            features[position] = code
    require_numbers(Matrix(tuple(features)), model)
    return tuple(features)


def refuses_unseen(encoder: Any) -> bool:
    return bool(encoder.handle_unknown == "error")


def missing_marker(categories: Iterable[object]) -> float | None:
    """How to spell a missing value for an encoder, to which `None` and NaN differ."""
    markers = [category for category in categories if pd.isna(category)]
    return None if markers and all(marker is None for marker in markers) else math.nan


def _for_arrays(encoder: Any) -> Any:
    probe = copy.copy(encoder)
    vars(probe).pop("feature_names_in_", None)
    probe._sklearn_output_config = {"transform": "default"}
    return probe


def _questions(encoder: Any) -> np.ndarray:
    """Each column's categories, and in the last two rows an unseen and a missing value."""
    height = max(len(categories) for categories in encoder.categories_) + 2
    questions = np.empty((height, len(encoder.categories_)), dtype=object)
    for index, categories in enumerate(encoder.categories_):
        questions[:, index] = categories[0]
        questions[: len(categories), index] = categories
        if not refuses_unseen(encoder):
            questions[-2, index] = _UNSEEN
        if not refuses_unseen(encoder) or pd.isna(categories).any():
            questions[-1, index] = missing_marker(categories)
    return questions


def _codes(
    encoder: Any, index: int, answers: list[float], feature: Feature, writer: Writer
) -> _Codes:
    column, kind = feature.column, type(encoder).__name__
    categories = encoder.categories_[index]
    absent = pd.isna(categories)
    if absent.sum() > 1 and column.variable in writer.missing:
        raise FaircError(
            f"{kind} tells None from NaN in column {column.name!r}, but a program has one "
            "missing value; fit the model with only one of them"
        )
    if isinstance(feature, Monotone) and feature.steps:
        raise FaircError(
            f"{kind} reads column {column.name!r} after it was scaled, which fairc can't "
            "translate; encode the column before scaling it"
        )
    text = isinstance(feature, Monotone) and column.kind == "text"
    table: dict[float | str, float] = {}
    for category, is_absent, answer in zip(categories, absent, answers, strict=False):
        if is_absent:
            continue
        if not isinstance(category, str if text else (Real, np.bool_)):
            raise FaircError(
                f"column {column.name!r} holds {'text' if text else 'numbers'}, but {kind} learnt "
                f"{'the text ' + repr(str(category)) if isinstance(category, str) else category} "
                "there; give the column as it was in training"
            )
        table[str(category) if text else float(category)] = answer
    otherwise = None if refuses_unseen(encoder) else answers[-2]
    missing = None if refuses_unseen(encoder) and not absent.any() else answers[-1]
    if isinstance(feature, Monotone):
        return _Codes(table, otherwise, missing)

    def recode(earlier: float | None) -> float | None:
        if earlier is None:
            return None
        return missing if math.isnan(earlier) else table.get(earlier, otherwise)

    recoded = ((value, recode(earlier)) for value, earlier in feature.table.items())
    return _Codes(
        {value: code for value, code in recoded if code is not None},
        recode(feature.otherwise),
        recode(feature.missing),
    )


def _values_by_code(codes: _Codes) -> dict[float, list[float | str]]:
    members = defaultdict(list)
    for value, code in codes.table.items():
        members[code].append(value)
    return members


def _indicator(feature: Feature, codes: _Codes, code: float, values: list[float | str]) -> Lookup:
    """The feature that is 1 where the column has this code, which `values` are known to have."""
    variable = Variable(feature.column.variable)
    others = code == codes.otherwise
    missing = None if codes.missing is None else code == codes.missing
    rest = [value for value, own in codes.table.items() if own != code] if others else []
    expression: Expression = among(variable, values, rest, others, missing)
    if isinstance(expression, IsMissing) and not expression.negated:
        suffix = "missing"
    elif others or len(values) != 1:
        suffix = "other"
    else:
        suffix = values[0] if isinstance(values[0], str) else f"{values[0]:g}"
    return Lookup(
        feature.column,
        f"{feature.name}_{suffix}",
        expression,
        dict.fromkeys(rest, 0.0) if others else dict.fromkeys(values, 1.0),
        float(others),
        None if missing is None else float(missing),
    )
