"""Train atoms to keep each code in its own class."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from .._utils.checks import Floats, Ints
from .._utils.linalg import unit_rows
from .._utils.running import one_thread, progress
from .._utils.tolerances import NEGLIGIBLE
from ..solver.coder import lasso_code

EPOCHS, MIN_STEPS, BATCH_SIZE = 30, 200, 64
LEARNING_RATE = 0.1  # radians for each step, falling to zero
# Classes are scored by softmax(SHARPNESS * their l1 mass).
SHARPNESS = 8.0


@one_thread()
def train_atoms(
    rows: Floats, y: Ints, owners: Ints, alpha: float, rng: np.random.Generator
) -> Floats:
    """Lower the cross-entropy of the class masses by Adam, keeping unit atoms.

    ``rows`` holds the atoms to start from, and then the training rows.
    """
    atoms, X = np.split(rows, [len(owners)])
    mean, square = np.zeros_like(atoms), 0.0
    # Small sets get more passes, so that the atoms have as many steps to move in.
    n_batches = -(-len(X) // BATCH_SIZE)
    epochs = max(EPOCHS, MIN_STEPS // n_batches)
    orders = [rng.permutation(len(X)) for _ in range(epochs)]
    batches = [batch for order in orders for batch in np.array_split(order, n_batches)]
    for step, batch in enumerate(progress(batches, "Training atoms"), start=1):
        codes = lasso_code(X[batch], atoms, alpha=alpha)
        gradient = loss_gradient(X[batch], y[batch], atoms, owners, codes)
        gradient -= np.sum(gradient * atoms, axis=1, keepdims=True) * atoms
        mean = 0.9 * mean + 0.1 * gradient
        # One scale per atom, not per coordinate: the step is the same in any basis.
        square = 0.99 * square + 0.01 * np.sum(gradient**2, axis=1, keepdims=True)
        scale = np.sqrt(square / (1 - 0.99**step)) + NEGLIGIBLE
        rate = LEARNING_RATE * (1 - (step - 1) / len(batches))
        atoms = unit_rows(atoms - rate * mean / (1 - 0.9**step) / scale)[0]
    return atoms


def loss_gradient(
    X: Floats, y: Ints, atoms: Floats, owners: Ints, codes: sparse.csr_array
) -> Floats:
    """The gradient, in the atoms, of the summed cross-entropy of the class masses.

    On its support S the lasso's code solves (D Dᵀ) c = D x - α sign(c), with D the
    atoms of S. If g is the loss's gradient in c and (D Dᵀ) β = g, then its gradient in
    D is β (x - cD)ᵀ - c (βD)ᵀ.
    """
    # A batch is so small that dense arrays are far quicker than sparse ones.
    weights = codes.toarray()
    masses = np.zeros((max(owners.max(), y.max()) + 1, len(X)))
    np.add.at(masses, owners, np.abs(weights.T))
    errors = softmax(SHARPNESS * masses.T, axis=1)
    errors[np.arange(len(y)), y] -= 1
    # Pad the supports to one length, so that all the systems are solved at once.
    sizes = np.diff(codes.indptr)
    used = np.arange(sizes.max()) < sizes[:, None]
    support, slope = np.zeros(used.shape, np.intp), np.zeros(used.shape)
    support[used] = codes.indices
    points = np.repeat(np.arange(len(X)), sizes)
    signs = np.sign(codes.data)
    slope[used] = SHARPNESS * errors[points, owners[codes.indices]] * signs
    chosen = atoms[support] * used[:, :, None]
    padding = np.eye(used.shape[1]) * np.where(used, NEGLIGIBLE, 1.0)[:, :, None]
    gram = chosen @ chosen.transpose(0, 2, 1) + padding
    betas = np.zeros_like(weights)
    betas[points, codes.indices] = np.linalg.solve(gram, slope[:, :, None])[used, 0]
    return betas.T @ (X - weights @ atoms) - weights.T @ (betas @ atoms)
