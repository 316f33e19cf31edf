"""Gradient boosting: an initial score, and one tree's leaf added to it at each stage."""

from __future__ import annotations

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.dummy import DummyClassifier
from sklearn.ensemble._gb import _init_raw_predictions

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
        start = _learnt_start(model, output, scale, score, writer)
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


def _learnt_start(
    model: Any, output: Output, scale: float, score: Variable, writer: Writer
) -> Block:
    """Code that sets `score` to the clipped log-odds of the second class, over `scale`."""
    if isinstance(output, Leaves):
        values = _initial_scores(model, output.probabilities)
        return branches([(output.tree, values)], score.name, writer)[0]
    low, high = scale * _initial_scores(model, np.eye(2))
    value: Expression
    if output.logistic:
        value = _clipped(weighted_sum([(output.scale, output.variable)]), low, high)
    else:
        second, first = (
            _clipped(
                weighted_sum([(half * output.scale, output.variable)], 0.5), expit(low), expit(high)
            )
            for half in (0.5, -0.5)
        )
        value = Call("log", (Product((second, first), (False, True)),))
    return (*output.block, Assign(score.name, weighted_sum([(1 / scale, value)])))


def _initial_scores(model: Any, probabilities: np.ndarray) -> np.ndarray:
    """The library is asked, since releases differ in how they clip a probability."""
    init = SimpleNamespace(predict_proba=lambda rows: probabilities)
    return np.ravel(_init_raw_predictions(None, init, model._loss, use_predict_proba=True))


def _clipped(value: Expression, low: float, high: float) -> Expression:
    return Call("min", (Call("max", (value, constant(low))), constant(high)))
