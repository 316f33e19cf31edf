"""The tables of supported estimators, keyed by exact type, since a subclass may act otherwise."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from fairc.errors import FaircError
from fairc.models import encoders, scalers, scores, trees
from fairc.models.features import Matrix, require_numbers
from fairc.models.structure import branches, steps
from fairc.models.writer import Translation, Writer

Transformer: TypeAlias = Callable[[Any, Matrix, Writer], Matrix]
Classifier: TypeAlias = Callable[[Any, Matrix, int, Writer], Translation]


def column_transformer(transformer: ColumnTransformer, matrix: Matrix, writer: Writer) -> Matrix:
    parts = []
    for branch in branches(transformer):
        part = replace(matrix, features=tuple(matrix.features[i] for i in branch.positions))
        part = _transform(steps(branch.transformer), part, writer)
        if branch.weight is not None:
            require_numbers(part, transformer)
            part = scalers.weighted(branch.weight, part, writer)
        parts.append(part)
    return Matrix(
        tuple(feature for part in parts for feature in part.features),
        bool(transformer.sparse_output_),
        np.result_type(*(part.dtype for part in parts)),
    )


TRANSFORMERS: dict[type, Transformer] = {
    ColumnTransformer: column_transformer,
    OneHotEncoder: encoders.one_hot_encoder,
    OrdinalEncoder: encoders.ordinal_encoder,
    StandardScaler: scalers.standard_scaler,
}

CLASSIFIERS: dict[type, Classifier] = {
    DecisionTreeClassifier: trees.decision_tree,
    LinearSVC: scores.linear_model,
    LogisticRegression: scores.linear_model,
    MLPClassifier: scores.network,
}


def translate(estimator: Any, matrix: Matrix, favourable: int, writer: Writer) -> Translation:
    """The decision that the class at index `favourable` is predicted."""
    *transformers, classifier = steps(estimator)
    matrix = _transform(transformers, matrix, writer)
    require_numbers(matrix, classifier)
    return CLASSIFIERS[type(classifier)](classifier, matrix, favourable, writer)


def require_supported(estimator: Any) -> None:
    """Refuse anything but fitted steps from the tables, before any of them is run."""
    *transformers, last = steps(estimator) or [estimator]
    if not hasattr(last, "predict"):
        raise FaircError(
            f"{type(last).__name__} is not a classifier; give the fitted classifier itself, or "
            "a Pipeline that ends in it"
        )
    _require(last, CLASSIFIERS, "classifiers")
    _require_transformers(transformers)


def _require_transformers(transformers: list[Any]) -> None:
    for step in transformers:
        _require(step, TRANSFORMERS, "transformers")
        if type(step) is ColumnTransformer:
            for branch in branches(step):
                _require_transformers(steps(branch.transformer))


def _require(step: Any, table: dict[type, Any], role: str) -> None:
    name = type(step).__name__
    if type(step) not in table:
        names = ", ".join(kind.__name__ for kind in table)
        raise FaircError(f"{name} is not supported; use one of the {role} {names}")
    try:
        check_is_fitted(step)
    except NotFittedError:
        raise FaircError(f"{name} is not fitted; call fit on the model first") from None


def _transform(transformers: list[Any], matrix: Matrix, writer: Writer) -> Matrix:
    for step in transformers:
        matrix = TRANSFORMERS[type(step)](step, matrix, writer)
    return matrix
