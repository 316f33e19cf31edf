"""Kernel steps that hold a smooth function between two parallel lines."""

from __future__ import annotations

import math

from fairc.verify.circuit import EXP, LOG, POWER, RELU, SIGMOID, TANH
from fairc.verify.jit import step

_ERROR = 1e-13
"""Hundreds of times the relative error of the C library's functions."""


@step
def curve(kind: int, exponent: float, x: float) -> float:
    """The function's value, or 0 where it has no real one."""
    if kind == EXP:
        return math.exp(x)
    if kind == SIGMOID:
        return 1 / (1 + math.exp(-x))
    if kind == TANH:
        return math.tanh(x)
    if kind == LOG:
        return math.log(x) if x > 0 else 0.0
    if kind == RELU:
        return max(x, 0.0)
    if x > 0 or (x < 0 and exponent == math.floor(exponent)):
        return math.pow(x, exponent)
    return 0.0


@step
def _turning_point(kind: int, exponent: float, slope: float) -> float:
    """An x, at least 0 unless the curve is `exp`, at which the curve has this slope."""
    if kind == EXP:
        return math.log(slope)
    if kind == LOG:
        return 1 / slope
    if kind == POWER:
        return math.pow(abs(slope / exponent), 1 / (exponent - 1))
    scale = 2.0 if kind == SIGMOID else 1.0
    steepness = min(slope * scale * scale, 1.0)
    return scale * math.log((1 + math.sqrt(1 - steepness)) / math.sqrt(steepness))


@step
def enclosing_lines(
    kind: int, exponent: float, low: float, high: float
) -> tuple[float, float, float]:
    """A slope s, and bounds on curve(x) - s * x for x from `low` to `high`.

    That difference has its extremes at the ends, at 0, or where the curve's slope is s. Its own
    slope is 0 there, so an error in finding that point is of second order.
    """
    if (kind == LOG or (kind == POWER and exponent < 0)) and low <= 0 <= high:
        return 0.0, -math.inf, math.inf
    at_low, at_high = curve(kind, exponent, low), curve(kind, exponent, high)
    slope = (at_high - at_low) / (high - low)
    # A root has a kink at 0, and a saturated curve is held more tightly by level lines.
    kinked = kind == POWER and low < 0 and exponent != math.floor(exponent)
    saturated = kind in (SIGMOID, TANH) and high - low > (24 if kind == SIGMOID else 12)
    if kinked or saturated or not 1e-140 < abs(slope) < 1e140:
        slope = 0.0
    least, most = math.inf, -math.inf
    turning = _turning_point(kind, exponent, abs(slope)) if slope != 0 else 0.0
    size = 1e-300
    for x in (low, high, 0.0, turning, -turning):
        if low <= x <= high:
            value, line = curve(kind, exponent, x), slope * x if slope != 0 else 0.0
            least, most = min(least, value - line), max(most, value - line)
            size = max(size, abs(value) + abs(line))
    pad = size * _ERROR * (1 + abs(exponent))
    return slope, least - pad, most + pad
