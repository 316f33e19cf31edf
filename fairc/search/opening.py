"""The problem that the user's arguments pose, whether they name a model or a program."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import numpy as np

from fairc.errors import FaircError, NeedsCutoffError
from fairc.inputs.suffixes import MODEL_SUFFIXES
from fairc.program import Program, load
from fairc.search.problem import Problem


def open_problem(
    model: object,
    data: object,
    sensitive: Sequence[str | int],
    threshold: float | None,
    options: dict[str, Any],
) -> tuple[Problem, bool]:
    """The problem, and whether it has decisions as well as scores."""
    if isinstance(model, str | os.PathLike):
        suffix = PurePath(model).suffix.lower()
        if suffix == ".fr" or (data is None and suffix not in MODEL_SUFFIXES):
            model = load(model)
    if isinstance(model, Program):
        return _of_program(model, data, sensitive, threshold, options), True
    if data is None:
        raise FaircError("A model needs --data, whose rows give the inputs their ranges.")

    from fairc.search.models import model_problem
    from fairc.subject import open_subject

    try:
        subject, decided = open_subject(model, data, mentioned=sensitive, **options), True
    except NeedsCutoffError:
        if threshold is None:
            raise
        # Only the scores will be read, so any cutoff will do.
        options = options | {"cutoff": 0.0}
        subject, decided = open_subject(model, data, mentioned=sensitive, **options), False
    return model_problem(subject, sensitive, threshold), decided


def _of_program(
    program: Program,
    data: object,
    sensitive: Sequence[str | int],
    threshold: float | None,
    options: dict[str, Any],
) -> Problem:
    from fairc.search.programs import program_problem

    allowed = ("label", "names") if data is not None else ()
    if spare := [name for name, value in options.items() if value and name not in allowed]:
        raise FaircError(
            f"{program.source} is already compiled, so --{spare[0]} can't change it; give the "
            "model file instead"
        )
    problem = program_problem(program, sensitive, threshold)
    if data is None:
        return problem
    rows, warnings = _read_points(problem, data, options)
    return replace(problem, rows=rows, warnings=(*problem.warnings, *warnings))


def _read_points(
    problem: Problem, data: object, options: dict[str, Any]
) -> tuple[np.ndarray, tuple[str, ...]]:
    from fairc.frames import FrameColumns
    from fairc.inputs.matching import Wanted, match

    axes = problem.domain.axes
    columns = list({axis.column.name: axis.column for axis in axes}.values())
    texts = {axis.column.name: axis.texts or axis.column.codes for axis in axes}
    names = [str(column.name) for column in columns]
    wanted = Wanted(
        names if all(isinstance(column.name, str) for column in columns) else None,
        len(names),
        {i: texts[c.name] or () for i, c in enumerate(columns) if c.kind == "text"},
        {i for i, column in enumerate(columns) if column.kind != "text"},
    )
    matched = match(data, wanted, label=options.get("label"), names=options.get("names"))
    frame = matched.table.frame[matched.inputs].set_axis(names, axis=1)
    return problem.domain.points(FrameColumns(frame, columns)), matched.warnings
