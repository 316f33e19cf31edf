import numpy as np
import pandas as pd
import pytest

from fairc.ir.distributions import Categorical, Gaussian, Step
from fairc.ir.nodes import Assign, If, Variable
from fairc.population.fairtear import fit_fairtear
from fairc.population.groups import find_groups

SIZE = 3000


def fit(rows, sensitive):
    return fit_fairtear(rows, rows.select(rows.names), find_groups(rows, sensitive))


def test_independent_columns_get_the_closer_of_a_gaussian_and_a_step(rows_of):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"g": rng.integers(2, size=SIZE), "bell": rng.normal(7, 2, SIZE), "flat": rng.random(SIZE)}
    )
    group, bell, flat = (s.value.distribution for s in fit(rows_of(frame), "g").block[:3])
    assert isinstance(group, Categorical)
    assert bell == Gaussian(pytest.approx(frame["bell"].mean()), pytest.approx(4, rel=0.1))
    assert isinstance(flat, Step)
    assert len(flat.cells) <= 5


def test_a_child_is_split_at_the_papers_thresholds_into_parts_of_a_tenth_or_more(rows_of):
    rng = np.random.default_rng(0)
    x = rng.normal(size=SIZE)
    frame = pd.DataFrame({"x": x, "y": x + rng.normal(0, 0.1, SIZE)})
    parent, child = fit(rows_of(frame), "x > 0").block[:2]
    assert isinstance(parent, Assign)
    assert isinstance(child, If)
    assert {test.left for test, _ in child.arms} == {Variable("x")}
    thresholds = [test.right.value for test, _ in child.arms]
    assert 2 <= len(thresholds) <= 5
    assert np.isclose(thresholds, x.mean()).any()
    assert np.bincount(np.searchsorted(thresholds, x)).min() >= SIZE / 10


@pytest.mark.parametrize(("shift", "kind"), [(0.6, Assign), (1.2, If)])
def test_a_link_is_kept_only_above_an_eighth_of_a_bit(rows_of, shift, kind):
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b"], SIZE)
    frame = pd.DataFrame({"g": group, "y": rng.normal(shift * (group == "b"))})
    assert isinstance(fit(rows_of(frame), "g").block[1], kind)


def test_text_and_missing_values_keep_their_frequencies(people, rows, draw_from):
    population = fit(rows, "town")
    drawn = draw_from(population)
    assert np.mean(drawn["town"] == "Ayr") == pytest.approx(
        np.mean(people["town"] == "Ayr"), abs=0.015
    )
    assert np.isnan(drawn["score"]).mean() == pytest.approx(people["score"].isna().mean(), abs=0.01)
    assert {column.name: column.kind for column in population.columns}["age"] == "number"
