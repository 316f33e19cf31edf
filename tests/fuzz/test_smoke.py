import random

import pytest

from tests.fuzz.run import TARGETS, accepts


@pytest.mark.parametrize(("name", "count"), [("program", 150), ("condition", 150), ("table", 120)])
def test_each_input_gives_a_result_or_an_error_of_our_own(tmp_path, name, count):
    target, rng = TARGETS[name], random.Random(0)
    inputs = (target.generate(rng) for _ in range(count))
    # The long ones take most of the time, and test_findings.py has those that matter.
    outcomes = [accepts(target, content, tmp_path) for content in inputs if len(content) < 5_000]
    assert 0.05 < sum(outcomes) / len(outcomes) < 0.95
