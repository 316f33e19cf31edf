"""Gradient boosting: an initial score, and one tree's leaf added to it at each stage."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.dummy import DummyClassifier

from fairc.errors import FaircError
from fairc.ir.nodes import Assign, Block, Call, Constant, Expression, Product, Variable
from fairc.models.branches import branches
from fairc.models.encoders import natively_encoded
from fairc.models.features import Matrix, mapped, require_numbers
from fairc.models.outputs import Classifier, Leaves, Output, Score, compared
from fairc.models.structure import native_encoder
from fairc.models.tree_arrays import from_cart, from_histogram
from fairc.models.voting import Vote, tally
from fairc.models.writer import Writer, constant, weighted_sum

# The probability that `init` gives is kept this far from 0 and 1.
_CLIP = float(np.finfo(np.float64).eps)


def histogram_boosting(model: Any, matrix: Matrix, favourable: int, writer: Writer) -> Score:
    features = natively_encoded(model, matrix, writer)
    if native_encoder(model) is not None:
        # Its own preprocessor moves the categories to the front.
        features = tuple(features[i] for i in np.argsort(~model.is_categorical_, kind="stable"))
    score = Variable(writer.fresh("score"))
    votes: list[Vote] = [
        (from_histogram(tree, features), tree.nodes["value"]) for (tree,) in model._predictors
    ]
    start = Assign(score.name, constant(model._baseline_prediction.item()))
    favoured = compared(score, ">" if favourable else "<=", 0.0, 0.0, writer)
    return Score((start, *tally(score, votes, writer)), score, favoured)


def gradient_boosting(
    translate: Classifier, model: Any, matrix: Matrix, favourable: int, writer: Writer
) -> Score:
    require_numbers(matrix, model)
    score = Variable(writer.fresh("score"))
    # The exponential loss works in half the log-odds.
    scale = 2.0 if model.loss == "exponential" else 1.0
    start: Block
    if isinstance(model.init_, str | DummyClassifier):
        start = (Assign(score.name, _constant_start(model)),)
    else:
        output = translate(model.init_, _in_float32(matrix), 1, writer)
        start = _log_odds(output, 1 / scale, score, writer)
    votes: list[Vote] = [
        (from_cart(tree.tree_, matrix.features), model.learning_rate * tree.tree_.value[:, 0, 0])
        for (tree,) in model.estimators_
    ]
    # Unlike every other classifier, it gives a score of 0 to the second class.
    favoured = compared(score, ">=" if favourable else "<", 0.0, 0.0, writer)
    return Score((*start, *tally(score, votes, writer)), score, favoured, scale)


def _constant_start(model: Any) -> Constant:
    if getattr(model.init_, "strategy", None) == "stratified":
        raise FaircError(
            f"{type(model).__name__} starts from DummyClassifier(strategy='stratified'), which "
            "predicts at random; fit it with another init"
        )
    return constant(model._raw_predict_init(np.zeros((1, model.n_features_in_))).item())


def _in_float32(matrix: Matrix) -> Matrix:
    features = (
        mapped(feature, lambda values: values.astype(np.float32), feature.name, feature.expression)
        for feature in matrix.features
    )
    return replace(matrix, features=tuple(features), dtype=np.dtype(np.float32))


def _log_odds(output: Output, factor: float, score: Variable, writer: Writer) -> Block:
    """Code that sets `score` to `factor` times the log-odds of the second class."""
    if isinstance(output, Leaves):
        values = factor * logit(np.clip(output.probabilities[:, 1], _CLIP, 1 - _CLIP))
        return branches([(output.tree, values)], score.name, writer)[0]
    value: Expression
    if output.logistic:
        unclipped = weighted_sum([(output.scale, output.variable)])
        value = _clipped(unclipped, logit(_CLIP), logit(1 - _CLIP))
    else:
        second, first = (
            _clipped(weighted_sum([(half * output.scale, output.variable)], 0.5), _CLIP, 1 - _CLIP)
            for half in (0.5, -0.5)
        )
        value = Call("log", (Product((second, first), (False, True)),))
    return (*output.block, Assign(score.name, weighted_sum([(factor, value)])))


def _clipped(value: Expression, low: float, high: float) -> Expression:
    return Call("min", (Call("max", (value, constant(low))), constant(high)))
