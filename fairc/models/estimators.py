"""The table of supported classifiers."""

from __future__ import annotations

from functools import partial
from typing import Any

from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from fairc.errors import FaircError
from fairc.ir.collector import paused_collector
from fairc.models import boosting, scores, trees, voting
from fairc.models.features import Matrix
from fairc.models.outputs import Classifier, Output, decision
from fairc.models.structure import members, steps
from fairc.models.support import Kind, Supported, require_fitted, row_of
from fairc.models.transformers import require_transformers, transform
from fairc.models.writer import Translation, Writer


def classify(estimator: Any, matrix: Matrix, favourable: int, writer: Writer) -> Output:
    """A classifier or a pipeline that ends in one, which may be a member of an ensemble."""
    *transformers, classifier = steps(estimator)
    matrix = transform(transformers, matrix, writer)
    return row_of(classifier, CLASSIFIERS).translate(classifier, matrix, favourable, writer)


CLASSIFIERS: dict[Kind, Supported[Classifier]] = {
    AdaBoostClassifier: Supported(partial(voting.ada_boost, classify)),
    BaggingClassifier: Supported(partial(voting.bagging, classify)),
    DecisionTreeClassifier: Supported(trees.decision_tree),
    ExtraTreeClassifier: Supported(trees.decision_tree),
    ExtraTreesClassifier: Supported(trees.forest),
    GradientBoostingClassifier: Supported(partial(boosting.gradient_boosting, classify)),
    HistGradientBoostingClassifier: Supported(boosting.histogram_boosting),
    LinearSVC: Supported(scores.linear_model),
    LogisticRegression: Supported(scores.linear_model),
    MLPClassifier: Supported(scores.network),
    RandomForestClassifier: Supported(trees.forest),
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
    row_of(last, CLASSIFIERS)
    require_fitted(last)
    require_transformers(transformers)
    for member, _ in members(last):
        require_supported(member)
