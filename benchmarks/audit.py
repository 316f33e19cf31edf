"""Time a full audit of a boosted pipeline on Adult, as a whole command.

Prints a Markdown table, and exits with status 1 if a target is missed.
"""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.datasets import ADULT_LABEL, add_data_option, adult_path
from benchmarks.hardware import describe_hardware
from benchmarks.markdown import Row, Target, table, tally
from benchmarks.pipelines import pipeline_path
from benchmarks.timing import timed_fairc

MOST_SECONDS = 60
MOST_BYTES = 3_000_000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add_data_option(parser)
    rows = [measure("boosting", parser.parse_args().data)]
    met, targets = tally(rows)
    print(table(rows))
    print(
        f"\nThe audit is by sex and race, with the label. The targets are {MOST_SECONDS} s, a "
        f"report under {MOST_BYTES / 1e6:g} MB, and no analysis skipped."
    )
    print(f"\n{describe_hardware()}\n\n{met} of {targets} targets met")
    return int(met < targets)


def measure(name: str, data: Path) -> Row:
    flags = ["--sensitive", "sex", "--sensitive", "race", "--label", ADULT_LABEL, "--json"]
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.html"
        model, rows = pipeline_path(name, data), adult_path(data)
        run = timed_fairc("audit", model, "--data", rows, *flags, "-o", report)
        if run.status:
            raise SystemExit(run.stderr)
        size = report.stat().st_size
    result = json.loads(run.stdout)
    low, high = result["verify"]["ratio"]
    return {
        "model": name,
        "verdict": f"{result['verdict']} ({result['verify']['guarantee']})",
        "ratio": f"{low:.3f} to {high:.3f}",
        "time": Target(f"{run.seconds:.1f} s", run.seconds <= MOST_SECONDS),
        "report": Target(f"{size / 1e6:.2f} MB", size < MOST_BYTES),
        "skipped": Target(", ".join(result["skipped"]) or "nothing", not result["skipped"]),
        "peak memory": f"{run.peak_bytes / 1e6:.0f} MB",
    }


if __name__ == "__main__":
    sys.exit(main())
