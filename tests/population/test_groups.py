import numpy as np
import pandas as pd
import pytest

from fairc.errors import FaircError
from fairc.ir.nodes import Mark, Reference
from fairc.population.groups import find_groups


@pytest.mark.parametrize(
    ("sensitive", "names"),
    [
        ("sex", ["Female", "Male"]),
        ("member", ["False", "True"]),
        ("hours-per-week", ["10", "20", "30", "40", "50"]),
        ("town", ["Ayr", "Bath", "Cork", "(missing)"]),
        ("age<=35", ["age <= 35", "age > 35"]),
        (
            "score != 3 and score > 2",
            ["score != 3 and score > 2", "not (score != 3 and score > 2)", "(missing)"],
        ),
        ("score is missing", ["score is missing", "score is not missing"]),
        ('town not in ["Ayr"]', ['town not in ["Ayr"]', 'town in ["Ayr"]', "(missing)"]),
        ("income > spending", ["income > spending", "income <= spending"]),
        ("age / gain > 1", ["age / gain > 1", "not age / gain > 1"]),
        (
            ["sex", "age < 30"],
            ["Female & age < 30", "Female & age >= 30", "Male & age < 30", "Male & age >= 30"],
        ),
    ],
)
def test_each_row_satisfies_its_own_group_and_no_other(rows, sensitive, names):
    grouping = find_groups(rows, sensitive)
    assert [group.name for group in grouping.groups] == names
    for index, group in enumerate(grouping.groups):
        np.testing.assert_array_equal(rows.satisfy(group.condition), grouping.membership == index)


def test_missing_small_and_unqualified_groups_are_marked(rows_of):
    frame = pd.DataFrame({"g": [*"aaabbbcccd", None], "ok": [1] * 6 + [0] * 3 + [1, 1]})
    grouping = find_groups(rows_of(frame), "g", qualified="ok", min_group=3)
    assert [group.excluded for group in grouping.groups] == [
        None,
        None,
        "no qualified members",
        "under 3 rows",
        "missing value",
    ]
    counts = grouping.count(np.arange(11) % 2 == 0)
    assert [(c.rows, c.favoured) for c in counts] == [(3, 2), (3, 1), (0, 0), (1, 0), (1, 1)]


def test_groups_that_would_share_a_name_are_told_apart(rows_of):
    frame = pd.DataFrame({"a": ["x & y", "x"], "b": ["z", "y & z"]})
    groups = find_groups(rows_of(frame), ["a", "b"], min_group=1).groups
    assert [group.name for group in groups] == ["x & y & z", "x & y & z (2)"]


@pytest.mark.parametrize(
    ("sensitive", "reference", "name"),
    [("sex", "Male", "Male"), ("age <= 35", "age>35", "age > 35"), ("hours-per-week", 40, "40")],
)
def test_a_reference_is_found_by_its_name(rows, sensitive, reference, name):
    assert Reference(name) in find_groups(rows, sensitive, reference=reference).marks()


def test_one_sided_marks_keep_out_rows_with_a_missing_value(people, rows):
    grouping = find_groups(rows, "score > 5", one_sided=True, qualified="age > 30")
    sensitive, qualified = grouping.marks()
    assert sensitive == Mark("sensitiveAttribute", grouping.groups[0].condition)
    expected = people["score"].notna() & (people["age"] > 30)
    np.testing.assert_array_equal(rows.satisfy(qualified.condition), expected)
    assert f"{people['score'].isna().sum()} rows where score is missing" in grouping.warnings()[0]


@pytest.mark.parametrize(
    ("sensitive", "options", "cause"),
    [
        ("Sexx", {}, "no column 'Sexx'; did you mean 'sex'"),
        ("hours-per-wek", {}, "did you mean 'hours-per-week'"),
        ("agee < 3", {}, "no column 'agee'; did you mean 'age'"),
        ("hours-per-week > 30", {}, "in backticks: `hours-per-week`"),
        ("sex == Female", {}, 'put text in quotes: "Female"'),
        ('sex == "Femal"', {}, "no row .* has 'Femal' in column 'sex'; did you mean 'Female'"),
        ('town in ["Ayr", "Bth"]', {}, "did you mean 'Bath'"),
        ("sex == 1", {}, "sex is text, so it never equals 1"),
        ('age == "old"', {}, '"old" is text, so it never equals age'),
        ("sex > 1", {}, "sex is text, but sex > 1 needs a number"),
        ("`age` + 1", {}, "is not a condition"),
        ("1 < 2", {}, "names no column"),
        ("age", {}, "52 different numbers.*such as 'age <= "),
        ("age > 200", {}, "holds for no row"),
        ("score > -100", {}, "holds for every row"),
        ([], {}, "name a column"),
        (None, {}, "not NoneType"),
        ('town == "Cork"', {}, "only the group .* --min-group"),
        ("sex", {"qualified": 'sex == "Male"'}, "'Female' is left out .no qualified members"),
        ("sex", {"qualified": "age > 200"}, "--qualified: age > 200 holds for no row"),
        ("sex", {"qualified": "town"}, "--qualified: town is not a condition"),
        ("sex", {"reference": "Mal"}, "no group 'Mal'; did you mean 'Male'"),
        ("town", {"reference": "Cork"}, "takes no part in the verdict"),
        ("sex", {"one_sided": True}, "such as 'sex == \"Female\"'"),
        (["age < 30", "gain > 0"], {"one_sided": True}, "takes one"),
        ("age < 30", {"one_sided": True, "reference": "age < 30"}, "drop --reference"),
    ],
)
def test_bad_input_gets_one_line(rows, sensitive, options, cause):
    with pytest.raises(FaircError, match=cause) as caught:
        find_groups(rows, sensitive, **options)
    assert "\n" not in str(caught.value)
