"""The ratio of a model's own decisions. It judges fairc's bounds, so it uses none of its code."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import binomtest

# The chance that an interval misses, shared among the groups.
RISK = 1e-4


@dataclass(frozen=True, slots=True)
class Estimate:
    ratio: float
    low: float
    high: float


def estimate_ratio(favoured: np.ndarray, groups: pd.Series, one_sided: bool = False) -> Estimate:
    """The worst-off group's rate over the best-off group's, with a Clopper-Pearson interval.

    When `one_sided`, it is the rate of the group that sorts first over the other's.
    """
    counts = pd.Series(favoured).groupby(groups.to_numpy()).agg(["sum", "size"])
    rates = counts["sum"] / counts["size"]
    intervals = [
        binomtest(int(hits), int(size)).proportion_ci(1 - RISK / len(counts))
        for hits, size in counts.to_numpy()
    ]
    lows, highs = zip(*intervals, strict=True)
    if one_sided:
        return Estimate(rates.iloc[0] / rates.iloc[1], lows[0] / highs[1], highs[0] / lows[1])
    return Estimate(
        rates.min() / rates.max(), min(lows) / max(highs), min(1.0, min(highs) / max(lows))
    )
