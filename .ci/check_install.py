"""Install fairc as a user would, outside the checkout, and run its main jobs there.

    python .ci/check_install.py wheel sdist git

Each gets a new environment with no extras, whose dependencies are downloaded. `git` installs the
last commit. Run this with the Python of `.venv`, which has hatchling and mypy.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
import urllib.request
import venv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
PATIENCE = 600

_TRAIN = """
import pickle, fairc
from fairc.example import biased_applicants, train
rows = biased_applicants().head(600)
rows.to_csv("rows.csv", index=False)
with open("model.pkl", "wb") as file:
    pickle.dump(train(rows, reads_sex=True), file)
print(fairc.__file__)
"""
_TABLE = ("--data", "rows.csv", "--label", "decision", "--favourable", "hire")
_MODEL = ("model.pkl", *_TABLE, "--sensitive", "sex")


@dataclass(frozen=True)
class Installation:
    """An environment, and beside it an empty folder to work in."""

    folder: Path

    @property
    def work(self) -> Path:
        return self.folder / "work"

    def program(self, name: str) -> str:
        scripts = sysconfig.get_path("scripts", "venv", {"base": str(self.folder / "env")})
        return os.path.join(scripts, name)

    def run(self, name: str, *arguments: str, status: int = 0) -> str:
        return run(self.program(name), *arguments, cwd=self.work, status=status)

    def answer(self, *arguments: str, status: int = 0) -> Any:
        return json.loads(self.run("fairc", *arguments, "--json", status=status))


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def run(*command: str | Path, cwd: Path = ROOT, status: int = 0) -> str:
    """What the command printed: its errors, if it was meant to refuse."""
    done = subprocess.run(
        command, cwd=cwd, env=_environment(), capture_output=True, text=True, timeout=PATIENCE
    )
    assert done.returncode == status, f"{command}: {done.returncode}\n{done.stdout}{done.stderr}"
    return done.stderr if status == 2 else done.stdout


def build(target: str, folder: Path) -> Path:
    run(sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder)
    return next(folder.glob("*.whl" if target == "wheel" else "*.tar.gz"))


def _new_environment(folder: Path) -> Installation:
    installation = Installation(folder)
    venv.create(folder / "env", symlinks=os.name != "nt")
    installation.work.mkdir()
    return installation


def _pip_install(installation: Installation, *arguments: str) -> None:
    run(sys.executable, "-m", "pip", "--python", installation.program("python"), *arguments)


def install(requirement: str, folder: Path, *, use_uv: bool) -> Installation:
    installation = _new_environment(folder)
    if use_uv:
        run("uv", "pip", "install", "--python", installation.program("python"), requirement)
    else:
        _pip_install(installation, "install", requirement)
    return installation


def install_offline(wheel: Path, folder: Path) -> Installation:
    """Borrows this Python's packages. Their .pth files, such as the checkout's, aren't read."""
    installation = _new_environment(folder)
    _pip_install(installation, "install", "--no-deps", "--no-index", "--no-compile", str(wheel))
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder / "env")}))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib") + "\n", encoding="utf-8")
    return installation


def check_main_job(installation: Installation) -> None:
    """Leaves the rows, the model and the program that the other checks use."""
    home = Path(installation.run("python", "-c", _TRAIN).strip()).resolve()
    assert home.is_relative_to((installation.folder / "env").resolve()), home
    installation.run("fairc", "compile", *_MODEL, "-o", "model.fr")
    result = installation.answer("verify", "model.fr", "--require-proof", status=1)
    assert result["verdict"] == "unfair", result


def check_search(installation: Installation) -> None:
    flags = ("--sensitive", "sex", "--budget", "300", "-o", "pairs.csv")
    installation.run("fairc", "search", "model.fr", *flags, status=1)
    assert "female" in (installation.work / "pairs.csv").read_text(encoding="utf-8")


