"""Tries a box's corners in floats, to spare Z3 the boxes that are plainly mixed.

Nothing is ever decided here, so rounding costs only time.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from functools import cache
from typing import Any, assert_never

import numpy as np

from fairc.verify.arithmetic import nearest
from fairc.verify.contract import Flags
from fairc.verify.graph import (
    ONE,
    Above,
    Affine,
    Apply,
    Branch,
    Const,
    Max,
    Node,
    Predicate,
    Source,
    Times,
    Within,
)
from fairc.verify.regions import BELOW, MISSING
from fairc.verify.solver.boxes import Box
from fairc.verify.solver.masses import Side

_CORNERS = 32
_INSET = 2.0**-20
_FAR = 1e12


def is_mixed(box: Box, vertices: Sequence[Node | Predicate]) -> bool:
    """Whether the corners show that neither the condition nor the target can be settled."""
    sources = sorted({v.source for v in vertices if isinstance(v, Source | Within)})
    ends = {source: _ends(box.side(source)) for source in sources}
    upper = {source: _pattern(place) for place, source in enumerate(sources)}
    values: dict[Node | Predicate, Any] = {}
    with np.errstate(all="ignore"):
        for vertex in vertices:
            if isinstance(vertex, Source):
                low, high = (0.0 if end == MISSING else end for end in ends[vertex.source])
                values[vertex] = np.where(upper[vertex.source], high, low)
            elif isinstance(vertex, Within):
                low, high = (
                    bisect_right(vertex.region, (end, BELOW)) % 2 for end in ends[vertex.source]
                )
                values[vertex] = np.where(upper[vertex.source], high, low)
            else:
                values[vertex] = _value(vertex, values)
    counts, favoured = (
        np.full(_CORNERS, values[root]) != 0 for root in (box.condition, box.target)
    )
    return (box.condition is ONE or _varies(counts)) and (
        isinstance(box.target, Const) or _varies(favoured[counts])
    )


def _varies(flags: Flags) -> bool:
    return 0 < np.count_nonzero(flags) < len(flags)


@cache
def _pattern(place: int) -> Flags:
    """The corners at which a source is high: every combination of five, and then a scatter."""
    if 1 << place < _CORNERS:
        return (np.arange(_CORNERS) >> place) % 2 == 1
    return np.random.default_rng(place).random(_CORNERS) < 0.5


def _ends(side: Side) -> tuple[float, float]:
    """A value of the side near each of its ends."""
    first, last = min(p[:2] for p in side.pieces), max(p[1::-1] for p in side.pieces)
    return _inside(*first), _inside(*last)


def _inside(end: float, other: float) -> float:
    if end == other:
        return end
    end, other = (max(min(x, _FAR), -_FAR) if np.isinf(x) else x for x in (end, other))
    return end + (other - end) * _INSET


def _value(
    vertex: Const | Affine | Max | Times | Apply | Branch | Above,
    values: dict[Node | Predicate, Any],
) -> Any:
    match vertex:
        case Const():
            return np.float64(nearest(vertex.value))
        case Affine():
            terms = (values[node] * nearest(weight) for node, weight in vertex.terms)
            return sum(terms, nearest(vertex.constant))
        case Max():
            return np.maximum(values[vertex.left], values[vertex.right])
        case Times():
            return values[vertex.left] * values[vertex.right]
        case Apply():
            x = values[vertex.operand]
            if vertex.curve == "power":
                return x**vertex.exponent
            return (
                1 / (1 + np.exp(-x)) if vertex.curve == "sigmoid" else getattr(np, vertex.curve)(x)
            )
        case Branch():
            return np.where(values[vertex.predicate], values[vertex.then], values[vertex.otherwise])
        case Above():
            operand, threshold = values[vertex.operand], nearest(vertex.threshold)
            return operand > threshold if vertex.strict else operand >= threshold
        case _:
            assert_never(vertex)
