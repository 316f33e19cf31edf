"""Solves programs with SPPL. It runs in SPPL's own environment, which has no fairc.

It reads a JSON list of programs from `sppl_programs.py`, and prints each one's ratio and seconds.
"""

from __future__ import annotations

import json
import operator
import statistics
import sys
import time
from functools import reduce
from typing import Any

from sppl.compilers.ast_to_spe import Id, IfElse, Otherwise, Sample, Sequence
from sppl.distributions import choice, norm

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def event(data: Any) -> Any:
    kind, *fields = data
    if kind == "and":
        return reduce(operator.and_, map(event, fields[0]))
    name, value = fields
    return Id(name) << set(value) if kind == "in" else _ORDERS[kind](Id(name), value)


def command(data: Any) -> Any:
    kind, *fields = data
    if kind == "all":
        return Sequence(*map(command, fields[0]))
    if kind == "if":
        arms = [item for test, body in fields[0] for item in (event(test), command(body))]
        return IfElse(*arms, Otherwise, command(fields[1]))
    law = choice(fields[1]) if kind == "choice" else norm(loc=fields[1], scale=fields[2])
    return Sample(Id(fields[0]), law)


def ratio(program: dict[str, Any]) -> float:
    model = command(["all", program["commands"]]).interpret()
    sensitive, outcome = event(program["sensitiveAttribute"]), event(program["outcome"])
    groups = [sensitive, ~sensitive]
    if "qualified" in program:
        groups = [group & event(program["qualified"]) for group in groups]
    first, second = (model.prob(group & outcome) / model.prob(group) for group in groups)
    return float(first / second)


def main() -> None:
    answers = []
    for program in json.load(sys.stdin):
        times = []
        for _ in range(int(sys.argv[1])):
            started = time.perf_counter()
            found = ratio(program)
            times.append(time.perf_counter() - started)
        answers.append({"ratio": found, "seconds": statistics.median(times)})
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
