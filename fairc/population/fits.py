"""One column's distribution inside one part."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection

import numpy as np
from scipy.special import ndtr

from fairc.ir.distributions import Categorical, Gaussian, Mixture, Step
from fairc.ir.nodes import Constant, Draw
from fairc.population.rows import Attribute

FEW_IN_PART = 5
ATOM_SHARE = 0.05
ATOM_ROWS = 3
MAX_CELLS = 48
# A step fit gains cells until it is within this many standard errors of the rows everywhere.
TOLERANCE = 1.5
# More rows than this buy no more cells.
TRUSTED_ROWS = 4096
KNOT_CANDIDATES = 512

Density = Gaussian | Step


def fit_closely(
    attribute: Attribute, members: np.ndarray, atoms: Collection[float] = ()
) -> Constant | Draw:
    """Exact frequencies for few values and for heavy atoms, and a density inside the rest's range.

    A value in `atoms` is an atom however rare it is.
    """
    values, counts = tally(attribute, members)
    spread = np.zeros(len(values), dtype=bool)
    if not attribute.discrete:
        spread = candidates_to_spread(values, atoms)
        spread &= counts < max(ATOM_ROWS, ATOM_SHARE * len(members))
        spread &= spread.sum() > FEW_IN_PART
    return combine(values, counts, spread, _fit_within_range)


def tally(attribute: Attribute, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows' distinct values in order, with missing last, and how many rows hold each."""
    codes, counts = np.unique(attribute.codes[members], return_counts=True)
    return attribute.decode(codes), counts


def candidates_to_spread(numbers: np.ndarray, atoms: Collection[float]) -> np.ndarray:
    """Which of the numbers a density may stand for: those that are neither missing nor atoms."""
    known = ~np.isnan(numbers)
    return known & ~np.isin(numbers, list(atoms)) if atoms else known


def combine(
    values: np.ndarray,
    counts: np.ndarray,
    spread: np.ndarray,
    fit_density: Callable[[np.ndarray], Density],
) -> Constant | Draw:
    """One density, fitted to the sorted rows of the `spread` values, and atoms for the others."""
    atoms = tuple(None if value != value else value for value in values[~spread].tolist())
    shares = tuple((counts[~spread] / counts.sum()).tolist())
    if not spread.any():
        return Constant(atoms[0]) if len(atoms) == 1 else Draw(Categorical(atoms, shares))
    rest = np.repeat(values[spread], counts[spread])
    density = fit_density(rest)
    if not atoms:
        return Draw(density)
    return Draw(Mixture((*atoms, density), (*shares, len(rest) / int(counts.sum()))))


def _fit_within_range(values: np.ndarray) -> Density:
    gaussian = fit_gaussian(values, float(values[0]), float(values[-1]))
    return closest(values, [_fit_step(values), gaussian])


def fit_gaussian(values: np.ndarray, low: float = -math.inf, high: float = math.inf) -> Gaussian:
    with np.errstate(over="ignore", invalid="ignore"):
        return Gaussian(float(values.mean()), float(values.var()), low, high)


def closest(values: np.ndarray, candidates: list[Density]) -> Density:
    """The first of the candidates at the least Kolmogorov-Smirnov distance from sorted values."""
    after = np.arange(1, len(values) + 1) / len(values)

    def distance(density: Density) -> float:
        if isinstance(density, Gaussian) and not 0 < density.variance < math.inf:
            return math.inf
        excess = after - _cdf(density, values)
        return float(max(excess.max(), 1 / len(values) - excess.min()))

    return min(candidates, key=distance)


def _cdf(density: Density, points: np.ndarray) -> np.ndarray:
    if isinstance(density, Step):
        cells = np.array(density.cells)
        after = np.cumsum(cells[:, 2])
        heights = np.column_stack([after - cells[:, 2], after])
        return np.interp(points, cells[:, :2].ravel(), heights.ravel())
    deviation = math.sqrt(density.variance)
    low, high = ndtr((np.array([density.low, density.high]) - density.mean) / deviation)
    return (ndtr((points - density.mean) / deviation) - low) / (high - low)


def _fit_step(values: np.ndarray) -> Step:
    """Cut where the fit is furthest from the rows, in standard errors, until it is near enough.

    Cells of equal mass would smear the last one over a long tail, which is just where a
    selective model decides. A standard error is small there, so a tail gets cells of its own.
    """
    size = len(values)
    ranks = np.linspace(0, size - 1, min(size, KNOT_CANDIDATES)).round().astype(np.intp)
    points = np.unique(values[ranks])
    heights = (values.searchsorted(points) + values.searchsorted(points, "right")) / (2 * size)
    errors = np.sqrt(heights * (1 - heights) / min(size, TRUSTED_ROWS))
    heights[0], heights[-1] = 0, 1
    knots = np.zeros(len(points), dtype=bool)
    knots[[0, -1]] = True
    for _ in range(MAX_CELLS - 1):
        misfit = np.abs(np.interp(points, points[knots], heights[knots]) - heights) / errors
        worst = misfit.argmax()
        if misfit[worst] <= TOLERANCE:
            break
        knots[worst] = True
    edges, masses = points[knots].tolist(), np.diff(heights[knots]).tolist()
    return Step(tuple(zip(edges, edges[1:], masses, strict=False)))
