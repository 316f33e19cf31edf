"""Tree programs as plain data, which `sppl_worker.py` turns into SPPL's commands.

SPPL can't reassign a variable, so `F` becomes one tree whose leaves set the outcome. A `step`
that is tested only at the edges of its cells becomes a nominal choice, as in SPPL's own examples.
"""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

from fairc.ir import distributions as d
from fairc.ir import nodes as n
from fairc.ir import walk

OUTCOME = "fairnessTarget"
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def translate(code: n.Code) -> dict[str, Any]:
    """The commands, and the events that the marks name. Raises `ValueError` for a non-tree."""
    draws = [
        statement
        for statement in walk.statements(code.population + code.decision)
        if isinstance(statement, n.Assign) and isinstance(statement.value, n.Draw)
    ]
    translator = _Translator(draws)
    # Every branch of a sum needs the same variables, so F's draws come before its tree.
    late = tuple(s for s in walk.statements(code.decision) if s in draws)
    marks: dict[str, Any] = {
        mark.kind: translator.event(mark.condition, {})
        for mark in code.population
        if isinstance(mark, n.Mark)
    }
    commands = [*translator.population(code.population + late), translator.tree(code.decision, {})]
    return {"commands": commands, "outcome": ["in", OUTCOME, ["True"]], **marks}


class _Translator:
    def __init__(self, draws: list[n.Assign]) -> None:
        self._cells = {
            draw.name: [cell[:2] for cell in draw.value.distribution.cells]
            for draw in draws
            if isinstance(draw.value, n.Draw) and isinstance(draw.value.distribution, d.Step)
        }

    def population(self, block: n.Block) -> list[Any]:
        commands: list[Any] = []
        for statement in block:
            match statement:
                case n.Assign(name, n.Draw(d.Gaussian(mean, variance))):
                    commands.append(["normal", name, mean, variance**0.5])
                case n.Assign(name, n.Draw(d.Step(cells))):
                    if [cell[:2] for cell in cells] != self._cells[name]:
                        raise ValueError(f"no translation for {name}, whose cells vary")
                    total = sum(cell[2] for cell in cells)
                    shares = {str(low): share / total for low, _, share in cells}
                    commands.append(["choice", name, shares])
                case n.If(arms, otherwise):
                    tested = [[self.event(t, {}), ["all", self.population(b)]] for t, b in arms]
                    commands.append(["if", tested, ["all", self.population(otherwise)]])
                case n.Mark("sensitiveAttribute" | "qualified") | n.Comment() | n.Return():
                    pass
                case _:
                    raise ValueError(f"no translation for {statement}")
        return commands

    def tree(self, block: n.Block, known: Mapping[str, float]) -> Any:
        """The rest of `F`, given the constants that were assigned on the way here."""
        rest = block[1:]
        match block[0]:
            case n.Assign(name, n.Constant(float(value))):
                return self.tree(rest, {**known, name: value})
            case n.Assign(_, n.Draw()) | n.Comment() | n.Return():
                return self.tree(rest, known)
            case n.If(arms, otherwise):
                tested = []
                for test, body in arms:
                    if (event := self.event(test, known)) is True:
                        otherwise = body
                        break
                    if event is not False:
                        tested.append([event, self.tree(body + rest, known)])
                last = self.tree(otherwise + rest, known)
                return ["if", tested, last] if tested else last
            case n.Mark("fairnessTarget", test) if isinstance(won := self.event(test, known), bool):
                return ["choice", OUTCOME, {str(won): 1}]
        raise ValueError(f"no translation for {block[0]}")

    def event(self, test: n.Expression, known: Mapping[str, float]) -> Any:
        match test:
            case n.And(operands):
                events = [e for o in operands if (e := self.event(o, known)) is not True]
                return False not in events and (["and", events] if events else True)
            case n.Compare(order, n.Variable(name), n.Constant(float(limit))) if order in _ORDERS:
                if name in known:
                    return _ORDERS[order](known[name], limit)
                if name not in self._cells:
                    return [order, name, limit]
                cells = self._cells[name]
                if not any(low < limit < high for low, high in cells):
                    inside = (a for a, b in cells if _ORDERS[order]((a + b) / 2, limit))
                    return ["in", name, [str(low) for low in inside]]
        raise ValueError(f"no translation for {test}")
