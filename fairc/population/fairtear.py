"""The population of the FairTear paper: each column depends on at most one earlier column.

The paper's prose is followed where its pseudocode differs. It knows only numbers, so a text
column is measured by its categories' positions in sorted order, and keeps its frequencies.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import entr

from fairc.ir.distributions import Step
from fairc.ir.nodes import (
    Assign,
    Comment,
    Compare,
    Constant,
    Expression,
    If,
    Member,
    Variable,
)
from fairc.population.fits import (
    Density,
    candidates_to_spread,
    closest,
    combine,
    fit_gaussian,
    tally,
)
from fairc.population.fitted import Population, note_weights, warn_of_small_parts
from fairc.population.grouping import Grouping
from fairc.population.logic import singled_out
from fairc.population.rows import Attribute, Rows
from fairc.population.weights import coarsen

BINS = 25
DEVIATIONS = np.array([-1, -0.5, 0, 0.5, 1])
MIN_GAIN = 0.125
MAX_SPLITS = 5
MIN_SHARE = 0.1
MAX_CELLS = 5


@dataclass(frozen=True, slots=True, eq=False)
class _Split:
    gain: float
    threshold: float


def fit_fairtear(rows: Rows, attributes: Sequence[Attribute], grouping: Grouping) -> Population:
    """Fit each attribute, in order, on the earlier one whose first split tells most about it."""
    atoms = singled_out(grouping.conditions)
    everyone = rows.with_mass(np.arange(rows.size))
    weights = np.ones(rows.size) if rows.weights is None else coarsen(rows.weights[everyone])
    positions = [attribute.positions()[everyone] for attribute in attributes]
    first_cuts = [_cuts(position, weights, weights.sum()) for position in positions]
    block = note_weights(rows.weighted)
    sizes = [len(everyone)]
    for index, child in enumerate(attributes):
        bins = _bin_evenly(positions[index])
        splits = [_best_split(*cuts, bins, weights) for cuts in first_cuts[:index]]
        gains = [split.gain if split else 0.0 for split in splits]
        own_atoms = atoms.get(child.variable, ())
        if not any(gains):
            block += (_assign(child, everyone, own_atoms),)
            continue
        parent = int(np.argmax(gains))
        thresholds, parts = _partition(positions[parent], bins, weights)
        parts = [everyone[part] for part in parts]
        sizes += map(len, parts)
        bodies = [(Comment(f"{len(p):,} rows"), _assign(child, p, own_atoms)) for p in parts]
        tests = _tests(attributes[parent], thresholds)
        block += (If(tuple(zip(tests, bodies, strict=False)), bodies[-1]),)
    columns = tuple(
        replace(attribute.column, kind="number")
        if not attribute.coded and not set(attribute.levels) <= atoms.get(attribute.variable, set())
        else attribute.column
        for attribute in attributes
    )
    return Population((*block, *grouping.marks()), columns, (), (*warn_of_small_parts(sizes),))


def _bin_evenly(positions: np.ndarray) -> np.ndarray:
    """Bins of equal width over the column's range, and one more for a missing value."""
    known = ~np.isnan(positions)
    bins = np.full(len(positions), BINS)
    if known.any():
        edges = np.linspace(positions[known].min(), positions[known].max(), BINS + 1)
        bins[known] = edges[1:-1].searchsorted(positions[known], "right")
    return bins


def _entropy(counts: np.ndarray) -> np.ndarray:
    """In bits, along the last axis."""
    shares = counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-300)
    return entr(shares).sum(axis=-1) / np.log(2)


def _cuts(
    parent: np.ndarray, weights: np.ndarray, total: float
) -> tuple[np.ndarray, np.ndarray, float]:
    """The candidate thresholds, how many each row is above, and the least mass that a side needs.

    A missing value is above them all, since it fails every `<=`.
    """
    known = ~np.isnan(parent)
    thresholds = np.empty(0)
    if known.any():
        moments = fit_gaussian(parent[known], weights[known])
        thresholds = moments.mean + np.sqrt(moments.variance) * DEVIATIONS
    return thresholds, thresholds.searchsorted(parent).astype(np.uint8), MIN_SHARE * total


def _best_split(
    thresholds: np.ndarray,
    above: np.ndarray,
    min_mass: float,
    bins: np.ndarray,
    weights: np.ndarray,
) -> _Split | None:
    shape = (len(thresholds) + 1, BINS + 1)
    table = np.bincount(above * np.intp(shape[1]) + bins, weights, minlength=shape[0] * shape[1])
    below = np.cumsum(table.reshape(shape), axis=0)
    left, whole = below[:-1], below[-1]
    masses, total = left.sum(axis=1), whole.sum()
    after = (masses * _entropy(left) + (total - masses) * _entropy(whole - left)) / total
    gains = np.where(np.minimum(masses, total - masses) >= min_mass, _entropy(whole) - after, 0)
    if gains.max(initial=0) <= MIN_GAIN:
        return None
    return _Split(float(gains.max()), float(thresholds[gains.argmax()]))


def _partition(
    parent: np.ndarray, bins: np.ndarray, weights: np.ndarray
) -> tuple[list[float], list[np.ndarray]]:
    """Split the part of highest entropy until that gains too little. Both lists are in order."""
    thresholds: list[float] = []
    parts = [np.arange(len(bins))]
    for _ in range(MAX_SPLITS):
        index = int(np.argmax([_entropy(np.bincount(bins[p], weights[p])) for p in parts]))
        part = parts[index]
        cuts = _cuts(parent[part], weights[part], weights.sum())
        split = _best_split(*cuts, bins[part], weights[part])
        if split is None:
            break
        left = parent[part] <= split.threshold
        parts[index : index + 1] = [part[left], part[~left]]
        thresholds.insert(index, split.threshold)
    return thresholds, parts


def _tests(parent: Attribute, thresholds: Sequence[float]) -> list[Expression]:
    variable = Variable(parent.variable)
    if not parent.is_text:
        return [Compare("<=", variable, Constant(threshold)) for threshold in thresholds]
    stops = [int(threshold) + 1 for threshold in thresholds]
    return [Member(variable, tuple(run)) for run in np.split(parent.levels, stops)[:-1]]


def _assign(attribute: Attribute, members: np.ndarray, atoms: Collection[float]) -> Assign:
    """Frequencies for categories and for numbers that a condition picks, and else a density."""
    found = tally(attribute, members)
    spread = np.zeros(len(found.values), dtype=bool)
    if not attribute.coded:
        spread = candidates_to_spread(found.values, atoms)
        spread &= spread.sum() > 1
    return Assign(attribute.variable, combine(found, spread, _fit_density))


def _fit_density(values: np.ndarray, weights: np.ndarray) -> Density:
    """The closest of a Gaussian and the histograms of one to five cells of equal width."""
    candidates: list[Density] = []
    for cells in range(1, MAX_CELLS + 1):
        edges = np.unique(np.linspace(values[0], values[-1], cells + 1))
        shares = np.histogram(values, edges, weights=weights)[0] / weights.sum()
        steps = zip(edges.tolist(), edges[1:].tolist(), shares.tolist(), strict=False)
        candidates.append(Step(tuple(step for step in steps if step[2] > 0)))
    return closest(values, weights, [*candidates, fit_gaussian(values, weights)])
