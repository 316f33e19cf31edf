"""A model that is opened for its predictions, so that it needs no favourable class."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from fairc.inputs.matching import Wanted, match
from fairc.inputs.model_files import read_model
from fairc.inputs.tables import read_table
from fairc.models.labels import listed
from fairc.models.libraries.boosters import with_whole_categories
from fairc.models.model import Model
from fairc.subgroups.outcomes import Roles
from fairc.subject import Subject


class _Predictor(Model):
    """Its favourable class only says whose score a cutoff applies to."""

    def __init__(self, estimator: Any, roles: Roles, source: str, cutoff: float | None) -> None:
        self._positive = roles.positive
        super().__init__(estimator, roles.favourable, source, cutoff)

    def _set_goal(self, classes: list[Any] | None) -> None:
        if classes and self.cutoff is None:
            self._favourable = classes[-1]
        elif classes and len(classes) > 2 and not listed(self._favourable):
            self._favourable = self._positive
        super()._set_goal(classes)


def open_predictor(
    model: object,
    data: object,
    roles: Roles,
    *,
    cutoff: float | None,
    trust: bool,
    **table_options: Any,
) -> tuple[Subject, bool]:
    """As `open_subject`, and whether the model itself lists two classes or more."""
    source = "the model"
    if isinstance(model, str | os.PathLike):
        source, model = os.fspath(model), read_model(model, trust=trust)
    model = with_whole_categories(
        model, lambda: read_table(data, names=table_options.get("names")).frame
    )
    opened = _Predictor(model, roles, source, cutoff)
    declared = len(opened.classes) > 1
    wanted = Wanted(
        opened.feature_names,
        opened.feature_count,
        opened.known_categories(),
        opened.numeric_inputs(),
    )
    matched = match(data, wanted, **table_options)
    subject = Subject(opened, replace(matched, warnings=(*matched.warnings, *opened.warnings)))
    opened.learn_classes(subject.frame)
    return subject, declared
