"""Where the model's columns go, and which categories were learnt for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier

from fairc.models.structure import members, native_encoder, steps


@dataclass(frozen=True, slots=True)
class Branch:
    """A fitted transformer inside a ColumnTransformer, and the positions that it reads."""

    transformer: Any
    positions: list[int]
    width: int
    weight: float | None


@dataclass(frozen=True, slots=True)
class Reading:
    """A step that gets one of the model's columns unchanged, as its input number `index`."""

    position: int
    step: Any
    index: int


def branches(transformer: ColumnTransformer) -> Iterator[Branch]:
    """The branches that yield features, in the order of their outputs."""
    weights = transformer.transformer_weights or {}
    for name, step, _ in transformer.transformers_:
        # Names, masks, slices and callables were all resolved to positions by `fit`.
        positions = [int(index) for index in transformer._transformer_to_input_indices[name]]
        if positions and not (isinstance(step, str) and step == "drop"):
            outputs = transformer.output_indices_[name]
            yield Branch(step, positions, outputs.stop - outputs.start, weights.get(name))


def readings(estimator: Any, count: int) -> list[Reading]:
    """Where each of the model's `count` columns is first used. A dropped one never is."""
    found: list[Reading] = []
    _trace(estimator, range(count), found)
    return found


def _trace(
    estimator: Any, sources: Sequence[int | None], found: list[Reading]
) -> Sequence[int | None]:
    """Follow the columns at `sources`. Returns those that pass through, or nothing if none do."""
    for step in steps(estimator):
        if not sources:
            break
        if type(step) is ColumnTransformer:
            outputs: list[int | None] = []
            for branch in branches(step):
                passed = _trace(branch.transformer, [sources[i] for i in branch.positions], found)
                outputs += passed or [None] * branch.width
            sources = outputs
        elif type(step) in (AdaBoostClassifier, BaggingClassifier):
            for member, positions in members(step):
                _trace(member, [sources[i] for i in positions], found)
            sources = ()
        elif (encoder := native_encoder(step)) is not None:
            mask = step.is_categorical_
            _trace(encoder, [sources[i] for i in np.flatnonzero(mask).tolist()], found)
            found += [
                Reading(at, step, i)
                for i, at in enumerate(sources)
                if at is not None and not mask[i]
            ]
            sources = ()
        else:
            found += [Reading(at, step, i) for i, at in enumerate(sources) if at is not None]
            sources = ()
    return sources
