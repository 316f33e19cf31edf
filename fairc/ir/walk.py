"""Iterates over the syntax tree in source order, without recursion."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import assert_never

from fairc.ir import nodes as n

MAX_NESTING = 120
"""The most blocks and expression levels, together, around any name or constant.

It leaves every recursive pass, the nodes' own `==` included, inside Python's recursion limit.
"""


def children(expression: n.Expression) -> tuple[n.Expression, ...]:
    match expression:
        case n.Variable() | n.Constant() | n.Draw():
            return ()
        case n.Compare():
            return (expression.left, expression.right)
        case n.Sum():
            return expression.terms
        case n.Product():
            return expression.factors
        case n.Negation() | n.Not() | n.Member() | n.IsMissing():
            return (expression.operand,)
        case n.And() | n.Or():
            return expression.operands
        case n.Call():
            return expression.arguments
        case n.Power():
            return (expression.base, expression.exponent)
        case n.Conditional():
            return (expression.then, expression.condition, expression.otherwise)
        case _:
            assert_never(expression)


def subexpressions(expression: n.Expression) -> Iterator[n.Expression]:
    """The expression and everything in it."""
    stack = [expression]
    while stack:
        node = stack.pop()
        yield node
        stack.extend(reversed(children(node)))


def variables(expression: n.Expression) -> list[str]:
    """The names that the expression reads, in order of first use."""
    names = (node.name for node in subexpressions(expression) if isinstance(node, n.Variable))
    return list(dict.fromkeys(names))


def has_draw(expression: n.Expression) -> bool:
    return any(isinstance(node, n.Draw) for node in subexpressions(expression))


def depth(expression: n.Expression) -> int:
    """The number of levels of operators, which is 0 for a name, a constant or a draw."""
    levels = 0
    level = list(children(expression))
    while level:
        levels += 1
        level = [child for node in level for child in children(node)]
    return levels


def statements(block: n.Block) -> Iterator[n.Statement]:
    """Every statement, nested ones too. An `If` comes before its bodies."""
    stack: list[Iterator[n.Statement]] = [iter(block)]
    while stack:
        for statement in stack[-1]:
            yield statement
            if isinstance(statement, n.If):
                stack.append(chain(*[body for _, body in statement.arms], statement.otherwise))
                break
        else:
            stack.pop()


def expressions(block: n.Block) -> Iterator[n.Expression]:
    """The whole expressions of every statement. An `If`'s conditions come before its bodies."""
    for statement in statements(block):
        if isinstance(statement, n.If):
            yield from (condition for condition, _ in statement.arms)
        elif isinstance(statement, n.Mark | n.Group):
            yield statement.condition
        elif isinstance(statement, n.Assign | n.Return) and statement.value is not None:
            yield statement.value
