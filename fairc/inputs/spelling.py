"""What the user may have meant by a name that doesn't exist."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Sequence

SHOWN = 8


def suggest(word: object, choices: Iterable[object]) -> str:
    """The end of an error message: the nearest choice or, when none is near, the first few."""
    names = [str(choice) for choice in choices]
    folded = {name.strip().casefold(): name for name in reversed(names)}
    nearest = difflib.get_close_matches(str(word).strip().casefold(), folded, n=1)
    if nearest:
        return f"did you mean {folded[nearest[0]]!r}?"
    return f"choose from {listing(names)}" if names else "there is none to choose from"


def listing(names: Sequence[object]) -> str:
    """The first few names, quoted, on one line."""
    shown = ", ".join(repr(name) for name in names[:SHOWN])
    return shown if len(names) <= SHOWN else f"{shown} and {len(names) - SHOWN:,} more"
