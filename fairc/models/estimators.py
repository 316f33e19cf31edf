"""The tables of supported estimators, keyed by exact type, since a subclass may act otherwise."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils.validation import check_is_fitted

from fairc.errors import FaircError
from fairc.ir.collector import paused_collector
from fairc.models import boosting, encoders, scalers, scores, trees, voting
from fairc.models.features import Matrix, require_numbers
from fairc.models.outputs import Classifier, Output, decision
from fairc.models.structure import branches, members, steps
from fairc.models.writer import Translation, Writer

Transformer: TypeAlias = Callable[[Any, Matrix, Writer], Matrix]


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


def classify(estimator: Any, matrix: Matrix, favourable: int, writer: Writer) -> Output:
    """A classifier or a pipeline that ends in one, which may be a member of an ensemble."""
    *transformers, classifier = steps(estimator)
    matrix = _transform(transformers, matrix, writer)
    return CLASSIFIERS[type(classifier)](classifier, matrix, favourable, writer)


TRANSFORMERS: dict[type, Transformer] = {
    ColumnTransformer: column_transformer,
    OneHotEncoder: encoders.one_hot_encoder,
    OrdinalEncoder: encoders.ordinal_encoder,
    StandardScaler: scalers.standard_scaler,
}

CLASSIFIERS: dict[type, Classifier] = {
    AdaBoostClassifier: partial(voting.ada_boost, classify),
    BaggingClassifier: partial(voting.bagging, classify),
    DecisionTreeClassifier: trees.decision_tree,
    ExtraTreeClassifier: trees.decision_tree,
    ExtraTreesClassifier: trees.forest,
    GradientBoostingClassifier: partial(boosting.gradient_boosting, classify),
    HistGradientBoostingClassifier: boosting.histogram_boosting,
    LinearSVC: scores.linear_model,
    LogisticRegression: scores.linear_model,
    MLPClassifier: scores.network,
    RandomForestClassifier: trees.forest,
}


def translate(estimator: Any, matrix: Matrix, favourable: int, writer: Writer) -> Translation:
    """The decision that the class at index `favourable` is predicted."""
    with paused_collector():
        return decision(classify(estimator, matrix, favourable, writer), favourable, writer)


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
    for member, _ in members(last):
        require_supported(member)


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
