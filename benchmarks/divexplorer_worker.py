"""Mines accuracy with DivExplorer. It runs in DivExplorer's own environment, which has no fairc.

It reads a CSV table of buckets with a column `correct`, and prints the seconds taken, the number of
frequent patterns, and the most general of those whose accuracy is worse by more than delta.
"""

from __future__ import annotations

import itertools
import json
import sys
import time

import pandas as pd
from divexplorer import DivergenceExplorer


def main(min_size: int, delta: float) -> None:
    rows = pd.read_csv(sys.stdin, dtype=str, keep_default_na=False).astype({"correct": int})
    start = time.perf_counter()
    # Half a row less, so that rounding can't lose the patterns of exactly this size.
    frequent = DivergenceExplorer(rows).get_pattern_divergence(
        min_support=(min_size - 0.5) / len(rows), boolean_outcomes=["correct"]
    )
    seconds = time.perf_counter() - start
    worse = set(frequent.itemset[frequent.correct_div < -delta])
    general = [
        sorted(pattern)
        for pattern in worse
        if not any(
            frozenset(part) in worse
            for length in range(1, len(pattern))
            for part in itertools.combinations(pattern, length)
        )
    ]
    print(json.dumps({"seconds": seconds, "frequent": len(frequent), "patterns": general}))


if __name__ == "__main__":
    main(int(sys.argv[1]), float(sys.argv[2]))
