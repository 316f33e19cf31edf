import os
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from fairc.cli.main import main

# The rates are 0.3 and 0.6, so the ratio is 0.5.
PROGRAM = """\
def popModel():
    x = step([(0, 1, 1)])
    s = step([(0, 1, 1)])
    sensitiveAttribute(s < 0.5)

def F():
    if s < 0.5:
        limit = 0.3
    else:
        limit = 0.6
    fairnessTarget(x < limit)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder with `half.fr`, and `tree.pkl`, which favours men, with its `rows.csv`."""
    random = np.random.default_rng(0)
    male = np.arange(400) % 2 == 0
    rows = pd.DataFrame(
        {
            "sex": np.where(male, "male", "female"),
            "age": random.integers(20, 60, 400),
            "score": random.integers(0, 10, 400) + 4 * male,
        }
    )
    rows["hired"] = np.where(rows["score"] >= 7, "yes", "no")
    rows.to_csv(tmp_path / "rows.csv", index=False)
    tree = DecisionTreeClassifier(random_state=0).fit(rows[["age", "score"]], rows["hired"])
    (tmp_path / "tree.pkl").write_bytes(pickle.dumps(tree))
    (tmp_path / "half.fr").write_text(PROGRAM)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def cli(folder, capsys):
    """Runs the command in this process, in `folder`."""

    def run(line, *more):
        status = main([*line.split(), *more])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture
def python(folder):
    """Runs Python as a process of its own, in `folder`."""

    def run(*arguments, env=None, **streams):
        return subprocess.run(
            [sys.executable, *arguments],
            env=os.environ | (env or {}),
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams,
        )

    return run
