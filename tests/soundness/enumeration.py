"""The true rates of a discrete program, from running every outcome of its draws in fractions.

It shares nothing with the verifier but the syntax tree. An irrational value is held to 300 digits.
"""

import operator
from collections import Counter
from fractions import Fraction
from functools import reduce

import mpmath

from fairc.ir import nodes, walk
from fairc.ir.distributions import Categorical, Mixture

_REAL = mpmath.mp.clone()
_REAL.dps = 300
_ORDERS = {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1), "==": (0,)}
_CURVES = {
    "exp": _REAL.exp,
    "log": _REAL.log,
    "sigmoid": _REAL.sigmoid,
    "tanh": _REAL.tanh,
}
_RATIONAL_POINTS = {("exp", 0): 1, ("log", 1): 0, ("sigmoid", 0): 0.5, ("tanh", 0): 0}


class TooClose(Exception):
    """An irrational value is too large, or too near another, for its digits to decide."""


def true_rates(code):
    """Each group's rate in order, or `None` where it has no qualified member."""
    block = code.population + code.decision
    names = dict.fromkeys(s.name for s in walk.statements(block) if isinstance(s, nodes.Group))
    members, favoured = Counter(), Counter()
    for chance, world in _run(block, Fraction(1), {}):
        if world.get(("mark", "qualified"), True) and world.get(("mark", "assume"), True):
            groups = [name for name in names if world.get(("group", name))]
            for group in groups if names else [bool(world.get(("mark", "sensitiveAttribute")))]:
                members[group] += chance
                favoured[group] += chance * bool(world.get(("mark", "fairnessTarget")))
    return [favoured[g] / members[g] if members[g] else None for g in names or (True, False)]


def populations(code):
    """Each outcome of `popModel`, as its chance and the variables' values."""
    return _run(code.population, Fraction(1), {})


def _run(block, chance, world):
    worlds = [(chance, world)]
    for statement in block:
        worlds = [after for before in worlds for after in _execute(statement, *before)]
    return worlds


def _execute(statement, chance, world):
    match statement:
        case nodes.Assign(name, expression):
            return [(chance * p, {**world, name: v}) for p, v in _values(expression, world)]
        case nodes.Mark(kind, condition) | nodes.Group(kind, condition):
            key = ("mark" if isinstance(statement, nodes.Mark) else "group", kind)
            so_far = key != ("mark", "assume") or world.get(key, True)
            return [
                (chance * p, {**world, key: so_far and _is_true(v)})
                for p, v in _values(condition, world)
            ]
        case nodes.If(((condition, body), *later), otherwise):
            rest = (nodes.If(tuple(later), otherwise),) if later else otherwise
            return [
                after
                for p, v in _values(condition, world)
                for after in _run(body if _is_true(v) else rest, chance * p, world)
            ]
    return [(chance, world)]


def _values(expression, world):
    """The expression's outcomes, as (chance, value)."""
    match expression:
        case nodes.Constant(value):
            return [(1, _exact(value))]
        case nodes.Variable(name):
            return [(1, world[name])]
        case nodes.Draw(distribution):
            return _outcomes(distribution)
    joint = [(1, ())]
    for operand in _operands(expression):
        outcomes = _values(operand, world)
        joint = [(p * q, (*values, value)) for p, values in joint for q, value in outcomes]
    return [(p, _exact(_apply(expression, values))) for p, values in joint]


def _outcomes(law):
    if not isinstance(law, Categorical | Mixture):
        return [(1, _exact(law))]
    parts = law.values if isinstance(law, Categorical) else law.components
    total = sum(map(Fraction, law.probabilities))
    return [
        (Fraction(share) / total * p, value)
        for part, share in zip(parts, law.probabilities, strict=True)
        if share
        for p, value in _outcomes(part)
    ]


def _operands(expression):
    match expression:
        case nodes.Sum(parts) | nodes.Product(parts) | nodes.Call(_, parts):
            return parts
        case nodes.And(parts) | nodes.Or(parts):
            return parts
        case nodes.Power(left, right) | nodes.Compare(_, left, right):
            return left, right
        case nodes.Conditional(condition, then, otherwise):
            return condition, then, otherwise
    return (expression.operand,)


def _apply(expression, values):
    match expression:
        case nodes.Compare("!="):
            return not _holds("==", *values)
        case nodes.Compare(order):
            return _holds(order, *values)
        case nodes.Member(_, listed, negated):
            return any(_holds("==", values[0], _exact(value)) for value in listed) != negated
        case nodes.IsMissing(_, negated):
            return (values[0] is None) != negated
        case nodes.And():
            return all(map(_is_true, values))
        case nodes.Or():
            return any(map(_is_true, values))
        case nodes.Not():
            return not _is_true(values[0])
        case nodes.Conditional():
            return values[1] if _is_true(values[0]) else values[2]
    if any(value is None for value in values):
        return None
    if isinstance(expression, nodes.Power):
        return _power(*values)
    return _calculate(expression, _alike(values))


def _calculate(expression, values):
    match expression:
        case nodes.Sum(_, subtracted):
            return sum(-v if minus else v for v, minus in zip(values, subtracted, strict=True))
        case nodes.Product(_, divided):
            pairs = list(zip(values, divided, strict=True))
            if any(over and not _is_true(value) for value, over in pairs):
                return None
            return reduce(operator.mul, (1 / value if over else value for value, over in pairs))
        case nodes.Negation():
            return -values[0]
        case nodes.Call("max" | "min" | "abs" as function):
            return {"max": max, "min": min, "abs": lambda one: abs(*one)}[function](values)
    curve, (value,) = expression.function, values
    if isinstance(value, Fraction) and (curve, value) in _RATIONAL_POINTS:
        return _RATIONAL_POINTS[curve, value]
    if curve == "log" and _sign(value) <= 0:
        return None
    if curve != "log" and abs(value) > 100:
        raise TooClose
    return _CURVES[curve](_real(value))


def _power(base, exponent):
    if abs(exponent) > 40:
        raise TooClose
    if not _sign(base):
        return {-1: None, 0: 1, 1: 0}[_sign(exponent)]
    whole = int(_REAL.nint(_real(exponent)))
    if not _sign(exponent - whole):
        return base**whole
    return None if base < 0 else _real(base) ** _real(exponent)


def _holds(order, left, right):
    if left is None or right is None:
        return False
    if isinstance(left, str):
        return left == right
    return _sign(operator.sub(*_alike((left, right)))) in _ORDERS[order]


def _is_true(value):
    return value is not None and _sign(value) != 0


def _sign(value):
    if not isinstance(value, Fraction) and abs(value) < 1e-100:
        raise TooClose
    return (value > 0) - (value < 0)


def _exact(value):
    if isinstance(value, _REAL.mpf) and abs(value) > 1e100:
        raise TooClose
    return Fraction(value) if isinstance(value, int | float) else value


def _real(value):
    return _REAL.mpf(value.numerator) / value.denominator if isinstance(value, Fraction) else value


def _alike(values):
    return values if all(isinstance(v, Fraction) for v in values) else tuple(map(_real, values))
