"""Jobs that cannot fit are refused before they allocate."""

from unittest.mock import Mock

import pytest
from scipy import sparse

import uoslib as uos


def test_a_job_beyond_any_machine_is_refused_with_its_size_and_a_remedy():
    atoms = sparse.eye_array(10**6, format="csr")

    with pytest.raises(MemoryError, match=r"8,000\.00 GB.*Use fewer rows"):
        uos.l1_code(atoms[:1], atoms)


@pytest.mark.parametrize(
    "job",
    [
        lambda X, y: uos.cluster_subspaces(X),
        uos.UnionOfSubspaces.from_data,
        uos.diagnose,
        uos.SparseCodeClassifier(dictionary="subspaces").fit,
    ],
)
def test_sparse_rows_are_not_made_dense_without_room_to_work(job, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: Mock(available=2 * 10**8))
    X = sparse.eye_array(16, 2**20, format="csr")  # One dense copy would fit.

    with pytest.raises(MemoryError, match=r"0\.54 GB.*(features|columns)"):
        job(X, 8 * [0, 1])
