"""The page's choices from its menus, as keywords of the API."""

from __future__ import annotations

import math
from typing import Any

from fairc.errors import FaircError
from fairc.ir.literals import write_name, write_number, write_text


def keywords_of(request: dict[str, Any]) -> dict[str, Any]:
    options = dict(request["options"])
    columns = {column["name"]: column for column in request["table"]["columns"]}
    if "sensitive" in options:
        given = options["sensitive"]
        entries = given if isinstance(given, list) else [given]
        if request["kind"] in ("search", "repair"):
            entries = [each["column"] if isinstance(each, dict) else each for each in entries]
        options["sensitive"] = list(dict.fromkeys(_condition(each, columns) for each in entries))
    for name in {"qualified", "prediction"} & set(options):
        options[name] = _condition(options[name], columns)
    return options


def _condition(choice: str | dict[str, Any], columns: dict[str, Any]) -> str:
    if isinstance(choice, str):
        return choice
    if (column := columns.get(choice["column"])) is None:
        raise FaircError(f"The table has no column {choice['column']!r}. Choose another.")
    value = _literal(str(choice["value"]), column)
    return f"{write_name(column['variable'])} {choice['operator']} {value}"


def _literal(value: str, column: dict[str, Any]) -> str:
    if column["type"] == "text":
        return write_text(value)
    try:
        number = float({"True": "1", "False": "0"}.get(value, value))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise FaircError(
            f"{column['name']!r} holds numbers, so compare it with one, not {value!r}."
        )
    return write_number(number)
