import numpy as np
import pandas as pd
import pytest
from pandas.api.types import is_bool_dtype, is_integer_dtype, is_numeric_dtype

from fairc.ir.header import Column
from fairc.ir.interpreter import decide
from fairc.ir.nodes import Code
from fairc.models.model import Model


class Translated:
    """An estimator, its translation over a frame's columns, and ways to run both."""

    def __init__(self, estimator, frame, favourable=None, missing=None, reserved=()):
        self.model = Model(estimator, favourable)
        self.columns = [Column(name, str(name), _kind(frame[name])) for name in frame]
        if missing is None:
            missing = [str(name) for name in frame if frame[name].hasnans]
        self.translation = self.model.translate(self.columns, missing=missing, reserved=reserved)
        self.block = self.translation.block

    def variables(self, frame):
        return {
            column.variable: frame[column.name].to_numpy(dtype=object, na_value=None)
            if column.kind == "text"
            else frame[column.name].to_numpy(dtype=np.float64, na_value=np.nan)
            for column in self.columns
        }

    def run(self, frame):
        return decide(Code((), self.block), self.variables(frame), len(frame))

    def assert_agrees(self, frame):
        expected = self.model.estimator.predict(frame).astype(str) == self.model.favourable
        np.testing.assert_array_equal(self.run(frame).target, expected)
        np.testing.assert_array_equal(self.model.favours(frame), expected)


def _kind(series):
    if is_bool_dtype(series):
        return "boolean"
    if is_integer_dtype(series):
        return "integer"
    return "number" if is_numeric_dtype(series) else "text"


@pytest.fixture(scope="session")
def translated():
    return Translated


@pytest.fixture(scope="session")
def applicants():
    """Makes synthetic rows of every kind of column, and noisy labels for them."""

    def make(seed=0, size=120, gaps=False):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "age": random.integers(18, 70, size),
                "pay": random.normal(0, 1, size) * 10.0 ** random.integers(-3, 7),
                "job": random.choice(
                    ["clerk", "cook", "nurse", "pilot", "vet"], size, p=[0.4, 0.3, 0.2, 0.05, 0.05]
                ),
                "grade": random.choice([1, 2, 5], size),
                "owner": random.random(size) < 0.5,
            }
        )
        merit = (frame.age > 40) * 1 + (frame.pay > 0) + (frame.job == "cook") + frame.owner
        labels = np.where(merit + random.normal(0, 1, size) > 1.8, "yes", "no")
        if gaps:
            for name in ("pay", "job", "grade"):
                frame[name] = frame[name].mask(random.random(size) < 0.15)
        return frame, labels

    return make
