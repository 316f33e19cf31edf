"""Audit a model, compare it with another, and write one HTML report.

The rows are synthetic, and describe no real people. The report goes to the folder that you give,
or to examples/output.
"""

import sys
from pathlib import Path

from sklearn.tree import DecisionTreeClassifier

import fairc
from fairc.example import synthetic_applicants

folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parent / "output"
folder.mkdir(parents=True, exist_ok=True)

rows = synthetic_applicants(1000)
print(f"{len(rows):,} synthetic applicants")

# The first model is audited in full.
inputs = {"current": ["test_score", "career_break_years"], "candidate": ["test_score"]}
models = {
    name: DecisionTreeClassifier(max_depth=3, random_state=0).fit(rows[columns], rows["decision"])
    for name, columns in inputs.items()
}
result = fairc.audit(
    models,
    rows,
    sensitive="sex",
    label="decision",
    favourable="hire",
    positive="hire",
    epsilon=0.2,
    output=folder / "audit.html",
)
for model in result.models:
    verdict = model.verify.verdict if model.verify else model.reason
    print(f"{model.name}: {verdict}, accuracy {model.accuracy:.1%}")
print(f"The report is {folder / 'audit.html'}")
