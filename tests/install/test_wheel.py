"""The wheel, installed outside the checkout with the locked packages and no download."""

import email
import runpy
import tarfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

import fairc

ROOT = Path(__file__).resolve().parents[2]
script = SimpleNamespace(**runpy.run_path(str(ROOT / ".ci" / "check_install.py")))


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return script.build("wheel", tmp_path_factory.mktemp("wheel"))


def sources(*folders):
    paths = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return {
        path.relative_to(ROOT).as_posix()
        for path in paths
        if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
    }


def test_the_installed_wheel_runs_the_main_job_the_report_and_the_page(wheel, tmp_path):
    installation = script.install_offline(wheel, tmp_path)
    script.check_main_job(installation)
    script.check_report(installation)
    script.check_page(installation)


def test_the_wheel_holds_the_source_the_grammar_and_every_template(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert names == sources("fairc") | {f"fairc/{n}" for n in sources("grammars", "templates")}
    assert {"fairc/py.typed", "fairc/grammars/fr.lark"} <= names


def test_the_wheel_states_its_version_and_licence(wheel):
    folder = f"fairc-{fairc.__version__}.dist-info"
    with zipfile.ZipFile(wheel) as archive:
        metadata = email.message_from_bytes(archive.read(f"{folder}/METADATA"))
        assert archive.read(f"{folder}/licenses/LICENSE").startswith(b"MIT License")
    assert metadata["License-Expression"] == "MIT"
    assert "Typing :: Typed" in metadata.get_all("Classifier")


def test_the_source_package_holds_what_a_build_needs_and_no_cache(tmp_path):
    with tarfile.open(script.build("sdist", tmp_path)) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    needed = {"pyproject.toml", "README.md", "LICENSE", *sources("fairc", "grammars", "templates")}
    assert needed <= names
    folders = {part for name in names for part in name.split("/")[:-1]}
    assert {part for part in folders if part.startswith((".", "__"))} == {".ci"}
    assert not any(name.startswith("examples/output/") for name in names)
