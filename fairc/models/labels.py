"""Which of a model's classes is the favourable one."""

from __future__ import annotations

import difflib
from collections.abc import Sequence

import numpy as np

from fairc.errors import FaircError


def favourable_class(classes: Sequence[object], wanted: object) -> object:
    """The class that `wanted` spells, or the second of two when it is `None`.

    A model that was fitted on a single class may never predict the result.
    """
    if isinstance(wanted, list):
        (wanted,) = wanted
    if wanted is None:
        return classes[1] if len(classes) == 2 else _assumed_for_one(classes[0])
    if isinstance(wanted, np.generic):
        wanted = wanted.item()
    for spelling in (str, _loosely):
        matches = [label for label in classes if spelling(label) == spelling(wanted)]
        if len(matches) == 1:
            return matches[0]
    if len(classes) == 1:
        return wanted
    names = [str(label) for label in classes]
    nearest = difflib.get_close_matches(str(wanted), names, n=1, cutoff=0.5)
    advice = f"did you mean {nearest[0]!r}?" if nearest else "give one of them as --favourable"
    raise FaircError(
        f"it has no class {str(wanted)!r}, only {names[0]!r} and {names[1]!r}; {advice}"
    )


def _loosely(label: object) -> float | str:
    """What is left of a label without case, padding or the way that a number is written."""
    text = str(label).strip().casefold()
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text


def _assumed_for_one(only: object) -> object:
    if only == 1:
        return only
    if only in (0, -1):
        return True if isinstance(only, bool) else 1
    raise FaircError(
        f"it was fitted on the single class {only!r}; name the favourable class with --favourable"
    )
