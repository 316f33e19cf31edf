"""Serve a web page for the analyses, at the address that is printed. Ctrl-C stops it."""

from __future__ import annotations

import argparse
import math

from fairc.arguments import check_number, check_whole
from fairc.cli import options, streams
from fairc.cli.status import Status

SUMMARY = "do all of this on a web page, served from this machine"

_FLAGS: options.Flags = {
    "host": {
        "default": "127.0.0.1",
        "metavar": "ADDRESS",
        "help": "where to listen (default: %(default)s, which only this machine can reach)",
    },
    "port": {
        "default": 8765,
        "type": int,
        "metavar": "N",
        "help": "0 picks a free one (default: %(default)s)",
    },
    "max_upload": {
        "default": 200,
        "type": float,
        "metavar": "MB",
        "help": "the largest file to accept (default: %(default)s)",
    },
    "job_timeout": {
        "default": 900,
        "type": float,
        "metavar": "SECONDS",
        "help": "stop a job after this long (default: %(default)s)",
    },
    "job_memory": {
        "default": 4096,
        "type": float,
        "metavar": "MB",
        "help": "stop a job that takes more memory (default: %(default)s)",
    },
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, settings in _FLAGS.items():
        parser.add_argument(options.flag(name), **settings)


def run(arguments: argparse.Namespace) -> Status:
    check_whole("--port", arguments.port, 0, 65535)
    limits = {name: getattr(arguments, name) for name in _FLAGS if name not in ("host", "port")}
    for name, value in limits.items():
        check_number(
            options.flag(name), value, lambda limit: 0 < limit * 2**20 < math.inf, "above 0"
        )

    from fairc.web.jobs import Limits
    from fairc.web.server import serve

    serve(arguments.host, arguments.port, Limits(*limits.values()), _announce)
    return Status.PASSED


def _announce(address: str, loopback: bool) -> None:
    if not loopback:
        streams.warn(
            [
                "other machines can reach this server, and nothing is encrypted: whoever can "
                "watch the network can read the token and your rows. Prefer an SSH tunnel."
            ]
        )
    streams.write(f"Open {address}\n")
    streams.tell("Keep the address to yourself. Ctrl-C stops the server, and removes its files.")
