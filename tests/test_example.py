import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def test_the_example_proves_the_verdict_that_the_readme_shows(tmp_path):
    run = subprocess.run(
        [sys.executable, ROOT / "examples" / "hiring.py", tmp_path], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert "synthetic" in run.stdout
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    for claim in ("Verdict: UNFAIR.", "This is a proof"):
        assert claim in run.stdout
        assert claim in readme
