"""Classifiers that decide by the sign of a score: linear models and networks."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.neural_network import MLPClassifier

from fairc.errors import FaircError
from fairc.ir.nodes import Call, Compare, Constant, Expression, Mark, Variable
from fairc.models.features import Matrix
from fairc.models.writer import Translation, Writer, nonzero_terms, weighted_sum


def linear_model(model: Any, matrix: Matrix, favourable: int, writer: Writer) -> Translation:
    writer.computes_in(matrix.precision)
    weights = model.coef_.toarray() if issparse(model.coef_) else model.coef_
    inputs = [feature.expression for feature in matrix.features]
    bias = float(np.ravel(model.intercept_)[0])
    score = writer.define_sum("score", np.ravel(weights).tolist(), inputs, bias)
    return _by_sign(score, favourable, writer, resolution=0.0)


def network(model: MLPClassifier, matrix: Matrix, favourable: int, writer: Writer) -> Translation:
    if model.activation not in ("relu", "identity"):
        raise FaircError(
            f"MLPClassifier with activation={model.activation!r} is not supported; "
            "fit it with activation='relu'"
        )
    writer.computes_in(matrix.precision)
    # Every unit reads every input, so a one-hot condition is named and tested once.
    inputs: list[Expression] = [
        feature.expression
        if isinstance(feature.expression, Variable)
        else writer.define(feature.name, feature.expression, ())
        for feature in matrix.features
    ]
    *hidden, (last_weights, last_biases) = zip(model.coefs_, model.intercepts_, strict=True)
    for layer, (weights, biases) in enumerate(hidden, 1):
        units: list[Expression] = []
        for unit, bias in enumerate(biases.tolist()):
            terms = nonzero_terms(weights[:, unit].tolist(), inputs)
            value = weighted_sum(terms, bias)
            if model.activation == "relu":
                value = Call("max", (value, Constant(0.0)))
            units.append(writer.define(f"h{layer}_{unit + 1}", value, (term for _, term in terms)))
        inputs = units
    score = writer.define_sum("score", last_weights[:, 0].tolist(), inputs, float(last_biases[0]))
    # The model compares the logistic of the score with 1/2, and that of a tiny score is 1/2.
    return _by_sign(score, favourable, writer, resolution=4 * writer.epsilon)


def _by_sign(score: Variable, favourable: int, writer: Writer, resolution: float) -> Translation:
    """A score of exactly 0 goes to the first class."""
    target = Mark("fairnessTarget", Compare(">" if favourable else "<=", score, Constant(0.0)))
    return Translation((*writer.definitions(score), target), score.name, writer.epsilon, resolution)
