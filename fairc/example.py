"""Synthetic applicants, who describe no real people, and a hiring model to try fairc on."""

from __future__ import annotations

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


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


def biased_applicants(count: int = 5000, seed: int = 0) -> pd.DataFrame:
    """The same applicants, after a manager has turned down a third of the women who were hired."""
    rows = synthetic_applicants(count, seed)
    overruled = np.random.default_rng(seed + 1).random(count) < 1 / 3
    rows.loc[overruled & (rows["sex"] == "female"), "decision"] = "reject"
    return rows


def train(rows: pd.DataFrame, reads_sex: bool = False) -> Pipeline:
    columns = make_column_transformer(
        (StandardScaler(), ["age", "test_score", "career_break_years"]),
        (OneHotEncoder(), ["degree", "sex"] if reads_sex else ["degree"]),
    )
    model = make_pipeline(columns, LogisticRegression())
    unread = ["decision"] if reads_sex else ["sex", "decision"]
    return model.fit(rows.drop(columns=unread), rows["decision"])
