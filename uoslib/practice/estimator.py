"""What both estimators hold once fitted: atoms, settings, and a coder for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from .._stored import State, Stored
from .._utils import checks
from .._utils.checks import Floats, Rows, as_threads, check_choice, dense
from ..solver.coder import Coder
from .rules import encode


class AtomsEstimator(Stored, BaseEstimator):
    """An estimator with ``atoms_``, which stay sparse if the training rows were."""

    @property
    def atoms_(self) -> Floats:
        atoms = dense(self._atoms, "The model works without reading atoms_.").view()
        atoms.flags.writeable = False
        return atoms

    def __dir__(self) -> list[str]:
        # scikit-learn reads all that is listed, which would make sparse atoms dense.
        is_dense = isinstance(vars(self).get("_atoms"), np.ndarray)
        return [name for name in object.__dir__(self) if name != "atoms_" or is_dense]

    def __sklearn_is_fitted__(self) -> bool:
        return "_atoms" in vars(self)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __getstate__(self) -> State:
        return {k: v for k, v in super().__getstate__().items() if k != "_coder"}

    def __setstate__(self, state: State) -> None:
        super().__setstate__(state)
        if "_atoms" in vars(self):
            self._keep(self._atoms, self._precision)

    @contextmanager
    def _fitting(self, dictionaries: tuple[str, ...]) -> Iterator[np.random.Generator]:
        """Fix the settings, and drop the last fit. It comes back if this one fails."""
        check_choice(self.dictionary, "dictionary", dictionaries)
        check_choice(self.norm, "norm", ("lasso", "l1", "l0"))
        as_threads(self.n_jobs)
        checks.as_optional_count(self.atoms_per_class, "atoms_per_class")
        seed = self.random_state
        if seed is None or isinstance(seed, np.random.RandomState):
            # As in scikit-learn, but a shared state is left alone if nothing is drawn.
            drawn = self.dictionary not in ("samples", "pca") or self.atoms_per_class
            seed = check_random_state(seed).randint(2**31) if drawn else 0
        before = self.__dict__
        self.__dict__ = {k: v for k, v in before.items() if not k.endswith("_")}
        self._settings = self.get_params(deep=False)
        try:
            yield np.random.default_rng(seed)
        except BaseException:
            self.__dict__ = before
            raise

    def _keep(self, atoms: Rows, precision: float) -> None:
        self._atoms, self._precision = atoms, precision
        if self._settings.get("occlusion"):  # Each feature is an atom too.
            features = sparse.eye_array(atoms.shape[1], format="csr")
            atoms = sparse.vstack([sparse.csr_array(atoms), features], format="csr")
        lasso = self._settings["norm"] == "lasso"  # Only exact codes depend on a rank.
        self._coder = Coder(atoms) if lasso else Coder(atoms, precision)

    def _code(self, rows: Rows, alpha: float, precision: float) -> sparse.csr_array:
        norm, coder = self._settings["norm"], self._coder
        if norm != "lasso" and precision > coder.precision:
            coder = Coder(self._atoms, precision)
        return encode(rows, coder, norm, alpha, as_threads(self.n_jobs))
