"""Scores draws on the circuit in floats, and marks those too near a tie to trust."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairc.verify.box_cells import cuts_below
from fairc.verify.circuit import INPUT, PRODUCT, RELU, TREE, Circuit, Trees, Units
from fairc.verify.contract import Flags, Floats, Integers
from fairc.verify.jit import kernel, step
from fairc.verify.lines import curve

REFUSED, FAVOURED, LEFT_OUT, UNSURE = range(4)

_BLOCK = 256
"""Draws that go through one tree together, while its branches are in the cache."""

_BRANCH = np.dtype(
    [("low", "f8"), ("high", "f8"), ("next", "i4", 2), ("column", "i4"), ("test", "i4")], align=True
)
"""Goes to `next[1]` when the column's value is from `low` to `high`. Where that isn't the whole
story, `test` is the circuit's test and not -1."""


class _Block(NamedTuple):
    """A row a draw. `values` holds the sources, then the units' inputs."""

    values: Floats
    outputs: Floats
    doubts: Floats
    unsure: Flags
    at: Integers


class Scorer:
    def __init__(self, circuit: Circuit) -> None:
        self._circuit = circuit
        trees, sources = circuit.trees, len(circuit.sources)
        simple = np.array([_interval(trees, test) for test in range(len(trees.unit))])
        low, high, flipped, whole = simple.reshape(-1, 4)[trees.test].T
        self._branches = np.zeros(len(trees.test), dtype=_BRANCH)
        self._branches["low"], self._branches["high"] = low, high
        children = np.stack([trees.otherwise, trees.then], axis=1)
        self._branches["next"] = np.where(flipped[:, None] > 0, children[:, ::-1], children)
        columns = np.where(trees.unit < 0, trees.source, sources + trees.unit)
        self._branches["column"] = columns[trees.test]
        self._branches["test"] = np.where(whole > 0, -1, trees.test)

    def score(self, strata: Integers, values: Floats, rows: Integers) -> NDArray[np.int8]:
        """Each draw's outcome. `values` and their table `rows` have a row a source."""
        units = self._circuit.units
        count = len(units.kind)
        block = _Block(
            values=np.zeros((_BLOCK, len(values) + count)),
            outputs=np.zeros((_BLOCK, count)),
            doubts=np.zeros((_BLOCK, count)),
            unsure=np.zeros(_BLOCK, dtype=bool),
            at=np.zeros(_BLOCK, dtype=np.int64),
        )
        outcomes = np.empty(len(strata), dtype=np.int8)
        direct = int(np.flatnonzero(np.r_[1, units.slope.any(0) | units.table.any(0)]).max())
        arrays = strata, values, rows, outcomes
        _score(units, self._circuit.trees, self._branches, direct, *arrays, block)
        return outcomes


def _interval(trees: Trees, test: int) -> tuple[float, float, bool, bool]:
    """The closed range of floats in a test's region or outside it, and whether there is one."""
    held = slice(trees.first_cut[test], trees.first_cut[test + 1])
    values, sides = trees.cut_value[held].tolist(), trees.cut_side[held].tolist()
    flipped = len(values) == 4 and values[0] == -math.inf and (values[3], sides[3]) == (math.inf, 1)
    if len(values) != 2 and not flipped:
        return 0.0, 0.0, False, False
    low, high = values[flipped : flipped + 2]
    low = math.nextafter(low, math.inf) if sides[flipped] else low
    return low, high if sides[flipped + 1] else math.nextafter(high, -math.inf), flipped, True


@kernel
def _score(
    units: Units,
    trees: Trees,
    branches: NDArray[np.void],
    direct: int,
    strata: Integers,
    values: Floats,
    rows: Integers,
    outcomes: NDArray[np.int8],
    block: _Block,
) -> None:
    """Only the first `direct` units read the sources."""
    sources, count = len(values), len(units.kind)
    for first in range(0, len(strata), _BLOCK):
        size = min(_BLOCK, len(strata) - first)
        for draw in range(size):
            block.unsure[draw] = False
            inputs = block.values[draw, sources:]
            for unit in range(count):
                inputs[unit] = units.constant[unit]
            for source in range(sources):
                value = block.values[draw, source] = values[source, first + draw]
                value = value if value != math.inf else 0.0
                table, slope = units.table[rows[source, first + draw]], units.slope[source]
                for unit in range(direct):
                    inputs[unit] += table[unit] + slope[unit] * value
        for layer in range(len(units.layers) - 1):
            start, stop = units.layers[layer], units.layers[layer + 1]
            for draw in range(size):
                _layer(units, start, stop, sources, draw, block)
            for unit in range(start, stop):
                if units.kind[unit] == TREE:
                    _descend(trees, branches, units.root[unit], sources, size, block)
                    for draw in range(size):
                        block.outputs[draw, unit] = trees.leaf[~block.at[draw]]
        _descend(trees, branches, trees.target, sources, size, block)
        for draw in range(size):
            outcome = ~block.at[draw]
            branch = trees.condition[strata[first + draw]]
            while branch >= 0:
                branch = _follow(trees, branches, branch, sources, draw, block)
            outcome = outcome if branch == ~1 else LEFT_OUT
            outcomes[first + draw] = UNSURE if block.unsure[draw] else outcome


