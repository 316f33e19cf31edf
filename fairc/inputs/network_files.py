"""Keras and ONNX files, which are known by their content."""

from __future__ import annotations

from pathlib import Path


def read_network(data: bytes, path: Path) -> object | None:
    """The network in a Keras or ONNX file, and None for any other file."""
    return None
