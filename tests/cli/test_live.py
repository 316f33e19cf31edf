import io
import sys

import pytest

import fairc
from fairc.cli import streams
from fairc.cli.live import working


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def capable_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "100")
    for name in ("TTY_COMPATIBLE", "TTY_INTERACTIVE", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


def test_a_terminal_shows_the_latest_bounds_and_users_text_as_it_is(folder, monkeypatch):
    result = fairc.verify("half.fr")
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with working("Verifying [bold]a[/red] :smile: \x1b]0;title\x07") as progress:
        streams.tell("a [/notice]")
        progress(result)
    shown = terminal.getvalue()
    assert r"Verifying [bold]a[/red] :smile: \x1b]0;title\x07" in shown
    assert "a [/notice]" in shown
    assert "^ fair from 0.9" in shown


def test_nothing_is_shown_away_from_a_terminal(capsys):
    with working("Verifying") as progress:
        assert progress is None
    assert capsys.readouterr() == ("", "")
