"""An attribute's rows in a few bins of about equal mass, for measuring entropy."""

from __future__ import annotations

import numpy as np

from fairc.population.rows import Attribute
from fairc.population.weights import coarsen

BINS = 25


def bin_rows(attribute: Attribute) -> np.ndarray:
    """Each row's bin, under `BINS`. A number's bins are in order, and missing comes last."""
    weights = None if attribute.weights is None else coarsen(attribute.weights)
    counts = np.bincount(attribute.codes, weights, minlength=len(attribute.levels) + 1)
    room = BINS - bool(counts[-1])
    counts = counts[:-1]
    if len(counts) <= room:
        bins = np.arange(len(counts))
    elif attribute.is_text:
        bins = _commonest(counts, room)
    else:
        bins = _equal_mass(counts, room)
    return np.append(bins, bins.max(initial=-1) + 1).astype(np.uint8)[attribute.codes]


def _commonest(counts: np.ndarray, room: int) -> np.ndarray:
    """A bin for each of the commonest categories, and one for all the others."""
    bins = np.full(len(counts), room - 1)
    bins[np.argsort(-counts, kind="stable")[: room - 1]] = np.arange(room - 1)
    return bins


def _equal_mass(counts: np.ndarray, room: int) -> np.ndarray:
    """A bin for each heavy atom, and the other values in bins of about equal mass."""
    heavy = counts > 2 * counts.sum() / room
    light = np.where(heavy, 0, counts)
    position = (np.cumsum(light) - light / 2) / light.sum()
    # An atom that interrupts a bin makes two of it, so try for fewer until they fit.
    cells = room - int(heavy.sum())
    while True:
        starts = (np.diff((position * cells).astype(np.intp)) > 0) | heavy[1:] | heavy[:-1]
        if starts.sum() < room or cells == 0:
            return np.minimum(np.append(0, np.cumsum(starts)), room - 1)
        cells -= 1
