"""The self-check of a translation: the model's own `predict` is the judge."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from fairc.errors import InternalError
from fairc.ir.interpreter import decide
from fairc.ir.nodes import Assign, Call, Code, Constant, Expression, Mark, Product, Sum, Variable
from fairc.models.model import Model
from fairc.models.writer import Translation

# Rounding errors of either sign mostly cancel, so this covers sums of thousands of terms.
_ROUNDINGS = 64


def check_translation(
    model: Model, translation: Translation, frame: pd.DataFrame, columns: Mapping[str, np.ndarray]
) -> None:
    """Raise unless the code and the model agree on every row that rounding can't explain.

    `frame` holds the rows as the model takes them, and `columns` the same rows by variable.
    """
    expected = model.favours(frame)
    run = decide(Code((), translation.block), columns, len(frame))
    wrong = np.flatnonzero(run.target != expected)
    if len(wrong) and translation.score is not None:
        rows = {name: values[wrong] for name, values in columns.items()}
        scores = np.asarray(run.variables[translation.score], dtype=np.float64)[wrong]
        distance = _rounding_distance(translation, translation.score, rows, len(wrong))
        wrong = wrong[~(np.abs(scores) <= distance)]
    if len(wrong):
        first = wrong[0]
        raise InternalError(
            f"the translation of {model.description} disagrees with its predict on "
            f"{len(wrong):,} of {len(frame):,} rows; the model "
            f"{'favours' if expected[first] else 'does not favour'} "
            f"{frame.iloc[[first]].to_dict('records')[0]}"
        )


def _rounding_distance(
    translation: Translation, score: str, columns: Mapping[str, np.ndarray], size: int
) -> np.ndarray:
    """Rounding grows with the terms of a score, however nearly they cancel."""
    block = tuple(
        Assign(statement.name, _magnitude(statement.value))
        if isinstance(statement, Assign)
        else Mark("fairnessTarget", Constant(True))
        for statement in translation.block
    )
    magnitude = np.asarray(decide(Code((), block), columns, size).variables[score], np.float64)
    return _ROUNDINGS * translation.epsilon * magnitude + translation.resolution


def _magnitude(expression: Expression) -> Expression:
    """The expression with every term made positive. A condition stays as it is."""
    match expression:
        case Sum(terms):
            return Sum(tuple(map(_magnitude, terms)), (False,) * len(terms))
        case Product(factors, divided):
            return Product(tuple(map(_magnitude, factors)), divided)
        case Call("max", arguments):
            return Call("max", tuple(map(_magnitude, arguments)))
        case Constant() | Variable():
            return Call("abs", (expression,))
        case _:
            return expression
