"""A condition as `and`, `or` and `not` over its tests."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from fairc.ir.nodes import (
    And,
    Compare,
    Comparison,
    Constant,
    Expression,
    IsMissing,
    Member,
    Not,
    Or,
    Variable,
)

OPPOSITES: dict[Comparison, Comparison] = {
    "<": ">=",
    "<=": ">",
    ">": "<=",
    ">=": "<",
    "==": "!=",
    "!=": "==",
}


def tests(condition: Expression) -> Iterator[Expression]:
    """The operands that are left when every `and`, `or` and `not` is opened."""
    match condition:
        case And(operands) | Or(operands):
            for operand in operands:
                yield from tests(operand)
        case Not(operand):
            yield from tests(operand)
        case _:
            yield condition


def replace_tests(condition: Expression, change: Callable[[Expression], Expression]) -> Expression:
    match condition:
        case And(operands) | Or(operands):
            return type(condition)(tuple(replace_tests(operand, change) for operand in operands))
        case Not(operand):
            return Not(replace_tests(operand, change))
        case _:
            return change(condition)


def is_plain(test: Expression) -> bool:
    """Whether the test holds one column, as it is, against constants."""
    match test:
        case Compare(_, Variable(), Constant()) | Compare(_, Constant(), Variable()):
            return True
        case Member(Variable()) | IsMissing(Variable()) | Variable():
            return True
        case _:
            return False


def singled_out(conditions: Iterable[Expression]) -> dict[str, set[float]]:
    """For each variable, the numbers that a plain test of equality picks. No density hits one."""
    numbers: dict[str, set[float]] = {}
    for test in (test for condition in conditions for test in tests(condition)):
        match test:
            case Compare("==" | "!=", Variable(name), Constant(float() | int() as value)):
                numbers.setdefault(name, set()).add(value)
            case Compare("==" | "!=", Constant(float() | int() as value), Variable(name)):
                numbers.setdefault(name, set()).add(value)
            case Member(Variable(name), values):
                numbers.setdefault(name, set()).update(v for v in values if not isinstance(v, str))
            case Variable(name):
                numbers.setdefault(name, set()).add(0.0)
    return numbers


def opposite(condition: Expression) -> Expression:
    """The readable negation, which is exact wherever no operand of a comparison is missing."""
    match condition:
        case Compare(operator, left, right):
            return Compare(OPPOSITES[operator], left, right)
        case Member(operand, values, negated):
            return Member(operand, values, not negated)
        case IsMissing(operand, negated):
            return IsMissing(operand, not negated)
        case Not(operand):
            return operand
        case _:
            return Not(condition)


def all_of(conditions: Iterable[Expression]) -> Expression:
    operands = [
        operand
        for condition in conditions
        for operand in (condition.operands if isinstance(condition, And) else (condition,))
    ]
    return operands[0] if len(operands) == 1 else And(tuple(operands))


def any_of(conditions: Iterable[Expression]) -> Expression:
    operands = tuple(conditions)
    return operands[0] if len(operands) == 1 else Or(operands)
