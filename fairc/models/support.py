"""A row of the tables of supported estimators, and how an estimator finds its own."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from fairc.errors import FaircError, UnsupportedModelError

Translator = TypeVar("Translator")


@dataclass(frozen=True, slots=True)
class Supported(Generic[Translator]):
    """`note` is the estimator's entry in docs/models.md."""

    translate: Translator
    note: str = ""


Kind: TypeAlias = type | str
"""An exact type, since a subclass may act otherwise. That of an optional library is given as its
module and name, so that the library need not be installed."""


def find_row(
    step: object, table: Mapping[Kind, Supported[Translator]]
) -> Supported[Translator] | None:
    kind = type(step)
    return table.get(kind) or table.get(f"{kind.__module__}.{kind.__qualname__}")


def row_of(step: object, table: Mapping[Kind, Supported[Translator]]) -> Supported[Translator]:
    row = find_row(step, table)
    if row is None:
        raise UnsupportedModelError(f"{type(step).__name__} is not supported")
    return row


def require_fitted(step: object) -> None:
    try:
        check_is_fitted(step)
    except NotFittedError:
        raise FaircError(
            f"{type(step).__name__} is not fitted; call fit on the model first"
        ) from None
