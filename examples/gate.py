"""Gate a model in a test: run this file with pytest, or as a script.

The rows are synthetic, and describe no real people. Neither model reads `sex`, but the first
penalises career breaks, which the women in these rows take more often.
"""

from sklearn.linear_model import LogisticRegression

import fairc
from fairc.example import synthetic_applicants

ROWS = synthetic_applicants(2000)


def check(columns: list[str]) -> fairc.VerifyResult:
    """Train on these columns, and raise NotFairError unless the four-fifths rule is proved."""
    model = LogisticRegression().fit(ROWS[columns], ROWS["decision"])
    return fairc.assert_fair(
        model,
        ROWS,
        sensitive="sex",
        label="decision",
        favourable="hire",
        epsilon=0.2,
        require_proof=True,
    )


def test_the_model_meets_the_four_fifths_rule() -> None:
    check(["test_score"])


if __name__ == "__main__":
    print(f"{len(ROWS):,} synthetic applicants")
    for columns in (["test_score", "career_break_years"], ["test_score"]):
        try:
            outcome = f"passes, with a {check(columns).guarantee}"
        except fairc.NotFairError as error:
            outcome = f"fails, as {error.result.verdict}"
        print(f"A model of {' and '.join(columns)} {outcome}.")
