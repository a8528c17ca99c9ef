"""The dual kernel's final check."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import least_l1_cost, unit

from uoslib import l1_code
from uoslib._utils.tolerances import ROUND_OFF, residual_noise
from uoslib.solver import batches, kernel

NOISE = residual_noise(ROUND_OFF)
ATOMS = np.array([[1, 0], [0, 1], [0.6, 0.8], [-0.8, 0.6]])


def passes_check(x, active, code, dual, alpha=0.0):
    """Run the check's Python source on a proposed answer. Atoms count from 1."""
    x, code, dual = (np.array(values, float) for values in (x, code, dual))
    path = kernel._Path(dual, code, np.array(active), np.empty(2), None, None, None)
    problem = x[None], [alpha], ATOMS, np.ones(4), NOISE, True, [len(active)]
    batch = kernel._Batch(*problem, None, None, None)
    return kernel._check.py_func(path, 0, ATOMS @ dual, 2e-16, batch)


@pytest.fixture
def interpreted(monkeypatch):
    """Compiled helpers have no entry from Python, so use their sources."""
    for name in ("_dot", "_scale", "_add_multiple", "_noise"):
        monkeypatch.setattr(kernel, name, getattr(kernel, name).py_func)


@pytest.mark.usefixtures("interpreted")
@pytest.mark.parametrize(
    ("answer", "optimal"),
    [
        pytest.param(([1.6, 0.8], [1, 3], [1, 1], [1, 0.5]), True, id="right"),
        pytest.param(([1.1, 0.05], [1], [1], [1, 0.5], 0.1), True, id="right lasso"),
        pytest.param(([1.6, 0.8], [1, 2], [1.6, 0.8], [1, 1]), False, id="dearer"),
        pytest.param(([1.6, 0.8], [1, 3], [1, 1 + 1e-9], [1, 0.5]), False, id="misses"),
        pytest.param(([1.6, 0.8], [1, 3], [1, 1], [0.9, 0.5]), False, id="gap"),
        pytest.param(([0.4, -0.8], [1, 3], [1, -1], [1, 0.5]), False, id="sign"),
        pytest.param(([1.6, 0.8], [1, 3], [1, 1], [np.nan, 0.5]), False, id="nan"),
        pytest.param(([1, 0], [1], [1], [1, 0], 0.1), False, id="unshrunk"),
    ],
)
def test_the_check_accepts_only_optimal_answers(answer, optimal):
    assert passes_check(*answer) == optimal


def test_a_misleading_single_precision_screen_is_caught_and_redone():
    rng = np.random.default_rng(0)
    X, atoms = unit(rng.normal(size=(20, 4))), unit(rng.normal(size=(30, 4)))
    # Each atom gets a twin that is 1e-8 cheaper, yet the same in single precision.
    atoms, prices = np.vstack([atoms, atoms]), np.repeat([1 - 1e-8, 1], 30)
    singles, stop = atoms.astype(np.float32), np.zeros(1, bool)

    sizes, support, weights, _, optimal = kernel.solve(
        X, np.zeros(20), atoms, singles, prices, NOISE, 8, stop
    )

    assert optimal.all() and support.max() < 30
    costs = np.bincount(np.repeat(np.arange(20), sizes), abs(weights))
    assert_allclose(costs, [least_l1_cost(x, atoms) for x in X], rtol=1e-9)


def test_a_point_that_the_kernel_cannot_solve_raises():
    with pytest.raises(ArithmeticError, match="row 1 failed its optimality check"):
        batches.solve_in_chunks(np.eye(2), np.zeros(2), np.eye(1, 2), np.ones(1))


def test_an_unverified_code_is_never_returned(monkeypatch):
    solve = kernel.solve

    def doubt_the_last_row(*problem):
        *answer, optimal = solve(*problem)
        optimal[-1] = False
        return *answer, optimal

    monkeypatch.setattr(kernel, "solve", doubt_the_last_row)
    with pytest.raises(ArithmeticError, match="row 3 failed"):
        l1_code(ATOMS, ATOMS)


def test_no_memory_layout_or_precision_compiles_the_kernel_again():
    atoms = np.asfortranarray(ATOMS)

    batches.solve_in_chunks(atoms, np.zeros(4), atoms, np.ones(4))

    assert len(kernel._run.signatures) == 1
