"""Decision trees and forests."""

from __future__ import annotations

from typing import Any

import numpy as np

from fairc.models.encoders import natively_encoded
from fairc.models.features import Feature, Matrix
from fairc.models.outputs import Leaves, Score
from fairc.models.tree_arrays import from_cart
from fairc.models.voting import mean_probability
from fairc.models.writer import Writer


def decision_tree(model: Any, matrix: Matrix, favourable: int, writer: Writer) -> Leaves:
    return _leaves(model, natively_encoded(model, matrix, writer))


def forest(model: Any, matrix: Matrix, favourable: int, writer: Writer) -> Score:
    features = natively_encoded(model, matrix, writer)
    members = [_leaves(tree, features) for tree in model.estimators_]
    return mean_probability(writer.fresh("score"), members, favourable, writer)


def _leaves(model: Any, features: tuple[Feature, ...]) -> Leaves:
    probabilities: np.ndarray = model.tree_.value[:, 0, :]
    return Leaves(from_cart(model.tree_, features), probabilities)
