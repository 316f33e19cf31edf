import json
import os
import pickle

import pytest

import fairc

COMPILE = "compile tree.pkl --data rows.csv --label hired --sensitive sex"


def test_the_program_goes_to_standard_output_or_the_file_alike(cli, folder):
    printed, saved = cli(COMPILE), cli(f"{COMPILE} -o tree.fr")
    assert (printed.status, saved.status) == (0, 0)
    assert printed.out.encode() == (folder / "tree.fr").read_bytes()
    assert "Wrote tree.fr" in saved.out
    assert "Favourable class: yes (assumed" in saved.out


def test_json_summarises_the_program(cli):
    summary = json.loads(cli(f"{COMPILE} -o tree.fr --json --favourable no").out)
    assert (summary["format"], summary["output"], summary["program"]) == (1, "tree.fr", None)
    assert (summary["favourable"], summary["favourable_assumed"]) == ("no", False)
    assert [group["rows"] for group in summary["groups"]] == [200, 200]


def test_json_holds_the_program_when_no_file_does(cli):
    assert json.loads(cli(f"{COMPILE} --json").out)["program"] == cli(COMPILE).out


def test_flags_are_the_apis_keywords(cli):
    flags = "--favourable no --min-group 5 --population fairtear --seed 3 --trust"
    run = cli(f"{COMPILE} {flags}", "--sensitive", "age <= 35", "--qualified", "score > 1")
    program = fairc.compile(
        "tree.pkl",
        "rows.csv",
        label="hired",
        sensitive=["sex", "age <= 35"],
        qualified="score > 1",
        favourable="no",
        min_group=5,
        population="fairtear",
        seed=3,
        trust=True,
    )
    assert run.out == str(program)


@pytest.mark.parametrize("output", ["tree.pkl", "./rows.csv", "link.fr"])
def test_the_model_and_the_data_are_never_overwritten(cli, folder, output):
    os.link("tree.pkl", "link.fr")
    before = (folder / output).read_bytes()
    run = cli(f"{COMPILE} -o {output}")
    assert run.status == 2
    assert "give -o another name" in run.err
    assert (folder / output).read_bytes() == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{COMPILE} -o absent/tree.fr", "absent"),
        (f"{COMPILE} -o .", "name of a file"),
        (f"{COMPILE} --favourable yess", "yess"),
        (f"{COMPILE} --population magic", "mixture"),
        ("compile tree.pkl --data rows.csv --sensitive sexx", "sexx"),
        ("compile tree.pkl --data absent.csv --sensitive sex", "absent.csv"),
        ("compile absent.pkl --data rows.csv --sensitive sex", "absent.pkl"),
        ("compile cut.pkl --data rows.csv --sensitive sex", "cut.pkl"),
    ],
)
def test_bad_input_gets_one_line_that_names_it(cli, folder, line, cause):
    (folder / "cut.pkl").write_bytes((folder / "tree.pkl").read_bytes()[:300])
    run = cli(line)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


def test_a_pickle_outside_the_allowlist_is_refused_and_not_run(cli, folder):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    (folder / "tree.pkl").write_bytes(pickle.dumps(MakesAFolder()))
    run = cli(COMPILE)
    assert run.status == 2
    assert "--trust" in run.err
    assert not (folder / "ran").exists()


def test_fairsquares_dialect_says_which_group_is_which(cli):
    run = cli("compile tree.pkl --data rows.csv --sensitive sex --dialect fairsquare -o base.fr")
    assert "the rate of female over that of male" in run.out
    assert cli("verify -f base.fr").status == 1
