"""Large synthetic tables and their models, made once into `benchmarks/.cache/scale/`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import sklearn
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

CACHE = Path(__file__).resolve().parent / ".cache" / "scale"
SENSITIVE = "sex"
LABEL = "hired"
TRAINING_ROWS = 100_000
CLASSIFIERS = {
    "linear": lambda: LogisticRegression(C=0.1),
    "tree": lambda: DecisionTreeClassifier(max_depth=8, random_state=0),
}


def mixed(size: int, width: int, categories: int = 0) -> pd.DataFrame:
    """`width` columns of six kinds that share three hidden causes, and then the label.

    With `categories`, the last of those columns is a text with that many values.
    """
    random = np.random.default_rng(0)
    male = random.random(size) < 0.6
    causes = random.normal(size=(3, size)) + 0.5 * male
    kinds: dict[str, Callable[[np.ndarray], np.ndarray | pd.Categorical]] = {
        "score": lambda signal: signal.round(6),
        "amount": lambda signal: np.exp(9 + signal).round(2),
        "years": lambda signal: np.clip(40 + 12 * signal, 17, 90).astype(int),
        "gain": lambda signal: np.where(signal > 1.5, np.exp(6 + signal), 0).astype(int),
        "kind": lambda signal: _texts("kind", np.clip(6 + 2 * signal, 0, 11).astype(int)),
        "flag": lambda signal: (signal > 0.5).astype(int),
    }
    columns: dict[str, np.ndarray | pd.Categorical] = {SENSITIVE: np.where(male, "Male", "Female")}
    for index in range(width - 1 - bool(categories)):
        kind = list(kinds)[index % len(kinds)]
        signal = 0.7 * causes[random.integers(3)] + 0.7 * random.normal(size=size)
        columns[f"{kind}_{index}"] = kinds[kind](signal)
    merit = causes.sum(axis=0) + random.normal(size=size)
    if categories:
        towns = random.permutation(size) % categories
        columns["town"] = _texts("town", towns)
        merit += random.normal(size=categories)[towns]
    return pd.DataFrame({**columns, LABEL: np.where(merit > 1.5, "yes", "no")})


def _texts(prefix: str, codes: np.ndarray) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, [f"{prefix} {n}" for n in range(codes.max() + 1)])


TABLES: dict[str, Callable[[], pd.DataFrame]] = {
    "100k-rows": lambda: mixed(100_000, 30),
    "1m-rows": lambda: mixed(1_000_000, 30),
    "2k-columns": lambda: mixed(5_000, 2_000),
    "10k-categories": lambda: mixed(100_000, 8, categories=10_000),
}


def table_path(name: str) -> Path:
    return _cached(f"{name}.csv", lambda path: TABLES[name]().to_csv(path, index=False))


def model_path(name: str, classifier: str) -> Path:
    """A pipeline that scales the table's numbers and one-hot encodes its texts."""

    def train(path: Path) -> None:
        rows = TABLES[name]().head(TRAINING_ROWS)
        labels = rows.pop(LABEL)
        texts = list(rows.select_dtypes(exclude="number"))
        encoder = ColumnTransformer(
            [("texts", OneHotEncoder(handle_unknown="ignore"), texts)], remainder=StandardScaler()
        )
        joblib.dump(make_pipeline(encoder, CLASSIFIERS[classifier]()).fit(rows, labels), path)

    return _cached(f"{name}-{classifier}-{sklearn.__version__}.joblib", train)


def _cached(name: str, write: Callable[[Path], object]) -> Path:
    path = CACHE / name
    if not path.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        # An interrupted run leaves no file that passes for a whole one.
        unfinished = path.with_name(f"unfinished-{name}")
        write(unfinished)
        unfinished.replace(path)
    return path
