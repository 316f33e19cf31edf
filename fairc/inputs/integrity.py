"""Checks that a loaded model is safe to run, since compiled code trusts the arrays in it."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.tree._tree import Tree

from fairc.inputs.allowlist import Refused
from fairc.inputs.reconstructors import Pending, require


def check_integrity(model: object) -> None:
    seen: dict[int, object] = {}
    pending = [model]
    while pending:
        item = pending.pop()
        if isinstance(item, str | int | float | type) or id(item) in seen:
            continue
        seen[id(item)] = item
        require(not isinstance(item, Pending), "object")
        if isinstance(item, dict):
            pending += [*item, *item.values()]
        elif isinstance(item, list | tuple | set | frozenset):
            pending += item
        elif isinstance(item, np.ndarray):
            pending += item.ravel().tolist() if item.dtype.hasobject else []
        elif isinstance(item, Tree):
            _check_tree(item)
        elif type(item).__module__.startswith(("sklearn.", "scipy.")):
            _check_attributes(item)
            pending += vars(item).values()


def _check_attributes(item: Any) -> None:
    attributes = vars(item)
    for name in attributes:
        if name.startswith("__") or inspect.isroutine(inspect.getattr_static(type(item), name, 0)):
            raise Refused(f"replaces the method {type(item).__name__}.{name}")
    if issparse(item):
        item.check_format(full_check=True)
    if isinstance(tree := attributes.get("tree_"), Tree):
        # `predict` checks the rows' width against the first, and indexes them by the second.
        require(attributes.get("n_features_in_") == tree.n_features, "tree")


def _check_tree(tree: Any) -> None:
    """Every walk from the root stays inside the arrays, and ends."""
    require(0 < tree.node_count == tree.capacity, "tree")
    inner = np.flatnonzero(tree.children_left != -1)
    for children in (tree.children_left[inner], tree.children_right[inner]):
        require(np.all((inner < children) & (children < tree.node_count)), "tree")
    features = tree.feature[inner]
    require(np.all((features >= 0) & (features < tree.n_features)), "tree")
