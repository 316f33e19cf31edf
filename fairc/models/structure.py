"""How pipelines and ensembles are put together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sklearn.dummy import DummyClassifier
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier, GradientBoostingClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer


def steps(estimator: Any) -> list[Any]:
    """The steps that do something, in order, with nested pipelines spread out."""
    if type(estimator) is Pipeline:
        return [step for _, nested in estimator.steps for step in steps(nested)]
    passes_through = (
        estimator is None
        or (isinstance(estimator, str) and estimator == "passthrough")
        or (type(estimator) is FunctionTransformer and estimator.func is None)
    )
    return [] if passes_through else [estimator]


def members(model: Any) -> list[tuple[Any, Sequence[int]]]:
    """The base estimators inside an ensemble, and the positions that each reads."""
    everything = range(model.n_features_in_)
    if type(model) is BaggingClassifier:
        return list(zip(model.estimators_, model.estimators_features_, strict=True))
    if type(model) is AdaBoostClassifier:
        return [(member, everything) for member in model.estimators_]
    if type(model) is GradientBoostingClassifier:
        constant = type(model.init_) in (str, DummyClassifier)
        return [] if constant else [(model.init_, everything)]
    return []


def native_encoder(model: Any) -> Any | None:
    """The OrdinalEncoder that a model with `categorical_features` applies to those."""
    preprocessor = getattr(model, "_preprocessor", None)
    return None if preprocessor is None else preprocessor.transformers_[0][1]
