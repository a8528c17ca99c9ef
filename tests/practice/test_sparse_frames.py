"""Data frames with sparse columns give what their dense values give."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import uoslib as uos

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RNG = np.random.default_rng(0)
PLAIN = pd.DataFrame(RNG.normal(size=(40, 5)).clip(0), columns=list("abcde")) + np.eye(
    1, 5
)
MIXED = PLAIN.assign(kind=RNG.choice(["x", "y", "z"], 40))
FRAMES = {
    "zero fill": PLAIN.astype(pd.SparseDtype(float, 0)),
    "NaN fill": PLAIN.astype(pd.SparseDtype(float)),
    "other fill": PLAIN.astype(pd.SparseDtype(float, 1)),
    "dummies and floats": pd.get_dummies(MIXED, sparse=True),
    "sparse of two types": pd.get_dummies(MIXED, sparse=True).astype(
        dict.fromkeys("abcde", pd.SparseDtype(float, 0))
    ),
}
Y = np.arange(40) % 2
JOBS = {
    "lasso": lambda X: uos.lasso_code(X, X[:9], alpha=0.1).toarray(),
    "classifier": lambda X: uos.SparseCodeClassifier().fit(X, Y).decision_function(X),
    "transformer": lambda X: (
        uos.SparseCodeTransformer(X[:9]).fit_transform(X).toarray()
    ),
    "subspace": lambda X: uos.Subspace(X[:3]).basis,
    "diagnose": lambda X: uos.diagnose(X, Y, alpha=0.1).leakage,
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("frame", FRAMES)
def test_the_result_is_the_dense_one(frame, job):
    values = np.array(
        [np.asarray(column, float) for _, column in FRAMES[frame].items()]
    )

    assert_allclose(JOBS[job](FRAMES[frame]), JOBS[job](values.T), atol=1e-9)


def test_an_all_sparse_frame_stays_sparse_and_keeps_its_names():
    rows = sparse.random_array((20_000, 500), density=0.002, rng=0, format="csc")
    frame = pd.DataFrame(
        {
            f"word {j}": pd.arrays.SparseArray(
                rows[:, [j]].toarray().ravel(), fill_value=0
            )
            for j in range(500)
        }
    )
    model = uos.SparseCodeClassifier(alpha=0.1)

    tracemalloc.start()
    model.fit(frame, np.zeros(20_000, int) + (rows.tocsr()[:, :250].sum(axis=1) > 0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < 4e7  # The dense table takes 8e7 bytes.
    assert model.feature_names_in_[7] == "word 7"


def test_complex_columns_are_refused():
    frame = pd.DataFrame([[1 + 5j, 0], [0, 1]]).astype(pd.SparseDtype(complex, 0))
    with pytest.raises(ValueError, match="real numbers"):
        uos.l1_code(frame, np.eye(2))
