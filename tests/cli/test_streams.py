import io
import os
import sys

import pytest

from fairc.cli import streams
from fairc.errors import FaircError


def ascii_stream(monkeypatch, name):
    stream = io.TextIOWrapper(io.BytesIO(), encoding="ascii", newline="\n")
    monkeypatch.setattr(sys, name, stream)
    return stream.buffer


def test_text_survives_an_encoding_that_lacks_its_characters(monkeypatch):
    out, err = ascii_stream(monkeypatch, "stdout"), ascii_stream(monkeypatch, "stderr")
    streams.write("Zoë")
    streams.warn(["below 1 − ε"])
    assert out.getvalue() == rb"Zo\xeb"
    assert err.getvalue() == b"fairc: warning: below 1 - epsilon\n"


def test_a_redirected_program_is_utf8_in_any_locale(monkeypatch):
    out = ascii_stream(monkeypatch, "stdout")
    streams.write_document('name = "Zoë"\n')
    assert out.getvalue() == 'name = "Zoë"\n'.encode()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe otherwise")
@pytest.mark.parametrize(("line", "status"), [("verify half.fr", 1), ("--help", 0), ("nope", 2)])
def test_a_closed_pipe_leaves_the_status_alone(python, line, status):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert python("-m", "fairc", *line.split(), stdout=pipe, stderr=pipe).returncode == status


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_result_that_cannot_be_written_is_an_error(monkeypatch):
    with open("/dev/full", "w") as full, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", full)
        with pytest.raises(FaircError, match="can't write to standard output"):
            streams.write("fair\n")
