"""The problem that a `.fr` program poses."""

from __future__ import annotations

from collections.abc import Sequence

from fairc.program import Program
from fairc.search.problem import Problem


def program_problem(
    program: Program, sensitive: Sequence[str | int], threshold: float | None = None
) -> Problem:
    raise NotImplementedError
