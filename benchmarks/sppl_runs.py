"""SPPL as a baseline. It needs an old scipy, so it gets an environment of its own."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import fairc
from benchmarks.sppl_programs import translate

ENVIRONMENT = Path(__file__).resolve().parent / ".cache" / "sppl"
# SPPL's own pins have no wheels after Python 3.10. These have them up to 3.11.
PACKAGES = (
    "sppl==2.0.4",
    "scipy==1.10.1",
    "numpy==1.24.4",
    "sympy==1.6",
    "mpmath==1.3.0",
    "astunparse==1.6.3",
    "six==1.17.0",
)


@dataclass(frozen=True, slots=True)
class Answer:
    ratio: float
    seconds: float


def interpreter(base: str) -> Path | str:
    """`base` if it has SPPL. Otherwise the cached environment's Python, made from it if need be."""
    own = ENVIRONMENT / "bin" / "python"
    for python in (base, own):
        if _succeeds(python, "-c", "import sppl.compilers.ast_to_spe"):
            return python
    print(f"installing SPPL in {ENVIRONMENT}", file=sys.stderr)
    install = ("-m", "pip", "install", "--no-deps", "--only-binary", "numpy,scipy", *PACKAGES)
    if not (_succeeds(base, "-m", "venv", "--clear", ENVIRONMENT) and _succeeds(own, *install)):
        raise SystemExit(
            f"SPPL can't be installed with {base}. Give --sppl-python a Python from 3.8 to 3.11, "
            "or one that has SPPL, or leave the comparison out with --no-sppl."
        )
    return own


def solve(python: Path | str, programs: Sequence[fairc.Program], repeats: int) -> list[Answer]:
    """Each ratio, and the median time to build SPPL's model and query it."""
    worker = subprocess.run(
        [python, "-I", Path(__file__).with_name("sppl_worker.py"), str(repeats)],
        input=json.dumps([translate(program.code) for program in programs]),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return [Answer(**answer) for answer in json.loads(worker.stdout)]


def _succeeds(*command: Path | str) -> bool:
    try:
        return subprocess.run(command, capture_output=True).returncode == 0
    except OSError:
        return False
