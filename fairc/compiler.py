"""A model and its rows into a program. Importing this module loads no library."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING

from fairc.errors import FaircError, InternalError

if TYPE_CHECKING:
    import pandas as pd

    from fairc.models.model import Model, Translation
    from fairc.population.groups import Grouping
    from fairc.population.rows import Attribute
    from fairc.program import Program

POPULATIONS = ("mixture", "fairtear")
DIALECTS = ("fairc", "fairsquare")
# The self-check's cost is rows × the model's inputs.
CHECKED_CELLS = 2_000_000
CHECKED_DRAWS = 5_000


def compile(
    model: object,
    data: object,
    *,
    sensitive: str | int | Sequence[str | int],
    label: str | int | None = None,
    favourable: object = None,
    cutoff: float | None = None,
    names: str | Sequence[str] | None = None,
    features: str | Sequence[str | int] | None = None,
    categorical: str | Sequence[str | int] | None = None,
    weight: str | int | None = None,
    qualified: str | None = None,
    reference: object = None,
    min_group: int = 10,
    one_sided: bool = False,
    population: str = "mixture",
    dialect: str = "fairc",
    trust: bool = False,
    seed: int = 0,
) -> Program:
    """Compile a fitted classifier, and a population fitted to its rows, into a program.

    `model` is an estimator or the path of a model file, and `data` a DataFrame or the path of a
    CSV file. `sensitive` is a column, a condition, or a list of them for intersections. The other
    keywords are the flags of `fairc compile`. `seed` picks the rows and draws on which the program
    is checked against the model, and has no effect on the program.
    """
    _check_options(population, dialect, min_group, seed)

    from fairc.dialect.sides import take_sides
    from fairc.ir.header import Header
    from fairc.ir.nodes import Code
    from fairc.population.fairtear import fit_fairtear
    from fairc.population.groups import find_groups
    from fairc.population.mixture import fit_mixture
    from fairc.program import Program
    from fairc.subject import open_subject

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
    )
    classifier, rows, inputs = subject.model, subject.rows, subject.inputs
    grouping = find_groups(
        rows,
        sensitive,
        qualified=qualified,
        reference=reference,
        min_group=min_group,
        one_sided=one_sided,
    )
    favoured = classifier.favours(subject.frame)
    if dialect == "fairsquare":
        grouping = take_sides(grouping, favoured)

    attributes = rows.select({attribute.variable for attribute in inputs} | grouping.variables)
    fit = fit_mixture if population == "mixture" else fit_fairtear
    fitted = fit(rows, attributes, grouping)
    columns = {column.name: column for column in fitted.columns}
    translation = classifier.translate(
        [columns[name] for name in subject.matched.inputs],
        missing={attribute.variable for attribute in inputs if attribute.missing.any()},
        reserved={*fitted.own_variables, *(column.variable for column in fitted.columns)},
    )
    header = Header(
        model=classifier.description,
        favourable=classifier.favourable,
        favourable_assumed=classifier.favourable_assumed,
        population=population,
        columns=fitted.columns,
        counts=grouping.count(favoured),
        warnings=(*subject.matched.warnings, *grouping.warnings(), *fitted.warnings),
    )
    program = Program(Code(fitted.block, translation.block), header, source=classifier.source)
    lowered = _lower(program, grouping) if dialect == "fairsquare" else None
    checked = _check_on_rows(classifier, translation, subject.frame, inputs, seed)
    if lowered is None:
        _check_on_draws(classifier, translation, program, inputs, seed)
        return program
    _check_lowered(classifier, translation, program, lowered, checked, seed)
    return lowered


def _lower(program: Program, grouping: Grouping) -> Program:
    from fairc.dialect.lowering import lower
    from fairc.dialect.sides import describe_sides

    code, columns = lower(program.code, program.header.columns)
    return replace(
        program,
        code=replace(code, population=(describe_sides(grouping), *code.population)),
        header=replace(program.header, dialect="fairsquare", columns=columns),
    )


def _check_options(population: str, dialect: str, min_group: int, seed: int) -> None:
    if population not in POPULATIONS:
        raise FaircError(
            f"--population: there is no method {population!r}; choose {' or '.join(POPULATIONS)}"
        )
    if dialect not in DIALECTS:
        raise FaircError(
            f"--dialect: there is no dialect {dialect!r}; choose {' or '.join(DIALECTS)}"
        )
    for flag, value in (("--min-group", min_group), ("--seed", seed)):
        if not isinstance(value, Integral) or value < 0:
            raise FaircError(f"{flag}: expected a whole number that is 0 or more, not {value!r}")


def _check_on_rows(
    model: Model,
    translation: Translation,
    frame: pd.DataFrame,
    inputs: Sequence[Attribute],
    seed: int,
) -> pd.DataFrame:
    """Returns the rows that were checked."""
    import numpy as np

    from fairc.models.check import check_translation

    size = min(len(frame), CHECKED_CELLS // len(inputs))
    chosen = np.sort(np.random.default_rng(seed).choice(len(frame), size, replace=False))
    columns = {attribute.variable: attribute.values(chosen) for attribute in inputs}
    check_translation(model, translation, frame.iloc[chosen], columns)
    return frame.iloc[chosen]


def _check_on_draws(
    model: Model, translation: Translation, program: Program, inputs: Sequence[Attribute], seed: int
) -> None:
    import numpy as np
    import pandas as pd

    from fairc.ir.interpreter import draw
    from fairc.models.check import check_translation

    size = min(CHECKED_DRAWS, CHECKED_CELLS // len(inputs))
    drawn = draw(program.code, size, np.random.default_rng(seed))
    columns = {attribute.variable: drawn[attribute.variable] for attribute in inputs}
    frame = pd.DataFrame({a.column.name: columns[a.variable] for a in inputs})
    check_translation(model, translation, frame, columns)


def _check_lowered(
    model: Model,
    translation: Translation,
    program: Program,
    lowered: Program,
    rows: pd.DataFrame,
    seed: int,
) -> None:
    """On the rows and on its own draws, it must decide exactly as the checked translation does."""
    import numpy as np

    from fairc.frames import FrameColumns, to_frame
    from fairc.ir.interpreter import run
    from fairc.models.check import check_translation

    size = min(CHECKED_DRAWS, CHECKED_CELLS // rows.shape[1])
    whole = run(lowered.code, size, np.random.default_rng(seed))
    drawn = to_frame(whole.variables, lowered.header.columns, size)[list(rows.columns)]
    check_translation(model, translation, drawn, FrameColumns(drawn, program.header.columns))
    for frame, decided in ((rows, lowered.predict(rows)), (drawn, whole.target)):
        if len(wrong := np.flatnonzero(decided != program.predict(frame))):
            raise InternalError(
                f"in FairSquare's dialect, {model.description} decides {len(wrong):,} of "
                f"{len(frame):,} rows differently, such as "
                f"{frame.iloc[wrong[:1]].to_dict('records')[0]}"
            )
