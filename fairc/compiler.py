"""A model and its rows into a program. Importing this module loads no library."""

from __future__ import annotations

import os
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
    from fairc.inputs.columns import match_inputs
    from fairc.inputs.tables import read_table
    from fairc.ir.header import Header
    from fairc.ir.nodes import Code
    from fairc.population.fairtear import fit_fairtear
    from fairc.population.groups import find_groups
    from fairc.population.mixture import fit_mixture
    from fairc.population.rows import Rows
    from fairc.program import Program

    classifier = _open_model(model, favourable, trust)
    table = read_table(data)
    names = match_inputs(table, classifier.feature_names, classifier.feature_count, label)
    rows = Rows(table, categories=[names[index] for index in classifier.known_categories()])
    inputs = [rows[rows.variables[name]] for name in names]
    grouping = find_groups(
        rows,
        sensitive,
        qualified=qualified,
        reference=reference,
        min_group=min_group,
        one_sided=one_sided,
    )
    favoured = classifier.favours(table.frame[names])
    if dialect == "fairsquare":
        grouping = take_sides(grouping, favoured)

    attributes = rows.select({attribute.variable for attribute in inputs} | grouping.variables)
    fit = fit_mixture if population == "mixture" else fit_fairtear
    fitted = fit(rows, attributes, grouping)
    columns = {column.name: column for column in fitted.columns}
    translation = classifier.translate(
        [columns[name] for name in names],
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
        warnings=(*grouping.warnings(), *fitted.warnings),
    )
    program = Program(Code(fitted.block, translation.block), header, source=classifier.source)
    lowered = _lower(program, grouping) if dialect == "fairsquare" else None
    checked = _check_on_rows(classifier, translation, table.frame[names], inputs, seed)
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


def _open_model(model: object, favourable: object, trust: bool) -> Model:
    from fairc.inputs.model_files import read_model
    from fairc.models.model import Model

    if isinstance(model, str | os.PathLike):
        return Model(read_model(model, trust=trust), favourable, source=os.fspath(model))
    return Model(model, favourable)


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