def check_subgroups(installation: Installation) -> None:
    result = installation.answer("subgroups", "model.pkl", *_TABLE, "--max-length", "2")
    assert result["patterns"], result


def check_report(installation: Installation) -> None:
    installation.run("fairc", "audit", *_MODEL, "--jobs", "1", "-o", "report.html")
    report = (installation.work / "report.html").read_text(encoding="utf-8")
    assert "unfair" in report.lower()
    assert "<svg" in report


def check_page(installation: Installation) -> None:
    with subprocess.Popen(
        [installation.program("fairc"), "serve", "--port", "0"],
        cwd=installation.work,
        env=_environment(),
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            assert server.stdout is not None
            found = re.search(r"(http://127\.0\.0\.1:\d+)(/\?token=\w+)", server.stdout.readline())
            assert found, "the server printed no address"
            _use_page(found[1], found[2])
        finally:
            server.terminate()


def _use_page(origin: str, entrance: str) -> None:
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )

    def fetch(path: str, method: str = "GET", body: bytes | None = None) -> str:
        request = urllib.request.Request(origin + path, body, method=method)
        with browser.open(request, timeout=PATIENCE) as response:
            return str(response.read().decode())

    wanted, fetched = set(re.findall(r'"/static/([\w.-]+)"', fetch(entrance))), set()
    assert "main.js" in wanted
    while wanted:
        fetched.add(name := wanted.pop())
        wanted |= set(re.findall(r'"\./([\w-]+\.js)"', fetch(f"/static/{name}"))) - fetched
    assert "verdict.js" in fetched

    fetch("/api/example", "POST", b"")
    options = {"sensitive": ["sex"], "label": "decision", "favourable": "hire"}
    order = json.dumps({"kind": "verify", "options": options}).encode()
    job = json.loads(fetch("/api/jobs", "POST", order))
    deadline = time.monotonic() + PATIENCE
    while job["state"] in ("queued", "running") and time.monotonic() < deadline:
        time.sleep(0.2)
        job = json.loads(fetch(f"/api/jobs/{job['id']}"))
    assert job["state"] == "done", job
    assert job["result"]["data"]["verdict"] == "unfair", job


def check_types(installation: Installation) -> None:
    (installation.work / "use.py").write_text(
        "import fairc\n"
        'reveal_type(fairc.verify(fairc.load("model.fr")))\n'
        'fairc.verify("model.fr", epsilon="small")\n'
    )
    python = ("--python-executable", installation.program("python"))
    said = run(sys.executable, "-m", "mypy", *python, "use.py", cwd=installation.work, status=1)
    assert re.search(r'use\.py:2: .*fairc\.[\w.]*VerifyResult"', said), said
    assert re.search(r'use\.py:3: error: Argument "epsilon"', said), said
    assert "Found 1 error" in said, said


def check_missing_extra(installation: Installation) -> None:
    (installation.work / "model.onnx").write_bytes(b"\x08\x08\x12\x04test\x3a\x00")
    said = installation.run("fairc", "verify", "model.onnx", *_MODEL[1:], status=2)
    assert "pip install onnx onnxruntime" in said, said


CHECKS: tuple[Callable[[Installation], None], ...] = (
    check_main_job,
    check_search,
    check_subgroups,
    check_report,
    check_page,
    check_types,
    check_missing_extra,
)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sources", nargs="+", choices=["wheel", "sdist", "git"])
    parser.add_argument("--pip", action="store_true", help="use pip even if uv is installed")
    arguments = parser.parse_args()
    use_uv = not arguments.pip and shutil.which("uv") is not None
    for source in arguments.sources:
        with tempfile.TemporaryDirectory(prefix="check-install-") as name:
            folder = Path(name)
            requirement = f"git+{ROOT.as_uri()}" if source == "git" else str(build(source, folder))
            installation = install(requirement, folder, use_uv=use_uv)
            for check in CHECKS:
                check(installation)
                print(f"{source}: {check.__name__} passed", flush=True)


if __name__ == "__main__":
    main()
