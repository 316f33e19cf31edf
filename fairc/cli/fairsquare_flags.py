"""FairSquare's own flags, which `verify` accepts so that its users' scripts still run."""

from __future__ import annotations

import argparse

from fairc.cli import streams

_TUNING = "fairc needs no tuning"
_SIMULATION = "for an answer from random draws, use --engine sample"
# The short and long spelling, whether a value follows, and what to know instead.
_FLAGS = (
    ("-mi", "--infiniteMaximize", False, _TUNING),
    ("-mf", "--finiteMaximize", False, _TUNING),
    ("-z", "--z3qe", False, _TUNING),
    ("-a", "--adapt", False, _TUNING),
    ("-r", "--randomize", True, _TUNING),
    ("-nh", "--numHists", True, _TUNING),
    ("-hb", "--histBound", True, _TUNING),
    ("-ro", "--rotate", True, _TUNING),
    ("-s", "--simulate", False, _SIMULATION),
    ("-sc", "--simTimes", True, _SIMULATION),
    ("-p", "--plot", False, "on a terminal, the bounds narrow live"),
    ("-v", "--verbose", False, "on a terminal, the bounds narrow live"),
    ("-o", "--output", True, "no log is written; to keep the result, redirect --json to a file"),
)


def add_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "coming from FairSquare",
        f"Its other flags are accepted and ignored: {' '.join(flag[0] for flag in _FLAGS)}",
    )
    group.add_argument("-f", "--file", dest="named_file", metavar="FILE", help="the same as FILE")
    for short, long, takes_value, _ in _FLAGS:
        action = "store" if takes_value else "store_true"
        group.add_argument(
            short, long, dest=short, action=action, default=None, help=argparse.SUPPRESS
        )


def note_ignored(arguments: argparse.Namespace) -> None:
    by_reason: dict[str, list[str]] = {}
    for short, _, _, reason in _FLAGS:
        if getattr(arguments, short) is not None:
            by_reason.setdefault(reason, []).append(short)
    for reason, flags in by_reason.items():
        verb = "is" if len(flags) == 1 else "are"
        streams.tell(
            f"fairc: note: FairSquare's {', '.join(flags)} {verb} not needed, and ignored: {reason}"
        )
