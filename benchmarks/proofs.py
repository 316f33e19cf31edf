"""Engine time: all of `fairc.verify` on a loaded program, with its kernels loaded too."""

from __future__ import annotations

import argparse
import math
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import fairc
from benchmarks.hardware import describe_hardware
from benchmarks.markdown import Row, Target, table, tally

# A run this long is not repeated: loading kernels is a small part of it, and so is noise.
_LONG_SECONDS = 5.0


@dataclass(frozen=True, slots=True)
class Proof:
    result: fairc.VerifyResult
    seconds: float

    @property
    def decided(self) -> bool:
        return self.result.guarantee == "proof" and self.result.verdict in ("fair", "unfair")

    @property
    def bounds(self) -> tuple[float, float]:
        return self.result.ratio or (0.0, math.inf)

    @property
    def width(self) -> float:
        return self.bounds[1] - self.bounds[0]

    def within(self, most_seconds: float, reached: bool) -> Target:
        """The time as a target, which is missed too if the goal was not `reached`."""
        figure = f"{self.seconds:.3g} s of {most_seconds:g}"
        return Target(
            figure if reached else f"not in {figure}", reached and self.seconds <= most_seconds
        )


def prove(program: fairc.Program, epsilon: float, repeats: int, **options: Any) -> Proof:
    """The median of the runs. Of two, that is the quicker, since the first may load kernels."""
    proofs = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = fairc.verify(program, epsilon, require_proof=True, **options)
        proofs.append(Proof(result, time.perf_counter() - started))
        if proofs[-1].seconds > _LONG_SECONDS:
            break
    return sorted(proofs, key=lambda proof: proof.seconds)[(len(proofs) - 1) // 2]


def warm_up(program: fairc.Program, width: float | None = None) -> None:
    """Load the kernels that the program needs, compiling any that the cache lacks."""
    fairc.verify(program, width=width, timeout=0.5, require_proof=True)


def add_timing_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--repeats",
        type=int,
        choices=range(1, 10),
        default=3,
        metavar="N",
        help="runs of each short case, whose median counts (default: %(default)s)",
    )
    parser.add_argument(
        "--patience",
        type=float,
        default=2.0,
        metavar="FACTOR",
        help="give a case up after this many times its target (default: %(default)s)",
    )


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def show(title: str, rows: Sequence[Row]) -> None:
    print(f"### {title}\n\n{table(rows)}\n", flush=True)


def conclude(rows: Sequence[Row]) -> int:
    """Print the tally and the hardware, and give the exit status."""
    met, targets = tally(rows)
    print(f"{met} of {targets} targets met. {describe_hardware()}")
    return int(met < targets)
