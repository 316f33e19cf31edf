"""A program's answers on a batch of points."""

from __future__ import annotations

import numpy as np

from fairc.ir.interpreter import decide
from fairc.ir.nodes import Block, Code
from fairc.search.domain import Domain
from fairc.search.problem import Answers, Decider


def decider(block: Block, score: str | None, domain: Domain) -> Decider:
    code = Code((), block)

    def answers(points: np.ndarray) -> Answers:
        run = decide(code, domain.columns(points), len(points))
        return Answers(run.target, None if score is None else run.variables[score])

    return answers
