"""Settles whether the domain holds a counterexample."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from fairc.search.dependence import inputs_read
from fairc.search.pairs import Pairs
from fairc.search.problem import Problem


@dataclass(frozen=True, slots=True)
class Settlement:
    """`witness` is one confirmed pair, when `found`. `note` is a sentence for the user."""

    verdict: Literal["none", "found", "undecided"]
    witness: Pairs | None = None
    note: str | None = None


def ignores_sensitive(problem: Problem) -> bool:
    """Whether it is plain, without a solver, that the answer reads no sensitive axis."""
    domain = problem.domain
    if problem.block is not None:
        read = inputs_read(problem.block, None if problem.threshold is None else problem.score)
    elif problem.subject is not None:
        read = frozenset(attribute.variable for attribute in problem.subject.inputs)
    else:
        return False
    return all(domain.axes[index].variable not in read for index in domain.sensitive)


def settle(problem: Problem, deadline: float, seed: int = 0) -> Settlement:
    """`deadline` is on the clock of `time.monotonic`."""
    raise NotImplementedError
