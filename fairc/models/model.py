"""A fitted classifier, as the rest of fairc sees it."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from sklearn.base import BaseEstimator

from fairc.errors import FaircError
from fairc.ir.header import Column
from fairc.ir.nodes import Constant, Mark
from fairc.models import estimators
from fairc.models.features import Matrix, raw
from fairc.models.labels import favourable_class
from fairc.models.readings import readings
from fairc.models.rows import as_input, why_refused
from fairc.models.structure import steps
from fairc.models.writer import Translation, Writer

__all__ = ["Model", "Translation"]


class Model:
    """A supported, fitted estimator and its favourable class. Errors name it as `source`."""

    def __init__(
        self,
        estimator: Any,
        favourable: object = None,
        source: str = "the model",
        cutoff: float | None = None,
    ) -> None:
        self.estimator = estimator
        self.source = source
        self.cutoff = cutoff
        self.unsupported: str | None = None
        with self._reporting(blamed=Exception):
            estimators.require_supported(estimator)
            parts = steps(estimator)
            self.classes: list[Any] = _classes(parts[-1])
            label = favourable_class(self.classes, favourable)
            names = getattr(parts[0], "feature_names_in_", None)
            self.feature_names: list[str] | None = None if names is None else list(map(str, names))
            self.feature_count: int | None = int(parts[0].n_features_in_)
            self._readings = readings(estimator, self.feature_count)
        inner = ", ".join(type(part).__name__ for part in parts)
        self.description = inner if parts[0] is estimator else f"Pipeline({inner})"
        self.favourable = str(label)
        self.favourable_assumed = favourable is None
        self._favourable_index = self.classes.index(label) if label in self.classes else None

    def favours(self, frame: pd.DataFrame) -> np.ndarray:
        """Whether the model's own `predict` gives the favourable class to each row.

        `frame` holds exactly the model's input columns, in order.
        """
        with self._reporting(blamed=Exception):
            self._require_width(frame.shape[1])
            if len(frame) == 0 or self._favourable_index is None:
                return np.zeros(len(frame), dtype=bool)
            rows = as_input(frame, self.feature_names, self._categories())
            try:
                predicted = self.estimator.predict(rows)
            except (ValueError, TypeError) as error:
                reason = why_refused(frame, self._readings, error)
                raise FaircError(reason or self._failure(error)) from error
            return np.asarray(predicted == self.classes[self._favourable_index], dtype=bool)

    def known_categories(self) -> dict[int, list[Any]]:
        """The categories that encoders learnt, by input position, without the missing value."""
        return {
            position: [category for category in categories if not pd.isna(category)]
            for position, categories in self._categories().items()
        }

    def translate(
        self,
        columns: Sequence[Column],
        *,
        missing: Collection[str] = (),
        reserved: Collection[str] = (),
    ) -> Translation:
        """The body of `F` over `columns`, which are in the model's input order.

        `missing` names the variables that can be missing in the population, and `reserved` the
        variables that the code must not assign.
        """
        with self._reporting():
            self._require_width(len(columns))
            if self._favourable_index is None or len(self.classes) == 1:
                always = self._favourable_index is not None
                return Translation((Mark("fairnessTarget", Constant(always)),))
            writer = Writer([*reserved, *(column.variable for column in columns)], missing)
            matrix = Matrix(tuple(raw(column) for column in columns))
            return estimators.translate(self.estimator, matrix, self._favourable_index, writer)

    def _categories(self) -> dict[int, list[Any]]:
        learnt: dict[int, dict[Any, None]] = {}
        for reading in self._readings:
            if hasattr(reading.step, "categories_"):
                categories = reading.step.categories_[reading.index].tolist()
                learnt.setdefault(reading.position, {}).update(dict.fromkeys(categories))
        return {position: list(categories) for position, categories in sorted(learnt.items())}

    def _require_width(self, count: int) -> None:
        if count != self.feature_count:
            raise FaircError(
                f"it takes {self.feature_count} columns, but got {count}; "
                "give the columns that it was fitted on"
            )

    @contextmanager
    def _reporting(self, blamed: type[Exception] = FaircError) -> Iterator[None]:
        """Silence the estimator's warnings, and name the model in any error.

        An estimator from another release, or a damaged one, lacks attributes that this release
        reads. That is bad input too, and so is any error of the type `blamed`.
        """
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except FaircError as error:
            raise type(error)(f"{self.source}: {error}") from error.__cause__
        except Exception as error:
            lacking = isinstance(error, AttributeError) and isinstance(error.obj, BaseEstimator)
            if not (lacking or isinstance(error, blamed) or self._other_version()):
                raise
            raise FaircError(f"{self.source}: {self._failure(error)}") from error

    def _other_version(self) -> str | None:
        """The release that saved the model, which `read_model` notes when it isn't this one."""
        version = getattr(self.estimator, "_sklearn_version", sklearn.__version__)
        return None if version == sklearn.__version__ else str(version)

    def _failure(self, error: Exception) -> str:
        cause = (str(error).splitlines() or [type(error).__name__])[0].rstrip(".")
        if version := self._other_version():
            return (
                f"it was saved by scikit-learn {version}, and fails under {sklearn.__version__} "
                f"({cause}); install scikit-learn {version}, or fit the model again"
            )
        return f"it fails to run ({cause}); check that its own predict works on these rows"


def _classes(classifier: Any) -> list[Any]:
    name = type(classifier).__name__
    outputs = getattr(classifier, "n_outputs_", 1)
    if isinstance(classifier.classes_, list) or (
        outputs > 1 and getattr(classifier, "out_activation_", None) == "logistic"
    ):
        raise FaircError(f"{name} predicts several labels at once; fit a model for one label")
    classes: list[Any] = classifier.classes_.tolist()
    if len(classes) > 2:
        raise FaircError(
            f"{name} has {len(classes)} classes, and only two are supported; "
            "fit it on the favourable class against the rest"
        )
    return classes
