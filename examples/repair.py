"""Find people whose decision depends on their sex, and retrain the model so that fewer do.

The rows are synthetic, and describe no real people. Their labels are biased against women, and
the model reads `sex`, so it learns the bias.
"""

import fairc
from fairc.example import biased_applicants, train

rows = biased_applicants(1000)
model = train(rows, reads_sex=True)
print(f"{len(rows):,} synthetic applicants")

found = fairc.search(model, rows, sensitive="sex", label="decision", favourable="hire", budget=500)
print(f"Search: {found.verdict}. These two differ only in sex:")
print(found.pairs.head(2).to_string(index=False))

repaired = fairc.repair(
    model, rows, sensitive="sex", label="decision", favourable="hire", budget=500
)
print(f"\nThe repair {'helped' if repaired.helped else 'did not help'}. On held-out rows:")
for name, measures in (("before", repaired.before), ("after", repaired.after)):
    print(f"{name:>6}: {measures.affected:.1%} depend on sex, accuracy {measures.accuracy:.1%}")

# The new estimator is repaired.model. To keep it: repaired.save("repaired.pkl")
