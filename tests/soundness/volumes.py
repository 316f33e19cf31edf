"""The exact chance that a weighted sum of atoms and uniform cells passes a threshold."""

from fractions import Fraction
from itertools import product
from math import factorial, prod


def chance_above(laws, weights, threshold):
    """A law is a list of (low, high, probability), where equal ends make an atom."""
    scaled = [
        [
            (*sorted(Fraction(weight) * Fraction(end) for end in ends), Fraction(share) / total)
            for *ends, share in law
        ]
        for law, weight in zip(laws, weights, strict=True)
        for total in [sum(Fraction(share) for _, _, share in law)]
    ]
    return 1 - sum(
        prod(share for _, _, share in box) * _share_at_most(box, threshold)
        for box in product(*scaled)
    )


def _share_at_most(box, threshold):
    """The part of a box that lies under a plane, by inclusion and exclusion of simplices."""
    room = threshold - sum(low for low, _, _ in box)
    sides = [high - low for low, high, _ in box if low < high]
    if not sides:
        return int(room >= 0)
    volume = sum(
        (-1) ** sum(corner)
        * max(room - sum(s for s, far in zip(sides, corner, strict=True) if far), 0) ** len(sides)
        for corner in product((False, True), repeat=len(sides))
    )
    return volume / (factorial(len(sides)) * prod(sides))
