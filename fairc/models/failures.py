"""An estimator's own failures, as errors that name the model and say what to do."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sklearn
from sklearn.base import BaseEstimator

from fairc.errors import FaircError


@contextmanager
def reporting(estimator: Any, source: str, blamed: type[Exception] = FaircError) -> Iterator[None]:
    """Silence the estimator's warnings, and name the model in any error.

    An estimator from another release, or a damaged one, lacks attributes that this release
    reads. That is bad input too, and so is any error of the type `blamed`.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except FaircError as error:
        raise type(error)(f"{source}: {error}") from error.__cause__
    except Exception as error:
        lacking = isinstance(error, AttributeError) and isinstance(error.obj, BaseEstimator)
        if not (lacking or isinstance(error, blamed) or _other_version(estimator)):
            raise
        raise FaircError(f"{source}: {failure(estimator, error)}") from error


def _other_version(estimator: Any) -> str | None:
    """The release that saved the model, which `read_model` notes when it isn't this one."""
    version = getattr(estimator, "_sklearn_version", sklearn.__version__)
    return None if version == sklearn.__version__ else str(version)


def cause_of(error: Exception) -> str:
    """The first line of the message, which some libraries begin with a line break."""
    return (str(error).strip().splitlines() or [type(error).__name__])[0].rstrip(".")


def failure(estimator: Any, error: Exception) -> str:
    cause = cause_of(error)
    if version := _other_version(estimator):
        return (
            f"it was saved by scikit-learn {version}, and fails under {sklearn.__version__} "
            f"({cause}); install scikit-learn {version}, or fit the model again"
        )
    return f"it fails to run ({cause}); check that its own predict works on these rows"
