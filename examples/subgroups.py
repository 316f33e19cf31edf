"""Find the subgroup that a model fails, and get its rows.

The rows are synthetic, and describe no real people. A manager overruled the hiring of some
women, which a model that never reads `sex` can't predict.
"""

import fairc
from fairc.example import biased_applicants, train

rows = biased_applicants(3000)
print(f"{len(rows):,} synthetic applicants")

# Predictive parity goes by precision: of those whom the model would hire, the share who were.
result = fairc.subgroups(
    train(rows),
    rows,
    label="decision",
    metric="predictive-parity",
    positive="hire",
    columns=["sex", "age", "degree"],
)
print(f"Precision overall: {result.overall:.2f}")
for pattern in result.patterns:
    if pattern.significant:
        print(f"{pattern.value:.2f} on the {pattern.size:,} rows where {pattern.condition}")

print("\nSome rows of the worst:")
print(result.rows(0).head(3).to_string(index=False))
