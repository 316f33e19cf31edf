"""Train a hiring model on synthetic applicants, compile it, and prove a verdict.

The rows are made up by `fairc.example`, and describe no real people. The model never reads
`sex`, but it learns to penalise career breaks, which the women in these rows take more often.
"""

from __future__ import annotations

import argparse
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

from fairc.example import synthetic_applicants, train

ROWS, MODEL, PROGRAM = "synthetic_applicants.csv", "hiring.pkl", "hiring.fr"


def fairc(command: str, folder: Path) -> int:
    print(f"\n$ fairc {command}", flush=True)
    arguments = [sys.executable, "-m", "fairc", *shlex.split(command)]
    return subprocess.run(arguments, cwd=folder).returncode


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default=Path(__file__).resolve().parent / "output",
        help="where the rows, the model and the program go (default: examples/output)",
    )
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    rows = synthetic_applicants()
    rows.to_csv(folder / ROWS, index=False)
    (folder / MODEL).write_bytes(pickle.dumps(train(rows)))
    print(f"Trained a model that never reads sex, on {len(rows):,} synthetic applicants.")
    print(f"The files are in {folder}")

    # "hire" sorts before "reject", so the favourable class is not the default second one.
    flags = f"--data {ROWS} --label decision --favourable hire --sensitive sex"
    if status := fairc(f"compile {MODEL} {flags} -o {PROGRAM}", folder):
        return status
    status = fairc(f"verify {PROGRAM} --epsilon 0.2 --require-proof", folder)
    # Status 0 is fair and 1 is unfair. Either way, the example has reached its proof.
    return 0 if status in (0, 1) else status


if __name__ == "__main__":
    sys.exit(main())
