"""The population as the engine sees it: the boxes that it starts from."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial

import numpy as np

from fairc.ir.distributions import Categorical, Distribution
from fairc.ir.nodes import Code
from fairc.verify import pieces
from fairc.verify.builder import Builder
from fairc.verify.graph import ZERO, Node
from fairc.verify.groups import groups_of
from fairc.verify.lowering import Lowering, Path, group_key, mark_key
from fairc.verify.normal_form import UNDERFLOW, NormalForm
from fairc.verify.solver.laws import pieces_of
from fairc.verify.solver.masses import Bell, Decay, Flat, Piece, Shape, Side
from fairc.verify.solver.spans import ALL, NOUGHT, UNIT, Span


@dataclass(frozen=True, slots=True)
class Stratum:
    """Independent sources, of which `sides` are already cut down and the rest follow `law`.

    Its members that meet `condition` count towards `group`.
    """

    group: int
    weight: Span
    condition: Node
    sides: Mapping[int, Side]
    law: Callable[[int], Side]


@dataclass(frozen=True, slots=True)
class Population:
    """`slack` is the mass between a threshold and the float that stands for it."""

    builder: Builder
    target: Node
    strata: list[Callable[[], Stratum]]
    slack: Fraction


def from_code(code: Code, form: NormalForm) -> Population:
    """Reads the distributions as written, so that a rational mass is exact."""
    lowering, groups = Lowering(code), groups_of(code)
    builder = lowering.builder

    def mark(key: object) -> Node:
        return lowering.variables[key].node if key in lowering.variables else ZERO

    if groups.one_sided:
        sensitive = mark(mark_key("sensitiveAttribute"))
        members = [sensitive, builder.negate(sensitive)]
    else:
        members = [mark(group_key(name)) for name in groups.names]
    counted = builder.both(mark(mark_key("qualified")), mark(mark_key("assume")))
    conditions = [builder.both(member, counted) for member in members]

    @cache
    def side(law: Distribution | float) -> Side:
        return Side(pieces_of(law, UNIT, lowering.code))

    def stratum(path: Path, group: int) -> Stratum:
        @cache
        def law(source: int) -> Side:
            return side(path.laws.get(source, 0.0))

        sides = {source: law(source).divided(region)[0] for source, region in path.box.items()}
        return Stratum(group, ALL, conditions[group], sides, law)

    strata: list[Callable[[], Stratum]] = [
        partial(stratum, path, group) for path in lowering.paths for group in range(len(members))
    ]
    # The normal form's slack is a float, which may have underflowed.
    rounded = {source for source, _ in lowering.comparer.slivers}
    laws = (path.laws[s] for path in lowering.paths for s in rounded & path.laws.keys())
    vanished = UNDERFLOW * any(not isinstance(law, Categorical) for law in laws)
    slack = Fraction(form.slack) + Fraction(vanished)
    return Population(builder, mark(mark_key("fairnessTarget")), strata, slack)


def from_form(form: NormalForm) -> Population:
    """Takes the normal form's float masses, widened by their error."""
    error = Fraction(2 * form.relative_error)

    def stratum(index: int) -> Stratum:
        # Masses that underflowed were then divided by no less than the weight.
        vanished = UNDERFLOW / max(float(form.weight[index]), UNDERFLOW)

        @cache
        def law(source: int) -> Side:
            own = form.marginals[source].of(np.array([index]))
            rows = zip(*(column.tolist() for column in own[1:]), strict=True)
            return Side(_piece(vanished, *row) for row in rows)

        weight = _widened(float(form.weight[index]), UNDERFLOW).times(Span(1 - error, 1 + error))
        return Stratum(int(form.group[index]), weight.rounded(), form.conditions[index], {}, law)

    strata: list[Callable[[], Stratum]] = [partial(stratum, i) for i in range(form.strata)]
    return Population(form.builder, form.target, strata, Fraction(form.slack))


def _widened(mass: float, margin: float) -> Span:
    low = max(math.nextafter(mass - margin, 0), 0)
    return Span.between(low, math.nextafter(mass + margin, math.inf))


def _piece(
    margin: float, low: float, high: float, mass: float, kind: int, centre: float, scale: float
) -> Piece:
    if kind == pieces.ATOM:
        return Piece(low, high, _widened(mass, margin))
    if mass <= margin:
        return Piece(low, high, Span(NOUGHT, _widened(mass, margin).high))
    shape: Shape = Flat()
    if kind == pieces.GAUSSIAN:
        shape = Bell(centre, Fraction(scale) ** 2)
    elif kind == pieces.EXPONENTIAL:
        shape = Decay(1 / Fraction(scale))
    return Piece.spread(low, high, _widened(mass, margin), shape)
