import json
import pickle

import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import fairc

MODEL = "tree.pkl --data rows.csv --label hired --sensitive sex"


def answer(run):
    return json.loads(run.out) | {"seconds": None}


@pytest.mark.parametrize(
    ("flags", "status", "verdict"),
    [
        ("-e 0.6", 0, "FAIR"),
        ("--epsilon 0.4 --require-proof", 1, "UNFAIR"),
        ("-e 0.5 --engine sample -t 0.05", 3, "UNDECIDED"),
    ],
)
def test_the_status_is_the_verdict(cli, flags, status, verdict):
    run = cli(f"verify half.fr {flags}")
    assert run.status == status
    assert f"Verdict: {verdict}." in run.out


def test_json_is_the_apis_result(cli):
    run = cli("verify half.fr --json -e 0.3 --engine sample --seed 7 --width 0.1")
    result = fairc.verify("half.fr", 0.3, engine="sample", seed=7, width=0.1)
    assert answer(run) == result.to_dict() | {"seconds": None}
    assert result.ratio[0] <= 0.5 <= result.ratio[1]


def test_a_model_gets_the_same_answer_as_its_program(cli):
    cli(f"compile {MODEL} -o tree.fr")
    direct = cli(f"verify {MODEL} --json")
    assert answer(direct) == answer(cli("verify tree.fr --json"))
    assert (direct.status, answer(direct)["guarantee"]) == (1, "proof")


def test_each_warning_goes_once_to_standard_error(cli, folder):
    rows = pd.read_csv("rows.csv")
    rows.loc[:2, "sex"] = "other"
    rows.to_csv("rows.csv", index=False)
    run = cli(f"verify {MODEL} --json")
    warnings = answer(run)["warnings"]
    assert warnings
    assert [run.err.count(f"fairc: warning: {text}\n") for text in warnings] == [1] * len(warnings)


def test_a_model_that_rejects_everyone_is_undefined(cli, folder):
    rows = pd.read_csv("rows.csv")
    tree = DecisionTreeClassifier(min_samples_split=1000, class_weight={"no": 100, "yes": 1})
    (folder / "tree.pkl").write_bytes(pickle.dumps(tree.fit(rows[["score"]], rows["hired"])))
    run = cli(f"verify {MODEL}")
    assert run.status == 3
    assert "UNDEFINED" in run.out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("half.fr --sensitive sex --min-group 0", "--sensitive, --min-group"),
        ("tree.pkl", "needs --data and --sensitive"),
        ("tree.pkl --sensitive sex", "needs --data\n"),
        ("model.bin --data rows.csv", "needs --sensitive"),
        ("absent.fr", "absent.fr"),
        ("half.fr -e 1.5", "epsilon"),
        ("half.fr -e nan", "epsilon"),
        ("half.fr -t -1", "timeout"),
        ("half.fr --engine magic", "magic"),
    ],
)
def test_bad_input_gets_one_line_that_names_it(cli, line, cause):
    run = cli(f"verify {line}")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_a_program_may_have_another_suffix(cli, folder):
    (folder / "half.fr").rename("half.txt")
    assert cli("verify half.txt").status == 1
