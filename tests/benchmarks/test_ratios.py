import numpy as np
import pandas as pd
import pytest

from benchmarks.ratios import estimate_ratio


def test_the_ratio_is_the_worst_rate_over_the_best_inside_its_interval():
    rates = {"a": 0.4, "b": 0.2, "c": 0.8}
    favoured = np.concatenate([np.arange(10_000) < 10_000 * rate for rate in rates.values()])
    estimate = estimate_ratio(favoured, pd.Series(np.repeat(list(rates), 10_000)))
    assert estimate.ratio == pytest.approx(0.25)
    assert 0.22 < estimate.low < 0.24
    assert 0.26 < estimate.high < 0.28
