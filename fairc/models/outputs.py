"""What a classifier computes, and the ways to read it: as the target, or as a member's vote."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from fairc.ir.nodes import (
    Assign,
    Block,
    Compare,
    Comparison,
    Constant,
    Expression,
    Mark,
    Sum,
    Variable,
)
from fairc.models.branches import branches
from fairc.models.features import Matrix
from fairc.models.tree_arrays import Tree
from fairc.models.writer import Boundary, Translation, Writer


@dataclass(frozen=True, slots=True)
class Leaves:
    """A tree, and the probabilities of the two classes at each of its nodes."""

    tree: Tree
    probabilities: np.ndarray

    @property
    def labels(self) -> np.ndarray:
        """`argmax` gives a tied vote to the first class, as `predict` does."""
        return self.probabilities.argmax(axis=1)


@dataclass(frozen=True, slots=True)
class Score:
    """A variable, which `block` or the writer assigns, and its test for the favourable class.

    When that is the second class, `scale` times the score is its log-odds if `logistic`, and
    otherwise its probability less that of the first.
    """

    block: Block
    variable: Variable
    favoured: Compare
    scale: float = 1.0
    logistic: bool = True


Link: TypeAlias = Literal["logistic", "softmax", "probability", "margin", "value", "exp", "sigmoid"]
"""What `scale` times each score stands for.

A classifier predicts the class of the largest score, and the first of those that tie. With two
classes it may have one score, which is the second class's.

- logistic: the class's log-odds. Several classes' probabilities are then scaled to sum to 1.
- softmax: the class's log-probability, up to a term that all classes share.
- probability: the class's probability, so a single score is compared with 1/2.
- margin: the class's decision function, in a model that has no probabilities.
- value, exp, sigmoid: a regressor's prediction, or the argument of that function in it.
"""


@dataclass(frozen=True, slots=True)
class Scores:
    """Variables, which `block` or the writer assigns, and what they stand for.

    The model may not tell apart scores that are within `resolution`. `tie_to_second` is for a
    single score: whether the second class gets one that is exactly on the boundary.
    """

    block: Block
    variables: tuple[Variable, ...]
    link: Link
    scale: float = 1.0
    resolution: float = 0.0
    tie_to_second: bool = False


Output: TypeAlias = Leaves | Score
Classifier: TypeAlias = Callable[[Any, Matrix, int, Writer], Output]
"""Translates an estimator on its input, for the favourable class at that index."""


def compared(
    score: Variable, operator: Comparison, at: float, resolution: float, writer: Writer
) -> Compare:
    """The test of a score, whose side the model may not tell within `resolution` of `at`."""
    writer.boundaries.append(Boundary(score.name, at, resolution))
    return Compare(operator, score, Constant(at))


def added(total: Variable, term: Expression) -> Assign:
    return Assign(total.name, Sum((total, term), (False, False)))


def decision(output: Output, favourable: int, writer: Writer) -> Translation:
    if isinstance(output, Leaves):
        name = writer.fresh("favoured")
        favoured = (output.labels == favourable).astype(np.float64)
        (block,) = branches([(output.tree, favoured)], name, writer)
        target = Compare("==", Variable(name), Constant(1.0))
    else:
        block, target = output.block, output.favoured
    return writer.translation((*block, Mark("fairnessTarget", target)))
