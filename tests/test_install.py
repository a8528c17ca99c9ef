"""The package as a user gets it: in a clean environment, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv"]


def run(*command, cwd):
    env = {
        k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "VIRTUAL_ENV")
    }
    env["PATH"] = f"{Path(command[0]).parent}{os.pathsep}{env['PATH']}"
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """A git repository with the package as it stands in the working tree."""
    folder = tmp_path / "source"
    shutil.copytree(
        ROOT / "uoslib", folder / "uoslib", ignore=shutil.ignore_patterns("__py*")
    )
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = [
        shutil.which("git"),
        "-c",
        "user.name=test",
        "-c",
        "user.email=test@example.org",
    ]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run(*git, *arguments, cwd=folder)
    return folder


def test_a_git_url_installs_a_typed_package_and_the_extra_runs_a_chapter(
    source, tmp_path, monkeypatch
):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")  # Compiling has its own tests.
    run(*UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    python = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"
    lock = tmp_path / "lock.txt"  # The same versions, but not this checkout.
    lock.write_text((ROOT / "requirements.txt").read_text().replace("-e .\n", ""))
    install = *UV, "pip", "install", "--python", python, "-c", lock

    run(*install, f"uoslib @ git+{source.as_uri()}", cwd=tmp_path)
    program = "from uoslib import *; import uoslib; print(uoslib.__file__)"
    package = Path(run(python, "-c", program, cwd=tmp_path).strip()).parent
    assert package.is_relative_to(tmp_path / "env")
    assert (package / "py.typed").exists()
    assert not (package.parent / "matplotlib").exists()

    run(*install, f"uoslib[notebooks] @ git+{source.as_uri()}", cwd=tmp_path)
    shutil.copy(ROOT / "book/paper/formulation.ipynb", tmp_path)
    run(python, "-m", "jupyter", "execute", "formulation.ipynb", cwd=tmp_path)


def test_the_lock_installs_the_library_and_binder_keeps_its_own_jupyterlab():
    assert "-e ." in (ROOT / "requirements.txt").read_text().splitlines()
    lines = (ROOT / ".binder/requirements.txt").read_text().splitlines()
    assert [line for line in lines if not line.startswith("#")] == [".[notebooks]"]
