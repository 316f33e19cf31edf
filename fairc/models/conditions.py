"""The shortest conditions that pick out some of a column's values."""

from __future__ import annotations

from collections.abc import Sequence

from fairc.ir.nodes import And, Compare, Constant, Expression, IsMissing, Member, Or, Variable


def among(
    variable: Variable,
    inside: Sequence[float | str],
    outside: Sequence[float | str],
    others: bool | None,
    missing: bool | None,
) -> Expression:
    """A condition that holds for the values `inside` and fails for those `outside`.

    `others` is its truth for any other value, and `missing` for a missing one. `None` leaves
    that open.
    """
    # `in` is false for a missing value and `not in` is true, so the right form needs no test.
    negated = others if others is not None else missing
    if negated is None:
        negated = len(outside) < len(inside)
    values = outside if negated else inside
    if not values:
        if missing is None or missing == negated:
            return Constant(negated)
        return IsMissing(variable, negated)
    listed: Expression
    if len(values) == 1:
        listed = Compare("!=" if negated else "==", variable, Constant(values[0]))
    else:
        listed = Member(variable, tuple(values), negated)
    if missing is None or missing == negated:
        return listed
    if missing:
        return Or((listed, IsMissing(variable)))
    return And((listed, IsMissing(variable, negated=True)))
