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
        ("half.fr --jobs 0", "jobs"),
        ("-e 0.1", "needs a FILE"),
        ("half.fr -f other.fr", "one file"),
    ],
)
def test_bad_input_gets_one_line_that_names_it(cli, line, cause):
    run = cli(f"verify {line}")
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


@pytest.mark.parametrize(
    ("line", "ignored"),
    [
        ("-f half.fr -e 0.15 -t 900", []),
        ("-e 0.15 --jobs 1 half.fr", []),
        ("-f half.fr -mi -mf -z -e 0.15", ["-mi, -mf, -z are"]),
        ("-e 0.15 -mi half.fr", ["-mi is"]),
        (
            "--numHists 5 -hb 3 -r 1 -ro identity -a --file half.fr -e 0.15",
            ["-a, -r, -nh, -hb, -ro"],
        ),
        ("-s -sc 10 -o log.csv -p -v half.fr -e 0.15", ["-s, -sc are", "-p, -v are", "-o is"]),
    ],
)
def test_fairsquares_command_lines_run_and_unneeded_flags_are_noted(cli, line, ignored):
    run = cli(f"verify {line} --json")
    assert (run.status, answer(run)) == (1, answer(cli("verify half.fr -e 0.15 --json")))
    notes = [line for line in run.err.splitlines() if "not needed" in line]
    assert len(notes) == len(ignored)
    assert all(flags in note for flags, note in zip(ignored, notes, strict=True))


def test_a_program_may_have_another_suffix(cli, folder):
    (folder / "half.fr").rename("half.txt")
    assert cli("verify half.txt").status == 1
