"""Classifiers that decide by the sign of a score: linear models and networks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.neural_network import MLPClassifier

from fairc.ir.nodes import Call, Constant, Expression, Variable
from fairc.models.features import Matrix, require_numbers
from fairc.models.outputs import Score, compared
from fairc.models.writer import Writer, nonzero_terms, weighted_sum

_ACTIVATIONS: dict[str, Callable[[Expression], Expression]] = {
    "identity": lambda value: value,
    "logistic": lambda value: Call("sigmoid", (value,)),
    "relu": lambda value: Call("max", (value, Constant(0.0))),
    "tanh": lambda value: Call("tanh", (value,)),
}


def linear_model(model: Any, matrix: Matrix, favourable: int, writer: Writer) -> Score:
    require_numbers(matrix, model)
    writer.computes_in(matrix.precision)
    weights = model.coef_.toarray() if issparse(model.coef_) else model.coef_
    inputs = [feature.expression for feature in matrix.features]
    bias = float(np.ravel(model.intercept_)[0])
    score = writer.define_sum("score", np.ravel(weights).tolist(), inputs, bias)
    # Before scikit-learn 1.8, this option doubled the log-odds of two classes.
    scale = 2.0 if getattr(model, "multi_class", None) == "multinomial" else 1.0
    return replace(_by_sign(score, favourable, writer, resolution=0.0), scale=scale)


def network(model: MLPClassifier, matrix: Matrix, favourable: int, writer: Writer) -> Score:
    require_numbers(matrix, model)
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
            value = _ACTIVATIONS[model.activation](weighted_sum(terms, bias))
            units.append(writer.define(f"h{layer}_{unit + 1}", value, (term for _, term in terms)))
        inputs = units
    score = writer.define_sum("score", last_weights[:, 0].tolist(), inputs, float(last_biases[0]))
    # The model compares the logistic of the score with 1/2, and that of a tiny score is 1/2.
    return _by_sign(score, favourable, writer, resolution=4 * writer.epsilon)


def _by_sign(score: Variable, favourable: int, writer: Writer, resolution: float) -> Score:
    """A score of exactly 0 goes to the first class."""
    return Score((), score, compared(score, ">" if favourable else "<=", 0.0, resolution, writer))
