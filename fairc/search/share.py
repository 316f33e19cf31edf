"""The part of the population, and of the uniform domain, that is discriminated against."""

from __future__ import annotations

from dataclasses import dataclass

from fairc.search.problem import Problem
from fairc.verify.result import Guarantee, Interval


@dataclass(frozen=True, slots=True)
class Share:
    """`confidence` is the probability that statistical bounds hold."""

    bounds: Interval
    guarantee: Guarantee
    confidence: float | None = None
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean over uniform draws, with its 95% confidence interval."""

    value: float
    interval: Interval


def population_share(problem: Problem, seconds: float, seed: int = 0) -> Share:
    raise NotImplementedError


def uniform_share(problem: Problem, seconds: float, seed: int = 0) -> Estimate:
    raise NotImplementedError
