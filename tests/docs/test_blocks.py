"""The manual's commands, snippets and programs run, in the order of their page."""

import ast
import re
import shlex
import textwrap

import pytest

import fairc
from fairc.cli.main import main
from fairc.cli.parser import build_parser
from fairc.program import loads
from fairc.search.strategies.table import STRATEGIES
from tests.docs.pages import DOCS, PAGES, blocks

TUTORIAL = DOCS / "first-audit.md"

# A block without `popModel` is the body of an `F`, and may read these.
FRAME = """
def popModel():
    age = uniform(20, 60)
    job = categorical([("cook", 0.5), ("nurse", 0.5)])
    score0 = gaussian(0, 1)
    score1 = gaussian(0, 1)
    score2 = gaussian(0, 1)
    sensitiveAttribute(age < 30)
def F():
"""


def run_commands(script):
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        if words[:1] != ["fairc"]:
            continue
        arguments = words[1 : words.index(">") if ">" in words else None]
        if arguments[0] == "serve" or "--scheduler" in arguments:
            build_parser().parse_args(arguments)
        else:
            status = re.search(r"# status (\d)$", line)
            assert main(arguments) == (int(status[1]) if status else 0), line


def run_snippet(code, variables):
    tree = ast.parse(code)
    # PyTorch is too large to install for one export.
    if "import torch" in code:
        return
    exec(compile(tree, "<manual>", "exec"), variables)
    for name in [name for name in variables if name.startswith("test_")]:
        variables.pop(name)()


def run_program(code):
    program = loads(code if "def popModel" in code else FRAME + textwrap.indent(code, "    "))
    assert 0 < program.predict(program.sample(1000)).mean() < 1


def run_block(tag, content, variables):
    if tag == "sh":
        run_commands(content)
    elif tag == "python":
        run_snippet(content, variables)
    elif tag == "fr":
        run_program(content)


def lines_of(output):
    return re.sub(r"[\d.]+ s\)", "s)", output).splitlines()


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page) and page != TUTORIAL], ids=lambda p: p.name
)
def test_a_page_runs(page, reader):
    for tag, content in blocks(page):
        run_block(tag, content, reader)


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for tag, content in blocks(TUTORIAL):
        if tag == "text":
            printed = lines_of(capsys.readouterr().out)
            assert not [line for line in lines_of(content) if line not in [*printed, "..."]]
        run_block(tag, content, {})
    assert "Unfair" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_sample_strategy_finds_pairs(reader, monkeypatch):
    run_snippet(dict(blocks(DOCS / "source.md"))["python"], reader)
    monkeypatch.setitem(STRATEGIES, "redrawing", reader["redrawing"])
    result = fairc.search("model.fr", sensitive="sex", strategy="redrawing", budget=500)
    assert result.tried == 500
    assert result.discriminatory > 20
