import json

import pytest

from tests.promises import commands, record, surface
from tests.promises.programs import STORED


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    return commands.run_all(tmp_path_factory.mktemp("commands"))


# One test, so that parallel workers don't each run every command.
def test_the_public_surface_is_the_recorded_one(outcomes):
    old, new = surface.recorded(), surface.current(outcomes)
    broken = surface.breaks(old, new)
    assert not broken, "\n".join(["This breaks a release. See docs/compatibility.md.", *broken])
    assert new == old, f"If these additions are meant to last, run: {surface.RECORD}"

    paths = list((STORED / "results").glob("*.json"))
    assert {path.stem for path in paths} == {name for name, run in outcomes.items() if run[1]}
    for path in paths:
        stored, result = json.loads(path.read_text(encoding="utf-8")), outcomes[path.stem][1]
        assert set(surface.json_lines(path.stem.split("-")[0], stored)) <= new, path.name
        for key in ("format", "verdict"):
            assert result.get(key) == stored.get(key), path.name


def test_every_command_with_json_is_run():
    flags = [line.split()[1] for line in surface.recorded() if " --json:" in line]
    assert set(flags) == {f"fairc-{name.split('-')[0]}" for name in commands.RUNS}


RELEASED = {"python verify: callable", "python verify(seed): keyword, default 0"}


@pytest.mark.parametrize(
    ("lines", "accepted"),
    [
        (RELEASED | {"python verify(depth): keyword, default 1"}, True),
        (RELEASED | {"python fresh: callable", "python fresh(x): keyword, required"}, True),
        (RELEASED | {"python verify(depth): keyword, required"}, False),
        ({"python verify: callable", "python verify(seed): keyword, default 1"}, False),
        ({"python verify: callable"}, False),
    ],
)
def test_recording_takes_additions_and_refuses_breaks(lines, accepted, tmp_path, monkeypatch):
    monkeypatch.setattr(surface, "SNAPSHOT", tmp_path / "surface.txt")
    surface.SNAPSHOT.write_text("\n".join(RELEASED))
    assert bool(record.record(lines)) != accepted
    assert surface.recorded() == (lines if accepted else RELEASED)
