"""Life with no cache, and with no compiler."""

import os
import runpy
import subprocess
import sys

import numba
import pytest

SOURCE = """
from uoslib.solver.compiling import compiled

@compiled(entry=True)
def double(x):
    return 2 * x
"""


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Define a small kernel anew, as another process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "small.py").write_text(SOURCE)
    return lambda: runpy.run_path(str(tmp_path / "small.py"), run_name="os")["double"]


def test_with_no_writable_folder_it_compiles_each_time(fresh, tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise OSError("read-only")

    monkeypatch.setattr(os, "makedirs", refuse)

    assert fresh()(2) == 4
    assert not list(tmp_path.rglob("*.nbi"))


def test_only_a_call_that_compiles_says_so(fresh, monkeypatch, capsys):
    monkeypatch.delenv("TQDM_DISABLE")
    monkeypatch.setitem(sys.modules, "ipykernel", sys)  # as in a notebook

    fresh()(1)
    assert "compiling" in capsys.readouterr().out
    fresh()(1)  # from the cache
    monkeypatch.setenv("TQDM_DISABLE", "1")  # as for nbval and the build
    fresh()(1.5)
    assert capsys.readouterr() == ("", "")


INTERPRETED = """
import numpy as np
from uoslib import l1_code, lasso_code

atoms = np.array([[1, 0], [0, 1], [0.6, 0.8], [0.6, 0.8], [0, 0]])
wide = np.pad(atoms, [(0, 0), (0, 300)])
print(l1_code([[3, 4], [0, 0], [1, -1]], atoms).sum(axis=1).round(9))
for rows in (atoms, wide):
    print(lasso_code(5 * rows[2:], rows, alpha=1).sum(axis=1).round(9))
"""


def test_both_kernels_run_without_the_compiler():
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", INTERPRETED]
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}

    output = subprocess.check_output(command, env=env, text=True)

    assert output.splitlines() == ["[5. 0. 0.]", "[4. 4. 0.]", "[4. 4. 0.]"]
