"""Sample weights: their common scale, their effective size, and a few rows that stand for many."""

from __future__ import annotations

import numpy as np

# The least weight beside a heaviest of 1, so that a row which has any weight keeps some.
LIGHTEST = 1e-100
_GRAIN = 2.0**20


def rescale(weights: np.ndarray) -> np.ndarray:
    """The same shares with the heaviest at 1, so that no sum or square overflows or vanishes."""
    return np.where(weights > 0, np.maximum(weights / weights.max(), LIGHTEST), 0.0)


def effective_rows(weights: np.ndarray) -> float:
    """Kish's effective sample size: how many equal rows would give a mean as steady."""
    if not weights.any():
        return 0.0
    return min(float(weights.sum() ** 2 / np.square(weights).sum()), float(len(weights)))


def coarsen(weights: np.ndarray) -> np.ndarray:
    """The weights, from just above 0 up to 1, on a grid that makes their sums exact.

    Two splits that tie then still tie, whatever the weights' unit and the order of adding.
    """
    return np.maximum(np.rint(weights * (_GRAIN / weights.max())), 1) / _GRAIN


def thin(
    members: np.ndarray, weights: np.ndarray | None, limit: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """At most `limit` of the members, and weights under which they stand for them all.

    The choice is random, since a stride would fall in step with a periodic table. With weights it
    is priority sampling (Duffield, Lund and Thorup), which never loses a heavy row.
    """
    if weights is not None:
        members = members[weights[members] > 0]
    if len(members) <= limit:
        return members, None if weights is None else coarsen(weights[members])
    random = np.random.default_rng(0)
    if weights is None:
        return np.sort(random.choice(members, limit, replace=False)), None
    priorities = weights[members] / (1 - random.random(len(members)))
    order = np.argpartition(-priorities, limit)
    chosen = np.sort(members[order[:limit]])
    return chosen, coarsen(np.maximum(weights[chosen], priorities[order[limit]]))
