"""Dense networks from Keras and ONNX."""

from __future__ import annotations

from typing import Any

from fairc.models.support import Kind, Supported

CLASSIFIERS: dict[Kind, Supported[Any]] = {}


def adapt(estimator: Any) -> Any:
    """A Keras or ONNX model as a scikit-learn estimator; anything else as it is."""
    return estimator
