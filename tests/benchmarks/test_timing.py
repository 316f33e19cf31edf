import sys

import pytest

from benchmarks.timing import timed

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no getrusage")


def test_a_run_keeps_its_status_and_output():
    run = timed(sys.executable, "-c", "print('out'); raise SystemExit('err')")
    assert (run.status, run.stdout, run.stderr) == (1, "out\n", "err\n")


def test_the_peak_is_the_commands_and_not_its_callers():
    ballast = b"x" * 200_000_000
    small = timed(sys.executable, "-c", "pass")
    large = timed(sys.executable, "-c", "b'x' * 200_000_000")
    assert small.peak_bytes < len(ballast) < large.peak_bytes
