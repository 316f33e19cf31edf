"""Flags that several commands share.

A flag is the API's keyword of the same name. One that is absent is not passed on, so that the
API alone holds the defaults.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

Flags: TypeAlias = Mapping[str, Mapping[str, Any]]

COMPILE_FLAGS: Flags = {
    "data": {"metavar": "ROWS", "help": "the table that the population is fitted to"},
    "sensitive": {
        "metavar": "WHAT",
        "action": "append",
        "help": "a column, such as sex, or a condition, such as 'age <= 35'; "
        "repeat it for intersections",
    },
    "label": {"metavar": "COLUMN", "help": "the column of true outcomes, which is not an input"},
    "favourable": {
        "metavar": "VALUE",
        "action": "append",
        "help": "the class that people want to get (default: the second); repeat it for several",
    },
    "cutoff": {
        "metavar": "X",
        "type": float,
        "help": "decide by whether a regressor's value, or a classifier's score, reaches X",
    },
    "names": {"metavar": "A,B", "help": "the header, for a table that has none"},
    "features": {
        "metavar": "A,B",
        "help": "the columns that a model without names takes, in its order",
    },
    "categorical": {"metavar": "A,B", "help": "numeric columns whose values are codes"},
    "weight": {"metavar": "COLUMN", "help": "a column of sample weights"},
    "qualified": {"metavar": "CONDITION", "help": "compare only those who meet this condition"},
    "reference": {
        "metavar": "GROUP",
        "help": "take ratios over this group's rate (default: the best-off group's)",
    },
    "min_group": {
        "metavar": "N",
        "type": int,
        "help": "leave groups of fewer rows out of the verdict (default: 10)",
    },
    "one_sided": {
        "action": "store_true",
        "help": "for a condition c, take the ratio rate(c) / rate(not c), as FairSquare does",
    },
    "population": {
        "metavar": "METHOD",
        "help": "how the population is fitted: mixture (default) or fairtear",
    },
    "dialect": {
        "metavar": "NAME",
        "help": "fairc (default), or fairsquare for a program that FairSquare can run too",
    },
    "trust": {
        "action": "store_true",
        "help": "load a model file that names code outside the allowlist; this runs that code",
    },
}


def add_compile_flags(parser: argparse.ArgumentParser, *, required: bool) -> None:
    group = parser.add_argument_group("compiling a model")
    for keyword, settings in COMPILE_FLAGS.items():
        needed = required and keyword in ("data", "sensitive")
        group.add_argument(flag(keyword), default=None, required=needed, **settings)


def add_json_and_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--seed", type=int, metavar="N", help="seed of every draw (default: 0)")


def given(arguments: argparse.Namespace, keywords: Iterable[str]) -> dict[str, Any]:
    """The values of those `keywords` whose flags are on the command line."""
    values = vars(arguments)
    return {keyword: values[keyword] for keyword in keywords if values[keyword] is not None}


def flag(keyword: str) -> str:
    return "--" + keyword.replace("_", "-")
