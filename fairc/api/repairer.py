"""`repair`, and the checks on its options."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence

import numpy as np

from fairc.api.programs import refuse_program
from fairc.api.searcher import checked_search
from fairc.errors import FaircError
from fairc.labels import true_labels
from fairc.models.refitting import require_refittable
from fairc.output import check_output, input_files
from fairc.population.weights import rescale
from fairc.search.models import model_problem
from fairc.search.repair.measures import blinded, is_lower, measured, measured_blind
from fairc.search.repair.result import RepairResult, Round, pickled
from fairc.search.repair.retraining import Bench, retrain
from fairc.search.repair.split import split_rows
from fairc.search.strategies.table import strategy_named
from fairc.subject import Subject, open_subject


def repair(
    model: object,
    data: object,
    *,
    label: str | int,
    sensitive: str | int | Sequence[str | int],
    output: str | os.PathLike[str] | None = None,
    strategy: str = "guided",
    budget: int = 10_000,
    threshold: float | None = None,
    seed: int = 0,
    favourable: object = None,
    cutoff: float | None = None,
    names: str | Sequence[str] | None = None,
    features: str | Sequence[str | int] | None = None,
    categorical: str | Sequence[str | int] | None = None,
    weight: str | int | None = None,
    trust: bool = False,
    progress: Callable[[Round], object] | None = None,
) -> RepairResult:
    """Retrain a clone of `model` on `data` and on its own counterexamples.

    The new estimator is the result's `model`, and is saved to `output` if that is given.
    `progress` is called with each round as it ends. The other keywords are those of `search`.
    """
    started = time.monotonic()
    columns = checked_search(sensitive, budget, threshold, seed)
    threshold = None if threshold is None else float(threshold)
    search = strategy_named(strategy)
    inputs = input_files(model, data, names)
    if output is not None:
        check_output(output, inputs)
    refuse_program(model, "refitted")

    subject = open_subject(
        model,
        data,
        label=label,
        favourable=favourable,
        cutoff=cutoff,
        names=names,
        features=features,
        categorical=categorical,
        weight=weight,
        trust=trust,
        mentioned=columns,
    )
    require_refittable(subject.model)
    if output is not None:
        pickled(subject.model.estimator)
    bench = _bench(subject, columns, threshold, int(seed))
    split, warnings = bench.split, list(subject.matched.warnings)

    start = bench.fit_training(bench.points)
    try:
        points = blinded(bench)
        blind = bench.fit_training(points)
        dropped = measured_blind(bench, blind, points)
        baseline = bench.mean(bench.correct(blind, points, split.validation), split.validation)
    except FaircError as error:
        dropped, baseline = None, 0.0
        warnings.append(f"There is no baseline with the sensitive columns held constant: {error}")
    retrained = retrain(bench, start, baseline, search, int(budget), progress)

    given, before = measured(bench, subject.model, warnings), measured(bench, start, warnings)
    after = measured(bench, retrained.model, warnings) if retrained.kept else before
    result = RepairResult(
        model=retrained.model.estimator,
        helped=is_lower(after, given),
        sensitive=tuple(bench.sensitive),
        threshold=threshold,
        favourable=subject.model.favourable,
        favourable_assumed=subject.model.favourable_assumed,
        given=given,
        before=before,
        after=after,
        dropped=dropped,
        rounds=retrained.rounds,
        kept=retrained.kept,
        rows={
            "training": len(split.training),
            "validation": len(split.validation),
            "held_out": len(split.held_out),
        },
        seconds=time.monotonic() - started,
        warnings=tuple(dict.fromkeys(warnings)),
        _inputs=inputs,
    )
    if output is not None:
        result.save(output)
    return result


def _bench(
    subject: Subject, sensitive: list[str | int], threshold: float | None, seed: int
) -> Bench:
    labels, weights = true_labels(subject), subject.matched.weights
    split = split_rows(subject, labels, np.random.default_rng([seed, 0]))
    problem = model_problem(subject, sensitive, threshold)
    assert problem.rows is not None
    weights = np.ones(len(labels)) if weights is None else rescale(weights)
    bench = Bench(subject, problem, problem.rows, labels, weights, split, seed)
    if subject.matched.label in bench.sensitive:
        raise FaircError(f"--sensitive: {subject.matched.label!r} is the label; name another")
    return bench
