"""A fairness check for a user's own test suite."""

from __future__ import annotations

import warnings
from typing import Any

import fairc
from fairc.errors import FaircError
from fairc.report.escaping import printable
from fairc.report.verification import describe_result
from fairc.verify.result import VerifyResult


class NotFairError(AssertionError):
    """The verdict was `unfair`, `undecided` or `undefined`. `result` holds the details."""

    def __init__(self, result: VerifyResult) -> None:
        lines = [
            f"the verdict is {result.verdict}",
            "",
            describe_result(result),
            *(f"warning: {printable(warning)}" for warning in result.warnings),
        ]
        super().__init__("\n".join(lines))
        self.result = result

    def __reduce__(self) -> tuple[type[NotFairError], tuple[VerifyResult]]:
        return type(self), (self.result,)


def assert_fair(
    model: Any,
    data: Any = None,
    *,
    epsilon: float = 0.1,
    timeout: float = 60,
    width: float | None = None,
    engine: str = "auto",
    require_proof: bool = False,
    jobs: int | None = None,
    seed: int = 0,
    **compile_options: Any,
) -> VerifyResult:
    """Compile and verify `model`, and raise `NotFairError` unless the verdict is `fair`.

    `sensitive` and the other keywords of `fairc.compile` are passed on to it. Without `data`,
    `model` is a `Program` or the path of a `.fr` file. The warnings of a `fair` result are issued
    as Python warnings, since nobody reads the result of a test that passes.
    """
    __tracebackhide__ = True
    if data is not None:
        if "sensitive" not in compile_options:
            raise FaircError("assert_fair needs the groups to compare, such as sensitive='sex'")
        program = fairc.compile(model, data, seed=seed, **compile_options)
    elif compile_options or hasattr(model, "fit"):
        raise FaircError(
            "assert_fair takes a model with its data and sensitive=..., "
            "or a compiled program with none of the keywords of fairc.compile"
        )
    else:
        program = model
    result = fairc.verify(
        program,
        epsilon,
        timeout=timeout,
        width=width,
        engine=engine,
        require_proof=require_proof,
        jobs=jobs,
        seed=seed,
    )
    if result.verdict != "fair":
        raise NotFairError(result)
    for warning in result.warnings:
        warnings.warn(printable(warning), stacklevel=2)
    return result
