"""See where a model stays fair as the population shifts, with a mitigation of your own.

The rows are synthetic, and describe no real people.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

import fairc
from fairc.example import biased_applicants, train


def equal_rates(
    fit: Callable[..., Any], rows: Any, favourable: Any, sensitive: Any, rng: np.random.Generator
) -> Callable[[Any, Any], Any]:
    """Give each group its own cutoff, so that both are hired at the training rows' rate."""
    trained = fit(rows, favourable)
    scores, rejected = trained.scores(rows), 1 - favourable.mean()
    inside, outside = (np.quantile(scores[group], rejected) for group in (sensitive, ~sensitive))
    return lambda people, group: trained.scores(people) > np.where(group, inside, outside)


if __name__ == "__main__":
    applicants = biased_applicants(2000)
    print(f"{len(applicants):,} synthetic applicants")
    result = fairc.stress(
        train(applicants),
        applicants,
        label="decision",
        sensitive="sex == 'female'",
        favourable="hire",
        positive="hire",
        method=["baseline", equal_rates],
        grid=[0.3, 0.6],
        seeds=2,
        jobs=1,
        checkpoint=False,
    )
    print("women  hired  method       disparate impact  equalized odds")
    for each in result.scenarios:
        print(
            f"{each.sensitive_share:5.0%}  {each.positive_share:5.0%}  {each.method:11}  "
            f"{each.disparate_impact.mean:16.2f}  {each.equalized_odds.mean:14.2f}"
        )
    # For heatmaps: result.save("stress.svg")
