"""The spelling of names, texts, numbers and comments, in both directions."""

from __future__ import annotations

import re
import sys
from functools import lru_cache

KEYWORDS = frozenset(
    {"and", "or", "not", "in", "is", "if", "elif", "else", "def", "return", "pass"}
    | {"missing", "True", "False"}
)

_IDENTIFIER = re.compile(r"[^\W\d]\w*")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)")
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "'": "'", "`": "`"}
_COMMENT_ESCAPE = re.compile(r"\\u\{(10[0-9a-f]{4}|[0-9a-f]{1,5})\}")


def write_number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


@lru_cache(maxsize=1 << 14)
def write_name(name: str) -> str:
    if _IDENTIFIER.fullmatch(name) and name.isidentifier() and name not in KEYWORDS:
        return name
    return _quote(name, "`")


@lru_cache(maxsize=1 << 14)
def write_text(text: str) -> str:
    return _quote(text, '"')


def _quote(text: str, quote: str) -> str:
    text = text.replace("\\", "\\\\").replace(quote, "\\" + quote)
    if not text.isprintable():
        text = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return quote + text + quote


def read_quoted(literal: str) -> str:
    """The value of a text or of a name in backticks. An unknown escape is a `ValueError`."""
    body = literal[1:-1]
    return _ESCAPE.sub(_unescape, body) if "\\" in body else body


def read_name(literal: str) -> str:
    return read_quoted(literal) if literal[0] == "`" else str(literal)


def _unescape(match: re.Match[str]) -> str:
    escape = match[1]
    if escape in _ESCAPED:
        return _ESCAPED[escape]
    if len(escape) > 1 and int(escape[1:], 16) <= sys.maxunicode:
        return chr(int(escape[1:], 16))
    raise ValueError(f"{match[0]} is not an escape. Write \\\\ for a backslash.")


def write_comment(text: str) -> str:
    """One line, whatever the text holds. Ordinary backslashes stay as they are."""
    text = text.replace("\\u{", "\\u{5c}u{")
    if not text.isprintable():
        text = "".join(c if c.isprintable() else f"\\u{{{ord(c):x}}}" for c in text)
    return f"# {text}" if text else "#"


def read_comment(comment: str) -> str:
    return _COMMENT_ESCAPE.sub(lambda match: chr(int(match[1], 16)), comment[1:].removeprefix(" "))
