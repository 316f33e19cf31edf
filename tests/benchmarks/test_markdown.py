from benchmarks.markdown import Target, table, tally

ROWS = [
    {"model": "a|b", "time": Target("1 s", True), "memory": Target("2 GB", False)},
    {"model": "c", "time": Target("3 s", True)},
]


def test_a_table_marks_each_target_and_leaves_absent_cells_empty():
    assert table(ROWS).splitlines() == [
        "| model | time | memory |",
        "| --- | --- | --- |",
        r"| a\|b | 1 s: pass | 2 GB: **miss** |",
        "| c | 3 s: pass |  |",
    ]


def test_only_targets_are_tallied():
    assert tally(ROWS) == (2, 3)
