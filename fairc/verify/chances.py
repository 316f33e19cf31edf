"""Kernel steps that decide part of a box's mass, from the units' bounds."""

from __future__ import annotations

import math

from fairc.verify.box_cells import FALSE, TRUE, UNKNOWN
from fairc.verify.circuit import HUGE, Trees
from fairc.verify.contract import Floats
from fairc.verify.jit import inlined, step
from fairc.verify.relaxation import outcome
from fairc.verify.workspace import MOST_GRID, Bounds, Cells, Scratch

_SHAVE = 2e-9
"""Taken off each partial chance. It is more than a convolution's rounding and its shares' error."""

_MOST_CONVOLVED = 6


@step
def mark_open_tests(trees: Trees, stratum: int, cells: Cells, bounds: Bounds, s: Scratch) -> int:
    """Stamps the top branches that the box reaches, and lists their open tests in `stack`."""
    s.stamp[1] += 1
    for root in (trees.target, trees.condition[stratum]):
        if root >= 0:
            s.branch_stamp[root] = s.stamp[1]
    count = 0
    for branch in range(len(trees.test) - 1, trees.top - 1, -1):
        if s.branch_stamp[branch] == s.stamp[1]:
            test = trees.test[branch]
            state = outcome(trees, test, cells, bounds, s)
            s.test_chances[test, 0], s.test_chances[test, 1] = state == TRUE, state == FALSE
            if state != FALSE and trees.then[branch] >= 0:
                s.branch_stamp[trees.then[branch]] = s.stamp[1]
            if state != TRUE and trees.otherwise[branch] >= 0:
                s.branch_stamp[trees.otherwise[branch]] = s.stamp[1]
            if state == UNKNOWN:
                listed = False
                for place in range(min(count, 64)):
                    listed |= s.stack[place] == test
                if not listed:
                    s.stack[count] = test
                    count += 1
    return count


@inlined
def weigh_tests(trees: Trees, count: int, cells: Cells, bounds: Bounds, s: Scratch) -> None:
    """Lower bounds on each open comparison's chance of holding, and of failing."""
    for place in range(count if count <= _MOST_CONVOLVED else 0):
        test = s.stack[place]
        unit = trees.unit[test]
        if unit >= 0 and bounds.high[unit] - bounds.low[unit] < HUGE:
            gap = bounds.shift_high[unit] - bounds.shift_low[unit]
            for source in range(len(cells.extent)):
                gap += bounds.mean_high[source, unit] - bounds.mean_low[source, unit]
            pad = (bounds.input_size[unit] + abs(trees.threshold_low[test])) * 1e-14 + 1e-300
            need = trees.threshold_high[test] - bounds.shift_low[unit] + pad
            s.test_chances[test, 0] = _chance(bounds.lower, unit, 1.0, need, gap, cells, s)
            need = bounds.shift_high[unit] - trees.threshold_low[test] + pad
            s.test_chances[test, 1] = _chance(bounds.upper, unit, -1.0, need, gap, cells, s)


@step
def _cell_value(table: Floats, unit: int, sign: float, cell: int, cells: Cells) -> float:
    """The least value of a signed piecewise linear term over one cell."""
    knot = cells.knot[cell]
    value = sign * table[knot, unit]
    if cells.end[cell] > 0:
        rise = sign * table[knot + 1, unit] - value
        value += rise * (cells.start[cell] if rise > 0 else cells.end[cell])
    return float(value)


@step
def _chance(
    table: Floats, unit: int, sign: float, need: float, gap: float, cells: Cells, s: Scratch
) -> float:
    """A lower bound on the chance that the signed terms add up to over `need`.

    The terms are measured from whichever end of their range is nearer `need`, rounded to a grid
    against the event, and convolved as far as `need` and no further.
    """
    least, most = s.scores[0], s.scores[1]
    from_below, from_above = need, -need
    moving = busiest = busiest_cells = 0
    for source in range(len(cells.extent)):
        low, high = math.inf, -math.inf
        first, stop = cells.first[source], cells.first[source + 1]
        for cell in range(first, stop):
            value = s.values[cell] = _cell_value(table, unit, sign, cell, cells)
            low, high = min(low, value), max(high, value)
        least[source], most[source] = low, high
        from_below, from_above = from_below - low, from_above + high
        if high > low:
            moving += 1
            if stop - first > busiest_cells:
                busiest, busiest_cells = source, stop - first
    if not from_above > 0 or from_below < 0:
        return 1 - _SHAVE if from_above > 0 else 0.0
    upward = from_below < from_above
    distance = max(min(from_below, from_above), 1e-280)
    size = int(min(max(6 * moving * distance / (gap + 1e-300), 48), MOST_GRID))
    per_step = (size - (0.01 if upward else 0.99)) / distance
    law, following, term = s.grids[0], s.grids[1], s.grids[2]
    law[0] = 1.0
    length = 1
    for turn in range(len(cells.extent) + 1):
        source = turn if turn < len(cells.extent) else busiest
        if most[source] == least[source] or turn == busiest:
            continue
        reach = 0
        for cell in range(cells.first[source], cells.first[source + 1]):
            value = s.values[cell]
            steps = (value - least[source] if upward else most[source] - value) * per_step
            if steps <= size:
                place = int(steps) if upward else math.ceil(steps)
                if place < size:
                    term[place] += cells.share[cell]
                    reach = max(reach, place + 1)
        longer = min(length + reach - 1, size)
        if turn == len(cells.extent):
            # The last term needs only the running total of the others.
            for place in range(1, length):
                law[place] += law[place - 1]
            total = 0.0
            for place in range(reach):
                total += term[place] * law[min(size - 1 - place, length - 1)]
                term[place] = 0.0
            return max((1 - total if upward else total) - _SHAVE, 0.0)
        for place in range(longer):
            following[place] = 0.0
        for place in range(reach):
            share = term[place]
            if share > 0:
                term[place] = 0.0
                shifted = following[place:]
                for at in range(min(length, size - place)):
                    shifted[at] += share * law[at]
        law, following, length = following, law, longer
    return 0.0


@step
def both(one: float, other: float) -> float:
    """Fréchet's lower bound on the chance of two events, however they depend on each other."""
    if one == 1 or other == 1:
        return min(one, other)
    return max(one + other - 1 - 1e-15, 0.0)


@step
def chances_of(node: int, s: Scratch) -> tuple[float, float]:
    """Lower bounds on a top node's chance of holding, and of failing. Only certainty gives 1."""
    if node < 0:
        return float(~node), float(1 - ~node)
    return s.branch_chances[node, 0], s.branch_chances[node, 1]


@step
def weigh_branches(trees: Trees, s: Scratch) -> None:
    for branch in range(trees.top, len(trees.test)):
        if s.branch_stamp[branch] == s.stamp[1]:
            holds, fails = (
                s.test_chances[trees.test[branch], 0],
                s.test_chances[trees.test[branch], 1],
            )
            then = chances_of(trees.then[branch], s) if fails < 1 else (0.0, 0.0)
            otherwise = chances_of(trees.otherwise[branch], s) if holds < 1 else (0.0, 0.0)
            for side in range(2):
                split = both(holds, then[side]) + both(fails, otherwise[side])
                s.branch_chances[branch, side] = max(split, both(then[side], otherwise[side]))
