"""The default strategy."""

from __future__ import annotations

import numpy as np

from fairc.search.trial import Trial


def guided(trial: Trial, rng: np.random.Generator) -> None:
    domain = trial.problem.domain
    best = domain.draw(0, rng)
    while trial.running:
        points = domain.draw(256, rng)
        if len(best):
            parents = best[rng.integers(len(best), size=len(points))]
            points = np.where(rng.random(points.shape) < 0.2, points, parents)
        best = np.concatenate([best, points[trial.test(points).hit]])[-5000:]
