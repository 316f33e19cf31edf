import pandas as pd
import pytest

from fairc.errors import FaircError
from fairc.inputs.columns import match_inputs
from fairc.inputs.tables import read_table


def save(tmp_path, content):
    path = tmp_path / "rows.csv"
    path.write_bytes(content)
    return path


def test_every_row_of_a_csv_file_is_kept(tmp_path):
    content = b'\xef\xbb\xbfage,note\r\n30,"a, b\nc"\r\n,\r\n\r\n41,\r\n30,"a, b\nc"'
    frame = read_table(save(tmp_path, content)).frame
    assert list(frame.columns) == ["age", "note"]
    assert frame["age"].fillna(-1).tolist() == [30, -1, 41, 30]
    assert frame["note"].fillna("").tolist() == ["a, b\nc", "", "", "a, b\nc"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "the file is empty"),
        (b"\n \n", "the file is empty"),
        (b"a,b\n", "no rows"),
        (b"a,b,c\n1,2,3\n4,5", "line 3 has 2 of the header's 3 cells"),
        (b"a,b,c\n1,2,3\n4\n5,6,7\n", "line 3 has 1 of the header's 3 cells"),
        (b"a,b\n1,2,3\n4,5,6\n", "line 2 has 3 cells"),
        (b"a,b\n1,2\n4,5,6\n", "line 3 has 3 cells"),
        (b'a,b\n1,2\n3,"cut', "EOF inside string"),
        (b"a,b,a\n1,2,3\n", "2 columns are called 'a'"),
        (b"\x80\x04\x95 a pickle", "not UTF-8"),
        ("a,b\n1,2\n".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_a_damaged_file_gets_one_line_that_names_it(tmp_path, content, cause):
    path = save(tmp_path, content)
    with pytest.raises(FaircError, match=cause) as caught:
        read_table(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_a_path_that_is_no_file_is_named(tmp_path, name):
    with pytest.raises(FaircError, match="cannot read the file"):
        read_table(tmp_path / name)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (pd.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "2 columns are called 'a'"),
        (pd.DataFrame({("a", "b"): [1]}), "neither text nor a position"),
        ([[1, 2]], "not list"),
    ],
)
def test_a_bad_object_is_refused(data, cause):
    with pytest.raises(FaircError, match=cause):
        read_table(data)


@pytest.fixture
def table():
    return read_table(pd.DataFrame({"age": [1], "hired": [0], "income": [2]}))


def test_named_inputs_match_in_the_models_order(table):
    assert match_inputs(table, ["income", "age"], 2, None) == ["income", "age"]


def test_unnamed_inputs_match_by_position_less_the_label(table):
    assert match_inputs(table, None, 2, "hired") == ["age", "income"]


@pytest.mark.parametrize(
    ("names", "count", "label", "cause"),
    [
        (["age", "Income"], 2, None, "input 'Income'; did you mean 'income'"),
        (["age", "zip", "x"], 3, None, "input 'zip', 'x'; give the table"),
        (None, 2, None, "takes 2 unnamed inputs, but the table has 3 columns; name the label"),
        (None, 3, "hired", "has 2 columns besides the label"),
        (None, 2, "hird", "--label: .* no column 'hird'; did you mean 'hired'"),
    ],
)
def test_a_model_that_does_not_match_is_refused(table, names, count, label, cause):
    with pytest.raises(FaircError, match=cause):
        match_inputs(table, names, count, label)
