"""Record additions to the public surface. It drops nothing, and rewrites no stored file."""

import json
import sys
import tempfile
from pathlib import Path

from tests.promises import commands, programs, surface

_HEADING = f"""\
# What fairc has released. See docs/compatibility.md.
# To record additions: {surface.RECORD}
"""


def record(lines):
    """Write the snapshot, unless that would break it. Returns the breaks."""
    if not (broken := surface.breaks(surface.recorded(), lines)):
        text = _HEADING + "".join(f"{line}\n" for line in sorted(lines))
        surface.SNAPSHOT.write_text(text, encoding="utf-8")
    return broken


def main():
    with tempfile.TemporaryDirectory() as folder:
        outcomes = commands.run_all(Path(folder))
    before = surface.recorded()
    if broken := record(surface.current(outcomes)):
        sys.exit("\n".join(["Nothing was recorded, since these break a release:", *broken]))
    programs.store_new_programs()
    for name, (_, result) in outcomes.items():
        path = programs.STORED / "results" / f"{name}.json"
        if result is not None and not path.exists():
            path.parent.mkdir(exist_ok=True)
            path.write_text(json.dumps(result) + "\n", encoding="utf-8")
    print(f"Recorded {len(surface.recorded() - before):,} additions.")


if __name__ == "__main__":
    main()
