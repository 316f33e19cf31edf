"""The wall time and peak memory of a whole command, on Linux and macOS."""

from __future__ import annotations

import json
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Run:
    status: int
    stdout: str
    stderr: str
    seconds: float
    peak_bytes: int


def timed(*command: str | Path) -> Run:
    # A child's peak starts from its parent's memory, so a small process does the measuring.
    launcher = subprocess.run(
        [sys.executable, "-I", __file__, *command], stdout=subprocess.PIPE, check=True
    )
    return Run(**json.loads(launcher.stdout))


def timed_fairc(*arguments: str | Path) -> Run:
    return timed(sys.executable, "-m", "fairc", *arguments)


def _measure(command: list[str]) -> Run:
    # Windows lacks this module, and can still import the benchmarks.
    import resource

    started = time.perf_counter()
    child = subprocess.run(command, capture_output=True, text=True, errors="replace")
    seconds = time.perf_counter() - started
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit
    return Run(child.returncode, child.stdout, child.stderr, seconds, peak)


if __name__ == "__main__":
    print(json.dumps(asdict(_measure(sys.argv[1:]))))