@step
def _layer(units: Units, start: int, stop: int, sources: int, draw: int, block: _Block) -> None:
    inputs, outputs = block.values[draw, sources:], block.outputs[draw]
    for unit in range(start, stop):
        kind = units.kind[unit]
        if kind == TREE:
            continue
        weights, total = units.weights[unit], inputs[unit]
        for earlier in range(start):
            total += weights[earlier] * outputs[earlier]
        inputs[unit] = total
        if kind == RELU:
            outputs[unit] = total if not total < 0 else 0.0
        elif kind == PRODUCT:
            outputs[unit] = total * inputs[unit - 1]
        elif kind == INPUT:
            block.doubts[draw, unit] = _doubt(units, unit, start, sources, draw, block)
        else:
            outputs[unit] = curve(kind, units.exponent[unit], total)


@step
def _doubt(units: Units, unit: int, start: int, sources: int, draw: int, block: _Block) -> float:
    """How far rounding may have moved a unit's own sum. Sums of coarse values are exact."""
    size, fractions = abs(units.constant[unit]) + units.faint[unit], 0.0
    for source in range(sources):
        value = block.values[draw, source]
        size += units.table_size[source, unit]
        if units.slope[source, unit] != 0 and value != math.inf:
            size += abs(units.slope[source, unit] * value)
            fractions += value * 1024 - np.floor(value * 1024)
    weights, outputs = units.weights[unit], block.outputs[draw]
    for earlier in range(start):
        size += abs(weights[earlier] * outputs[earlier])
    if not (units.coarse[unit] and size < 2**30):
        return float(size * units.rounding)
    for earlier in range(start):
        if weights[earlier] != 0:
            fractions += outputs[earlier] * 1024 - np.floor(outputs[earlier] * 1024)
            fractions += units.kind[earlier] > PRODUCT
    return 0.0 if fractions == 0 else float(size * units.rounding)


@step
def _descend(
    trees: Trees, branches: NDArray[np.void], root: int, sources: int, size: int, block: _Block
) -> None:
    """Takes every draw to its leaf. They step together, so that their loads overlap."""
    at = block.at
    for draw in range(size):
        at[draw] = root
    for first in range(0, size, 16):
        moving = root >= 0
        while moving:
            moving = False
            for draw in range(first, min(first + 16, size)):
                here = at[draw]
                branch = branches[max(here, 0)]
                if branch["test"] < 0:
                    value = block.values[draw, branch["column"]]
                    there = branch["next"][
                        int((value >= branch["low"]) & (value <= branch["high"]))
                    ]
                    at[draw] = here = there if here >= 0 else here
                elif here >= 0:
                    at[draw] = here = _follow(trees, branches, here, sources, draw, block)
                moving |= here >= 0


@step
def _follow(
    trees: Trees, branches: NDArray[np.void], branch: int, sources: int, draw: int, block: _Block
) -> int:
    test, value = trees.test[branch], block.values[draw, branches[branch]["column"]]
    unit = trees.unit[test]
    if unit < 0:
        holds = (cuts_below(trees, test, value, 0) - trees.first_cut[test]) & 1 == 1
    else:
        least, most = trees.threshold_low[test], trees.threshold_high[test]
        doubt = block.doubts[draw, unit]
        holds = value > most or (value == most and not trees.strict[test])
        if doubt != 0 and not (value - doubt > most or value + doubt < least):
            # An overflow that isn't NaN is still on the right side.
            block.unsure[draw] |= abs(value) != math.inf
        holds |= value == most and least < most
    return int(trees.then[branch] if holds else trees.otherwise[branch])
