"""Finding a table's columns by name, and matching them to a model's inputs."""

from __future__ import annotations

from collections.abc import Sequence

from fairc.errors import FaircError
from fairc.inputs.spelling import listing, suggest
from fairc.inputs.tables import Table


def column_names(table: Table) -> list[str | int]:
    return [str(name) if isinstance(name, str) else int(name) for name in table.frame.columns]


def find_column(table: Table, name: str | int, flag: str) -> str | int:
    """The column that the option `flag` names."""
    names = column_names(table)
    for candidate in names:
        if str(candidate) == str(name):
            return candidate
    raise FaircError(f"{flag}: {table.source} has no column {name!r}; {suggest(name, names)}")


def match_inputs(
    table: Table, names: Sequence[str] | None, count: int | None, label: str | int | None
) -> list[str | int]:
    """The columns that feed a model, in its order: by name, or by position less the label."""
    available = column_names(table)
    if label is not None:
        label = find_column(table, label, "--label")
    if names is not None:
        return _match_names(table, [str(name) for name in names], available)
    inputs = [name for name in available if name != label]
    if count is not None and len(inputs) != count:
        advice = (
            "name the label column with --label"
            if label is None and len(inputs) == count + 1
            else "give it the columns that it was trained on, in their order"
        )
        raise FaircError(
            f"{table.source}: the model takes {count} unnamed inputs, but the table has"
            f" {len(inputs)} columns{'' if label is None else ' besides the label'}; {advice}"
        )
    return inputs


def _match_names(table: Table, names: list[str], available: list[str | int]) -> list[str | int]:
    present, wanted = set(available), set(names)
    absent = [name for name in names if name not in present]
    if not absent:
        return list(names)
    spare = [name for name in available if name not in wanted]
    hint = suggest(absent[0], spare)
    if not hint.endswith("?"):
        hint = "give the table that the model was trained on"
    raise FaircError(f"{table.source}: no column for the model's input {listing(absent)}; {hint}")
