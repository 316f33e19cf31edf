"""The entry point: runs a command, and turns every way that it can end into an exit status."""

from __future__ import annotations

import atexit
import gc
import traceback
from collections.abc import Sequence

from fairc.cli import streams
from fairc.cli.status import Status
from fairc.errors import FaircError


def main(argv: Sequence[str] | None = None) -> int:
    # Python's last collection would otherwise walk every library that was loaded.
    atexit.register(gc.freeze)
    try:
        with streams.notices():
            return _run(argv)
    except FaircError as error:
        streams.tell(f"fairc: error: {error}")
        return Status.BAD_INPUT
    except KeyboardInterrupt:
        streams.tell("fairc: interrupted")
        return Status.INTERRUPTED
    # Python's own status for a crash is 1, which means "unfair". SystemExit is caught too: a
    # trusted model's code could raise it with any status.
    except BaseException:
        streams.tell(traceback.format_exc())
        streams.tell(
            "fairc: internal error: this is a fault in fairc or its installation, not a verdict. "
            "Please report it with the traceback above."
        )
        return Status.FAULT


def _run(argv: Sequence[str] | None) -> int:
    # Imported here so that a failure to import is reported like any other fault.
    from fairc.cli.parser import build_parser

    try:
        arguments = build_parser().parse_args(argv)
    except SystemExit:
        # Only --help and --version exit, since the parser raises its errors.
        streams.write("")
        return Status.PASSED
    return arguments.run(arguments)
