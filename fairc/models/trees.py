"""Decision trees, as `if` statements on the data's own columns."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from fairc.ir.nodes import Assign, Block, Compare, Constant, Expression, If, Mark, Variable
from fairc.models.features import Matrix
from fairc.models.splits import Split, pull_back
from fairc.models.writer import Translation, Writer


def decision_tree(
    model: DecisionTreeClassifier, matrix: Matrix, favourable: int, writer: Writer
) -> Translation:
    # `argmax` gives a tied vote to the first class, as `predict` does.
    favoured = model.tree_.value[:, 0, :].argmax(axis=1) == favourable
    name = writer.fresh("favoured")
    block = branches(model.tree_, favoured.astype(np.float64), name, matrix, writer)
    target = Mark("fairnessTarget", Compare("==", Variable(name), Constant(1.0)))
    return Translation((*block, target))


def branches(tree: Any, values: np.ndarray, name: str, matrix: Matrix, writer: Writer) -> Block:
    """Code that assigns to `name` the entry of `values` for the leaf that a row reaches.

    The smaller subtree stands in the arm and the larger continues the `elif` chain, so the
    nesting is at most log2 of the number of leaves. Children follow their parents in `tree`.
    """
    left, right = tree.children_left.tolist(), tree.children_right.tolist()
    splits, split_of, missing_left = _splits(tree, matrix)
    _forget_unreachable_missing(left, right, splits, split_of, missing_left)

    subtrees = _Subtrees(name, splits, writer)
    subtree_of = [0] * len(left)
    leaf_values = values.tolist()
    for node in reversed(range(len(left))):
        if left[node] < 0:
            subtree_of[node] = subtrees.leaf(leaf_values[node])
        else:
            subtree_of[node] = subtrees.fork(
                split_of[node], missing_left[node], subtree_of[left[node]], subtree_of[right[node]]
            )
    return subtrees.block(subtree_of[0])


def _splits(tree: Any, matrix: Matrix) -> tuple[list[Split], list[int], list[bool | None]]:
    """The distinct splits, each node's index into them, and where it sends a missing value."""
    inner = np.flatnonzero(tree.children_left >= 0)
    tests = (tree.missing_go_to_left[inner], tree.threshold[inner], tree.feature[inner])
    order = np.lexsort(tests)
    first = np.zeros(len(inner), dtype=bool)
    first[:1] = True
    for part in tests:
        first[1:] |= part[order[1:]] != part[order[:-1]]
    nan_left, thresholds, features = (part[order[first]] for part in tests)

    splits: list[Split] = []
    sides: list[bool | None] = []
    for index, start, count in zip(
        *np.unique(features, return_index=True, return_counts=True), strict=True
    ):
        own = slice(start, start + count)
        feature = matrix.features[index]
        own_splits, own_sides = pull_back(feature, thresholds[own], nan_left[own].astype(bool))
        splits += own_splits
        sides += own_sides

    split_of = np.full(tree.node_count, -1)
    split_of[inner[order]] = np.cumsum(first) - 1
    indices = split_of.tolist()
    return splits, indices, [None if index < 0 else sides[index] for index in indices]


def _forget_unreachable_missing(
    left: list[int],
    right: list[int],
    splits: list[Split],
    split_of: list[int],
    missing_left: list[bool | None],
) -> None:
    """Leave the direction open wherever an earlier test sent the column's missing values away."""
    bits: dict[str, int] = {}
    bit_of = [bits.setdefault(split.variable.name, 1 << len(bits)) for split in splits]
    gone = [0] * len(left)
    for node, goes_left in enumerate(missing_left):
        if left[node] < 0:
            continue
        bit = bit_of[split_of[node]]
        gone[left[node]] = gone[right[node]] = gone[node]
        if gone[node] & bit:
            missing_left[node] = None
        elif goes_left is not None:
            gone[right[node] if goes_left else left[node]] |= bit


class _Subtrees:
    """Numbers the distinct subtrees, so that equal ones are built once and shared."""

    def __init__(self, name: str, splits: list[Split], writer: Writer) -> None:
        self._name, self._splits, self._missing = name, splits, writer.missing
        self._numbers: dict[object, int] = {}
        self._leaves: list[int] = []
        self._forks: dict[int, tuple[Expression, int, int]] = {}
        self._conditions: dict[tuple[int, bool, bool | None], Expression] = {}
        self._blocks: dict[int, Block] = {}

    def leaf(self, value: float) -> int:
        number = self._numbers.get(value)
        if number is None:
            number = self._add(value, 1)
            self._blocks[number] = (Assign(self._name, Constant(value)),)
        return number

    def fork(self, split: int, missing_left: bool | None, left: int, right: int) -> int:
        if left == right:
            return left
        key = (split, missing_left, left, right)
        number = self._numbers.get(key)
        if number is not None:
            return number
        left_size, right_size = self._leaves[left], self._leaves[right]
        # Between equals, let a missing value fall through to the `else`, which takes no test.
        left_in_arm = not missing_left if left_size == right_size else left_size < right_size
        arm, rest = (left, right) if left_in_arm else (right, left)
        missing = None if missing_left is None else missing_left == left_in_arm
        condition = self._condition(split, left_in_arm, missing)
        if isinstance(condition, Constant):
            return arm if condition.value else rest
        number = self._add(key, left_size + right_size)
        self._forks[number] = (condition, arm, rest)
        return number

    def block(self, number: int) -> Block:
        """Recurses only into arms, each of which has at most half of the leaves."""
        if number not in self._blocks:
            arms = []
            rest = number
            while rest in self._forks:
                condition, arm, rest = self._forks[rest]
                arms.append((condition, self.block(arm)))
            self._blocks[number] = (If(tuple(arms), self._blocks[rest]),)
        return self._blocks[number]

    def _add(self, key: object, leaves: int) -> int:
        number = self._numbers[key] = len(self._leaves)
        self._leaves.append(leaves)
        return number

    def _condition(self, index: int, left: bool, missing: bool | None) -> Expression:
        key = (index, left, missing)
        if key not in self._conditions:
            split = self._splits[index]
            explicit = split.variable.name in self._missing
            self._conditions[key] = split.condition(left, missing, explicit)
        return self._conditions[key]
