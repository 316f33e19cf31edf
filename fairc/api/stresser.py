"""`stress`, and the checks on its options."""

from __future__ import annotations

import itertools
import os
import time
from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from fairc.api.programs import refuse_program
from fairc.arguments import check_seed, check_whole, checked_jobs
from fairc.errors import FaircError
from fairc.models.model import Model
from fairc.models.refitting import require_refittable
from fairc.output import check_output, input_files
from fairc.population.weights import effective_rows
from fairc.report.stress_files import check_stress_output
from fairc.stress.cells import Cells, find_cells
from fairc.stress.measures import is_fair, of_fixed, over_runs
from fairc.stress.mitigations import MITIGATIONS, Mitigation, chosen_methods
from fairc.stress.result import Scenario, StressResult
from fairc.stress.shifts import grid_shares
from fairc.stress.trials import Experiment, Generator, run_trial
from fairc.subject import Subject, open_subject

_SEEDS = 10
_LEAST_SIZE, _MOST_SIZE = 20, 10_000_000
_MOST_FITS = 1_000_000


def stress(
    model: object,
    data: object,
    *,
    label: str | int,
    sensitive: str | int,
    output: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None,
    fixed: bool = False,
    grid: int | str | Sequence[float] = 9,
    seeds: int | None = None,
    method: str | Mitigation | Sequence[str | Mitigation] | None = None,
    size: int | None = None,
    positive: object = None,
    generator: Generator | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    checkpoint: str | os.PathLike[str] | Literal[False] | None = None,
    seed: int = 0,
    favourable: object = None,
    cutoff: float | None = None,
    names: str | Sequence[str] | None = None,
    features: str | Sequence[str | int] | None = None,
    categorical: str | Sequence[str | int] | None = None,
    weight: str | int | None = None,
    trust: bool = False,
    progress: Callable[[int, int], object] | None = None,
) -> StressResult:
    """Measure fairness on a grid of shares of the sensitive group and of the positive class.

    Each scenario retrains a clone of `model` with each `method` (default: baseline and
    reweighing) over `seeds` runs (default: 10). If `fixed`, it judges the model as it is.
    `progress` is called with the number of fits that are done, and their total. `output` is a
    file, or several, for the table (.csv) or the heatmaps (.png or .svg).
    """
    started = time.monotonic()
    places = list(itertools.product(grid_shares(grid), repeat=2))
    methods, runs = chosen_methods(method), _SEEDS if seeds is None else seeds
    check_whole("--seeds", runs, 1, 10_000)
    check_seed(seed)
    if size is not None:
        check_whole("--size", size, _LEAST_SIZE, _MOST_SIZE)
    checked_jobs(jobs)
    if generator is not None and not callable(generator):
        raise FaircError(f"generator must be a function of rows, count and rng, not {generator!r}.")
    if not fixed and (fits := len(places) * runs * len(methods)) > _MOST_FITS:
        raise FaircError(
            f"That makes {fits:,} fits, and the limit is {_MOST_FITS:,}. Lower --grid or --seeds."
        )
    inputs = input_files(model, data, names)
    outputs = [output] if isinstance(output, str | os.PathLike) else list(output or ())
    for path in outputs:
        check_output(path, inputs)
        check_stress_output(path)
    refuse_program(model, "stressed")
    condition = _only(sensitive)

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
        mentioned=condition,
    )
    cells = find_cells(subject, condition, positive, split=not fixed)
    warnings = [*subject.matched.warnings, *cells.warnings]
    if fixed:
        scenarios, runs, size = _fixed(subject, cells, places), 0, 0
        options: dict[str, object] = {"seeds": seeds, "method": method, "generator": generator}
        options |= {"scheduler": scheduler, "checkpoint": checkpoint or None}
        if unused := [name for name, value in options.items() if value is not None]:
            warnings.append(f"A fixed model isn't retrained, so it ignores: {', '.join(unused)}.")
    else:
        from fairc.stress.execution import run_tasks

        _require_trainable(subject.model, methods)
        size = max(sum(map(len, cells.members)), _LEAST_SIZE) if size is None else int(size)
        frame = subject.frame.reset_index(drop=True)
        experiment = Experiment(subject.model, frame, cells, methods, generator, size, int(seed))
        rates = run_tasks(
            run_trial,
            experiment,
            [(*place, run, name) for place in places for name in methods for run in range(runs)],
            jobs=jobs,
            scheduler=scheduler,
            checkpoint=checkpoint,
            fingerprint=None if checkpoint is False else experiment.fingerprint(),
            progress=progress,
        )
        scenarios = _retrained(cells, places, list(methods), np.reshape(rates, (-1, runs, 4)))
    if undefined := sum(scenario.fair is None for scenario in scenarios):
        warnings.append(
            f"Nobody is favoured in {undefined:,} of {len(scenarios):,} scenarios, so their "
            "disparate impact is undefined and they don't count as fair."
        )
    result = StressResult(
        scenarios=tuple(scenarios),
        sensitive=cells.sensitive,
        favourable=subject.model.favourable,
        favourable_assumed=subject.model.favourable_assumed,
        positive=str(cells.classes[cells.positive]),
        sensitive_share=float(cells.table[1].sum()),
        positive_share=float(cells.table[:, cells.positive].sum()),
        odds_ratio=cells.odds_ratio,
        seeds=int(runs),
        size=size,
        seconds=time.monotonic() - started,
        warnings=tuple(dict.fromkeys(warnings)),
        _inputs=inputs,
    )
    for path in outputs:
        result.save(path)
    return result


def _only(sensitive: str | int | Sequence[str | int]) -> str | int:
    if not isinstance(sensitive, list | tuple):
        return sensitive  # type: ignore[return-value]  # Reading the condition refuses the rest.
    if len(sensitive) != 1:
        raise FaircError("--sensitive: a stress test takes one condition; join several with `and`")
    return sensitive[0]


def _require_trainable(model: Model, methods: dict[str, Mitigation]) -> None:
    try:
        require_refittable(model)
    except FaircError as error:
        raise FaircError(f"{error}. Or use --fixed, which tests the model as it is") from error
    if MITIGATIONS["thresholds"] in methods.values() and model.response is None:
        raise FaircError(
            f"--method: thresholds needs a score, and {model.description} has neither "
            "predict_proba nor decision_function; choose another method"
        )


def _fixed(subject: Subject, cells: Cells, places: list[tuple[float, ...]]) -> list[Scenario]:
    # A row that is in no cell may hold a gap that the model would refuse.
    used = np.sort(np.concatenate(cells.members))
    favoured = np.zeros(len(cells.weights), dtype=bool)
    favoured[used] = subject.model.favours(subject.frame.iloc[used])
    rates = np.array([np.average(favoured[m], weights=cells.weights[m]) for m in cells.members])
    sizes = np.array([effective_rows(cells.weights[members]) for members in cells.members])
    scenarios = []
    for share, positive in places:
        figures = of_fixed(cells.scenario(share, positive), rates, sizes)
        scenarios.append(Scenario(share, positive, "fixed", *figures, 0, is_fair(figures, rates)))
    return scenarios


def _retrained(
    cells: Cells, places: list[tuple[float, ...]], methods: list[str], rates: np.ndarray
) -> list[Scenario]:
    scenarios = []
    for ((share, positive), name), own in zip(
        itertools.product(places, methods), rates, strict=True
    ):
        figures = over_runs(cells.scenario(share, positive), own)
        scenarios.append(Scenario(share, positive, name, *figures, len(own), is_fair(figures, own)))
    return scenarios
