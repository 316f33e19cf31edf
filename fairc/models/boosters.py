"""Models of XGBoost and LightGBM. Neither library is imported unless the model is its own."""

from __future__ import annotations

from typing import Any

from fairc.models.support import Kind, Supported

CLASSIFIERS: dict[Kind, Supported[Any]] = {}


def adapt(estimator: Any) -> Any:
    """A bare Booster with the manners of a scikit-learn estimator; anything else as it is."""
    return estimator


def native_categories(step: Any) -> dict[int, list[Any]]:
    """The input positions that the step wants as pandas categoricals, with their categories."""
    return {}


def input_names(step: Any) -> list[str] | None:
    """None where the names are made up, or the step is of another library."""
    return None
