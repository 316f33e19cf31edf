"""Train a hiring model on synthetic applicants, compile it, and prove a verdict.

The rows are made up by this script, and describe no real people. The model never reads `sex`,
but it learns to penalise career breaks, which the women in these rows take more often.
"""

from __future__ import annotations

import argparse
import pickle
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

ROWS, MODEL, PROGRAM = "synthetic_applicants.csv", "hiring.pkl", "hiring.fr"


def synthetic_applicants(count: int = 5000, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    female = random.random(count) < 0.45
    age = random.integers(21, 61, count)
    took_break = random.random(count) < np.where(female, 0.55, 0.1)
    break_years = took_break * random.integers(1, 7, count)
    degree = random.choice(3, count, p=[0.35, 0.45, 0.2])
    test_score = random.normal(62 + 4 * degree, 11).clip(0, 100).round(1)
    merit = 0.09 * (test_score - 66) + 0.5 * degree + 0.01 * (age - 40) - 0.6 * break_years - 0.4
    return pd.DataFrame(
        {
            "sex": np.where(female, "female", "male"),
            "age": age,
            "degree": np.array(["none", "bachelor", "master"])[degree],
            "test_score": test_score,
            "career_break_years": break_years,
            "decision": np.where(merit + random.logistic(size=count) > 0, "hire", "reject"),
        }
    )


def train(rows: pd.DataFrame) -> Pipeline:
    columns = make_column_transformer(
        (StandardScaler(), ["age", "test_score", "career_break_years"]),
        (OneHotEncoder(), ["degree"]),
    )
    model = make_pipeline(columns, LogisticRegression())
    return model.fit(rows.drop(columns=["sex", "decision"]), rows["decision"])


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
