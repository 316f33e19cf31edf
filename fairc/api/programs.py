"""Tells a compiled program from a model, for the analyses that need the model itself."""

from __future__ import annotations

import os
from pathlib import PurePath

from fairc.errors import FaircError
from fairc.program import Program


def refuse_program(model: object, done: str) -> None:
    """`done` is what can't be done to a program, such as "audited"."""
    saved = isinstance(model, str | os.PathLike) and PurePath(model).suffix.lower() == ".fr"
    if saved or isinstance(model, Program):
        raise FaircError(f"A compiled program can't be {done}. Give the model that it came from.")
