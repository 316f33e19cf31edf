"""Which of a model's classes are the favourable ones."""

from __future__ import annotations

import difflib
from collections.abc import Sequence

import numpy as np

from fairc.errors import FaircError


def favourable_classes(classes: Sequence[object], wanted: object) -> list[object]:
    """The classes that `wanted` spells, or the second of two when it is `None`.

    A model that was fitted on a single class may never predict the result.
    """
    spellings = listed(wanted)
    if not spellings:
        if len(classes) > 2:
            raise FaircError(
                f"it has {len(classes)} classes, {_names(classes)}; name the favourable one with "
                "--favourable, and repeat that for several"
            )
        return [classes[1] if len(classes) == 2 else _assumed_for_one(classes[0])]
    labels = list(dict.fromkeys(_spelt(classes, spelling) for spelling in spellings))
    if len(labels) == len(classes) > 1:
        raise FaircError(
            "--favourable names every class, so everyone would be favoured; leave at least one out"
        )
    return labels


def listed(wanted: object) -> list[object]:
    if isinstance(wanted, set | frozenset):
        return sorted(wanted, key=str)
    if isinstance(wanted, list | tuple | range | np.ndarray):
        return list(wanted)
    return [] if wanted is None else [wanted]


def spells(label: object, name: str) -> bool:
    return _loosely(label) == _loosely(name)


def _spelt(classes: Sequence[object], wanted: object) -> object:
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
    raise FaircError(f"it has no class {str(wanted)!r}, only {_names(classes)}; {advice}")


def _names(classes: Sequence[object]) -> str:
    names = [repr(str(label)) for label in classes]
    if len(names) > 10:
        names[9:] = [f"{len(names) - 9} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}"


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
