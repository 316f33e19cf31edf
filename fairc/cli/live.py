"""Progress on a terminal: what is running, and the bounds as they narrow."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fairc.cli.streams import encodable
from fairc.report.escaping import printable
from fairc.report.progress import describe_progress
from fairc.verify.result import VerifyResult


@contextmanager
def working(task: str) -> Iterator[Callable[[VerifyResult], None] | None]:
    """Show `task` on standard error until it ends, and give a callback for interim results.

    Away from a terminal nothing is shown, and there is no callback.
    """
    terminal = sys.stderr
    if terminal is None or not terminal.isatty() or os.environ.get("TERM") == "dumb":
        yield None
        return

    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    started = time.monotonic()
    latest: VerifyResult | None = None

    def update(result: VerifyResult) -> None:
        nonlocal latest
        latest = result

    def frame() -> Text:
        lines = [f"{printable(task)} ({time.monotonic() - started:.1f} s)"]
        if latest is not None:
            lines += describe_progress(latest)
        # Text, unlike a plain string, is never read as markup.
        return Text(encodable("\n".join(lines), terminal), no_wrap=True, overflow="crop")

    with Live(
        console=Console(file=terminal, markup=False, emoji=False, highlight=False),
        get_renderable=frame,
        refresh_per_second=8,
        transient=True,
        redirect_stdout=False,
        vertical_overflow="crop",
    ):
        yield update
