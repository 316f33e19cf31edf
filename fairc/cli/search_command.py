"""Find pairs of inputs that differ only in sensitive columns and get different decisions.

The exit status is 0 when there is provably none, 1 when one was found, 3 for undecided, 2 for bad
input, and 4 for a fault in fairc.
"""

from __future__ import annotations

import argparse

import fairc
from fairc.cli import options, streams
from fairc.cli.live import working
from fairc.cli.status import Status
from fairc.output import check_output

SUMMARY = "find individuals who are treated differently, or prove that there are none"

_OWN: options.Flags = {
    **options.SEARCH_FLAGS,
    "strategy": {**options.SEARCH_FLAGS["strategy"], "action": "append"},
    "runs": {
        "metavar": "N",
        "type": int,
        "help": "also compare the strategies over N seeds; repeat --strategy to choose them",
    },
    "timeout": options.RUN_FLAGS["timeout"],
}
_READING: options.Flags = {**options.TABLE_FLAGS, **options.MODEL_FLAGS}
_STATUSES = {"none": Status.PASSED, "found": Status.FAILED, "undecided": Status.UNDECIDED}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a .fr program, or a model along with --data")
    parser.add_argument("-o", "--output", metavar="PAIRS.csv", help="where the pairs go")
    options.add_flags(parser, _OWN, required=["sensitive"])
    options.add_flags(parser, _READING, title="reading a model and its table")
    options.add_json_and_seed(parser)


def run(arguments: argparse.Namespace) -> Status:
    from fairc.report.search import describe_search

    output = arguments.output
    if output is not None:
        check_output(output, {"model": arguments.file, "data": arguments.data})
    with working(f"Searching {arguments.file}"):
        keywords = options.given(arguments, [*_OWN, *_READING, "seed"])
        result = fairc.search(arguments.file, **keywords)
    if output is not None:
        result.save(output)
    streams.warn(result.warnings)
    if arguments.json:
        streams.write_json(result.to_dict())
    else:
        streams.write(describe_search(result, output) + "\n")
    return _STATUSES[result.verdict]
