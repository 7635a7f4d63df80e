"""Databús as a user installs it: into a clean environment, with no checkout at hand."""

import json
import re
import subprocess
import sys
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from tests.checkout import ROOT, UV, copy_checkout
from tests.harness import wait_until

pytestmark = pytest.mark.slow

PAGES = ("/", "/login/", "/admin/login/", "/api/docs/")
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
INSTALLED_ONLY = {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}


def run(*words, cwd):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(scratch):
    run(UV, "build", "--quiet", "--out-dir", scratch, cwd=ROOT)  # by way of the source distribution
    return next(scratch.glob("*.whl"))


def git_url(scratch):
    """A repository of the files as they are now, committed or not."""
    repository = copy_checkout(scratch / "repository")
    author = ("-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false")
    for words in (("init", "--quiet"), ("add", "."), (*author, "commit", "--quiet", "--message=Everything")):
        run("git", *words, cwd=repository)
    return f"git+{repository.as_uri()}"


def locked(scratch, *options):
    """A file of the locked versions, to constrain an installation so that its result never drifts."""
    path = scratch / "locked.txt"
    path.write_text(run(UV, "export", "--frozen", "--no-hashes", "--no-emit-project", *options, cwd=ROOT))
    return path


def test_a_tool_installed_from_a_git_url_serves_the_demo(tmp_path, new_stack, monkeypatch):
    monkeypatch.setenv("UV_TOOL_DIR", str(tmp_path / "tools"))
    monkeypatch.setenv("UV_TOOL_BIN_DIR", str(tmp_path / "bin"))
    options = ("--quiet", "--python", sys.executable, "--constraint", locked(tmp_path))
    run(UV, "tool", "install", *options, git_url(tmp_path), cwd=tmp_path)
    databus = tmp_path / "bin/databus"
    assert run(databus, "--version", cwd=tmp_path) == PROJECT["version"] + "\n"
    assert re.search(r"^  add_vehicle +Add", run(databus, "--help", cwd=tmp_path), re.MULTILINE)
    check_demo(tmp_path / "tools/databus", new_stack)


def test_the_wheel_serves_the_demo_on_the_oldest_versions_that_it_allows(tmp_path, new_stack):
    bounds = {}
    for requirement in map(Requirement, PROJECT["dependencies"]):
        lowest = [Version(each.version) for each in requirement.specifier if each.operator == ">="]
        assert lowest, f"{requirement} has no lower bound"
        bounds[requirement.name] = lowest[0]
    environment, python = tmp_path / "environment", PROJECT["requires-python"].removeprefix(">=")
    run(UV, "venv", "--quiet", "--python", python, environment, cwd=tmp_path)
    unlocked = [*bounds, "psycopg-binary"]  # which must be the same version as psycopg
    indirect = locked(tmp_path, *(f"--no-emit-package={name}" for name in unlocked))
    options = ("--quiet", "--python", environment, "--resolution=lowest-direct", "--constraint", indirect)
    run(UV, "pip", "install", *options, "--requirement", ROOT / "pyproject.toml", wheel(tmp_path), cwd=tmp_path)
    listed = json.loads(run(UV, "pip", "list", "--python", environment, "--format=json", cwd=tmp_path))
    assert {each["name"]: Version(each["version"]) for each in listed if each["name"] in bounds} == bounds

    # The demo does not load every module.
    paths = (path.relative_to(ROOT / "backend").with_suffix("") for path in ROOT.glob("backend/*/**/[!_]*.py"))
    imports = "".join(f"__import__('{'.'.join(path.parts)}')\n" for path in paths)
    new_stack(env=INSTALLED_ONLY, program=[environment / "bin/databus"]).command("shell", "--command", imports)
    check_demo(environment, new_stack)


def check_demo(environment, new_stack):
    [packages] = environment.glob("lib/python*/site-packages")
    ours = (path.relative_to(ROOT / "backend") for path in ROOT.glob("backend/*/**/*") if path.is_file())
    assert [name for name in ours if name.suffix != ".pyc" and not (packages / name).exists()] == []

    stack = new_stack(env=INSTALLED_ONLY, program=[environment / "bin/databus"])
    with stack.running("demo"):
        wait_until(lambda: stack.feed("vehicle_positions").entity and stack.feed("trip_updates").entity)
        assert stack.feed("alerts").header.timestamp
        assert stack.get("/feed/schedule/feed.zip").content.startswith(b"PK")
        for path in PAGES:
            page = stack.get(path)
            links = re.findall(r'"(/static/[^"]+\.\w+)"', page.text)
            assert (page.status_code, {stack.get(link).status_code for link in links}) == (200, {200}), path
        assert "Para viajar no hace falta" in stack.get("/login/", headers={"Accept-Language": "es"}).text
