"""Ensembles whose members vote, by probability or by label."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from fairc.ir.nodes import (
    Assign,
    Block,
    Call,
    Compare,
    Comparison,
    Constant,
    Expression,
    If,
    Variable,
)
from fairc.models.branches import branches
from fairc.models.features import Matrix
from fairc.models.outputs import Classifier, Leaves, Output, Score, added, compared
from fairc.models.structure import steps
from fairc.models.tree_arrays import Tree, single_leaf
from fairc.models.writer import Writer, constant, weighted_sum

_EPSILON = float(np.finfo(np.float64).eps)

Vote: TypeAlias = tuple[Tree, np.ndarray] | tuple[Score, Expression] | tuple[Score, float]
"""A tree and its vote at each node, a score and a function of it, or a score and the vote that
it casts when its test holds, which is negated otherwise."""


def bagging(
    translate: Classifier, model: Any, matrix: Matrix, favourable: int, writer: Writer
) -> Score:
    name = writer.fresh("score")
    members = [
        _member(
            translate,
            member,
            replace(matrix, features=tuple(matrix.features[i] for i in chosen)),
            [0, 1],
            writer,
        )
        for member, chosen in zip(model.estimators_, model.estimators_features_, strict=True)
    ]
    if hasattr(model.estimators_[0], "predict_proba"):
        return mean_probability(name, members, favourable, writer)
    votes = [_by_label(member, 1.0 if favourable else -1.0) for member in members]
    return _majority(name, votes, 0.0, favourable, writer)


def ada_boost(
    translate: Classifier, model: Any, matrix: Matrix, favourable: int, writer: Writer
) -> Score:
    score = Variable(writer.fresh("score"))
    classes = model.classes_.tolist()
    # Training that stops early leaves more weights than members.
    weights = model.estimator_weights_[: len(model.estimators_)].tolist()
    votes = [
        _by_label(_member(translate, member, matrix, classes, writer), weight)
        for member, weight in zip(model.estimators_, weights, strict=True)
    ]
    block = (Assign(score.name, Constant(0.0)), *tally(score, votes, writer))
    favoured = compared(score, ">" if favourable else "<=", 0.0, 0.0, writer)
    return Score(block, score, favoured, 2 / float(model.estimator_weights_.sum()))


def mean_probability(
    name: str, members: Sequence[Output], favourable: int, writer: Writer
) -> Score:
    """Each member adds its probability of the favourable class less that of the other.

    Thirds and the like are rounded, so votes that tie may not add up to 0. Unless all sums are
    exact, the second class must therefore win by a margin that is above any rounding error.
    """
    votes = [_by_probability(member, 1.0 if favourable else -1.0) for member in members]
    exact = all(isinstance(m, Leaves) and _adds_exactly(m) for m in members)
    margin = 0.0 if exact else 2.0 ** math.ceil(math.log2(4 * len(members) ** 2 * _EPSILON))
    return _majority(name, votes, margin, favourable, writer)


def tally(score: Variable, votes: Sequence[Vote], writer: Writer) -> Block:
    """Code that adds the votes to `score`, in order."""
    vote = Variable(writer.shared("vote"))
    trees = [(voter, np.asarray(cast)) for voter, cast in votes if isinstance(voter, Tree)]
    blocks = iter(branches(trees, vote.name, writer))
    add = added(score, vote)
    code: list[Block] = []
    for voter, cast in votes:
        if isinstance(voter, Tree):
            code.append((*next(blocks), add))
        elif isinstance(cast, float):
            aye, nay = ((Assign(vote.name, constant(value)),) for value in (cast, -cast))
            code.append((*voter.block, If(((voter.favoured, aye),), nay), add))
        else:
            assert not isinstance(cast, np.ndarray)
            code.append((*voter.block, Assign(vote.name, cast), add))
    return tuple(statement for block in code for statement in block)


def _majority(
    name: str, votes: Sequence[Vote], margin: float, favourable: int, writer: Writer
) -> Score:
    """A tie goes to the first class. Without a margin sums are exact, so no row is excused."""
    score = Variable(name)
    block = (Assign(name, Constant(0.0)), *tally(score, votes, writer))
    operator: Comparison = ">" if favourable else ">="
    if margin:
        favoured = compared(score, operator, margin if favourable else -margin, 2 * margin, writer)
    else:
        favoured = Compare(operator, score, Constant(0.0))
    return Score(block, score, favoured, 1 / len(votes), logistic=False)


def _member(
    translate: Classifier, member: Any, matrix: Matrix, classes: list[Any], writer: Writer
) -> Output:
    """A member's sample may have held only one of the ensemble's `classes`."""
    own = steps(member)[-1].classes_.tolist()
    if len(own) == 1:
        return Leaves(single_leaf(), np.eye(2)[[classes.index(own[0])]])
    return translate(member, matrix, 1, writer)


def _by_label(member: Output, weight: float) -> Vote:
    if isinstance(member, Leaves):
        return member.tree, np.where(member.labels == 1, weight, -weight)
    return member, weight


def _by_probability(member: Output, sign: float) -> Vote:
    if isinstance(member, Leaves):
        # Mirrored leaves get opposite votes, to the last bit.
        return member.tree, sign * (member.probabilities[:, 1] - member.probabilities[:, 0])
    if member.logistic:
        # sigmoid(x) - sigmoid(-x) is tanh(x / 2).
        half = weighted_sum([(sign * member.scale / 2, member.variable)])
        return member, Call("tanh", (half,))
    return member, weighted_sum([(sign * member.scale, member.variable)])


def _adds_exactly(member: Leaves) -> bool:
    """Whether every leaf's probabilities are halves, quarters and so on, with bits to spare."""
    scaled = member.probabilities[member.tree.left < 0] * 2.0**20
    return bool(np.all(scaled == np.round(scaled)))
