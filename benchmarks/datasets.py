"""The public data sets that benchmarks read. They are not part of the repository."""

from __future__ import annotations

import argparse
from pathlib import Path

import pandas as pd

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"
ADULT_LABEL = "income-per-year"
ADULT_FAVOURABLE = ">50K"


def add_data_option(parser: argparse.ArgumentParser, needed: str = "adult/adult.csv") -> None:
    parser.add_argument(
        "--data",
        type=Path,
        default=DEFAULT_FOLDER,
        metavar="FOLDER",
        help=f"the folder that holds {needed} (default: shared/data beside the checkout)",
    )


def adult_path(folder: Path = DEFAULT_FOLDER) -> Path:
    path = folder / "adult" / "adult.csv"
    if not path.is_file():
        raise SystemExit(
            f"{path} is missing. Save UCI Adult there as a CSV file with a header and the label "
            f"in {ADULT_LABEL!r}, or name another folder with --data."
        )
    return path


def adult(folder: Path = DEFAULT_FOLDER) -> tuple[pd.DataFrame, pd.Series]:
    """Adult's 14 features, and its label."""
    rows = pd.read_csv(adult_path(folder))
    return rows.drop(columns=ADULT_LABEL), rows[ADULT_LABEL]
