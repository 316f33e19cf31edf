"""Compiles kernels with numba, and keeps them on disk for later runs."""

from __future__ import annotations

import hashlib
import logging
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.cpython.unsafe import numbers

from fairc.verify import clock
from fairc.verify.kernel_cache import KernelCache

_F = TypeVar("_F", bound=Callable[..., Any])

_njit: Any = numba.njit
leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered and fused, which the padding allows for. NaN and inf keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz"},
    # Kernels allocate nothing, and counting references would cost more than their loops do.
    "_nrt": False,
}


def _source_version() -> str:
    """A digest of the kernels' modules, and of those whose steps and constants they import."""
    texts = {path.stem: path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))}
    imports = b" ".join(
        b" ".join([name.encode(), *re.findall(rb"from fairc\.verify.*", text)])
        for name, text in texts.items()
        if b"fairc.verify.jit" in text
    )
    used = set(re.findall(r"\w+", imports.decode()))
    digest = hashlib.sha256(b"".join(text for name, text in texts.items() if name in used))
    return digest.hexdigest()[:16]


_SOURCE_VERSION = _source_version()


def inlined(function: _F) -> _F:
    """A step that is pasted into its callers, so that what it calls isn't optimised again."""
    return _njit(inline="always", **_OPTIONS)(function)


def step(function: _F) -> _F:
    """A function that only kernels call."""
    return _njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def kernel(function: _F) -> _F:
    """A function that Python calls. It runs without the interpreter's lock."""
    compiled = _njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    compiled._cache = KernelCache(function, _SOURCE_VERSION)
    return compiled


class _Announcer(event.Listener):
    """Says that kernels are compiling, and keeps that time out of the time limit."""

    depth = 0
    announced = False

    def on_start(self, started: Any) -> None:
        if self._is_ours(started):
            self.depth += 1
            if self.depth == 1:
                clock.pause()
            if not self.announced:
                self.announced = True
                logging.getLogger("fairc").warning(
                    "First run: compiling the kernels. Later runs start at once."
                )

    def on_end(self, ended: Any) -> None:
        if self._is_ours(ended):
            self.depth -= 1
            if not self.depth:
                clock.resume()

    @staticmethod
    def _is_ours(happening: Any) -> bool:
        return str(happening.data["dispatcher"].py_func.__module__).startswith("fairc.")


event.register("numba:compile", _Announcer())
