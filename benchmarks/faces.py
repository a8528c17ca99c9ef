"""Face recognition on Extended Yale B: python -m benchmarks.faces YaleB_32x32.mat

The file holds ``fea``, one column-major 32 x 32 face per row, and ``gnd``, its person.
"""

import argparse
from collections import defaultdict
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from PIL import Image
from scipy.io import loadmat
from sklearn.cluster import KMeans
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer, normalize
from sklearn.svm import SVC, LinearSVC

from uoslib import SparseCodeClassifier, cluster_subspaces

from .clustering import agreement, beside_the_graph, graph_alone

# Height and width of the downsampled faces of Wright et al.
SIZES = [(6, 5), (8, 7), (12, 10), (24, 21)]
# A face under changing light lies near a subspace of this dimension.
FACE_DIM = 9


def score(
    name: str, model: Any, X: np.ndarray, y: np.ndarray, seeds: list[int]
) -> None:
    """Print the test accuracy over half-and-half splits."""
    scores = []
    for seed in seeds:
        train, test, y_train, y_test = train_test_split(
            X, y, test_size=0.5, stratify=y, random_state=seed
        )
        scores.append(100 * model.fit(train, y_train).score(test, y_test))
    show(name, scores)


def show(name: str, scores: list[float]) -> None:
    print(
        f"{name:38} {np.mean(scores):.2f}  ({min(scores):.1f} to {max(scores):.1f})",
        flush=True,
    )


def downsample(X: np.ndarray, height: int, width: int) -> np.ndarray:
    faces = X.astype(np.float32).reshape(-1, 32, 32).transpose(0, 2, 1)
    box = Image.Resampling.BOX
    small = [Image.fromarray(face).resize((width, height), box) for face in faces]
    return np.array(small).reshape(len(X), -1)


def from_labels(X: np.ndarray, person: np.ndarray, seeds: list[int]) -> None:
    """Two classes of three people each. Each seed draws the six, and a split."""
    found = SparseCodeClassifier(
        dictionary="subspaces", subspaces_per_class=3, subspace_dim=FACE_DIM
    )
    scores = defaultdict(list)
    for seed in seeds:
        rng = np.random.default_rng(seed)
        people = rng.choice(np.unique(person), (2, 3), replace=False)
        for rows in (np.isin(person, three) for three in people):
            labels = cluster_subspaces(X[rows], n_subspaces=3, dim=FACE_DIM, rng=rng)
            plain = KMeans(3, n_init=10, random_state=seed).fit(normalize(X[rows]))
            scores["people, by subspaces"].append(agreement(person[rows], labels))
            half = np.random.default_rng(seed).permutation(np.flatnonzero(rows))[::2]
            few = cluster_subspaces(X[half], n_subspaces=3, dim=FACE_DIM, rng=seed)
            scores["people, from half the images"].append(agreement(person[half], few))
            for name, some in [("all", np.flatnonzero(rows)), ("half", half)]:
                share = agreement(person[some], graph_alone(X[some], 3, seed))
                scores[f"people, by the graph of {name}"].append(share)
            scores["people, by k-means"].append(agreement(person[rows], plain.labels_))
        rows, y = np.isin(person, people), np.isin(person, people[1])
        train, test, y_train, y_test = train_test_split(
            X[rows], y[rows], test_size=0.5, stratify=person[rows], random_state=seed
        )
        for name, model in {
            "found subspaces": found.set_params(random_state=seed),
            "all rows": SparseCodeClassifier(),
        }.items():
            model.fit(train, y_train)
            scores[f"classes, {name}"].append(model.score(test, y_test))
        size, radius = len(found.atoms_), found.certificate_.radius
        covered = f"radius {radius:.3f}, coverage {found.coverage_:.0%}"
        print(f"seed {seed}: {size} atoms, {covered}", flush=True)
    for name, shares in scores.items():
        show(name, [100 * share for share in shares])


def damage(X: np.ndarray, kind: str, rng: np.random.Generator) -> np.ndarray:
    """Replace a share of each face's pixels, or one square, by uniform noise."""
    if kind == "block":  # a quarter of the image, at a random place
        corners = rng.integers(17, size=(2, len(X), 1))
        offsets = np.array(divmod(np.arange(1024), 32))[:, None] - corners
        hit = ((offsets >= 0) & (offsets < 16)).all(axis=0)
    else:
        hit = rng.random(X.shape).argsort(axis=1) < float(kind) * X.shape[1]
    return np.where(hit, rng.uniform(0, 255, X.shape), X)


def damaged(X: np.ndarray, person: np.ndarray, seeds: list[int]) -> None:
    """Train on clean halves, and test on all the other faces, damaged."""
    scores = defaultdict(list)
    for seed in seeds:
        train, test, y_train, y_test = train_test_split(
            X, person, test_size=0.5, stratify=person, random_state=seed
        )
        rng = np.random.default_rng(seed)
        tests = {kind: damage(test, kind, rng) for kind in ("0", "0.4", "0.6", "block")}
        for occlusion, rule in product((True, False), ("residual", "mass")):
            model = SparseCodeClassifier(occlusion=occlusion, rule=rule)
            model.fit(train, y_train)
            for kind, rows in tests.items():
                name = f"{occlusion=}, {rule}, {kind}"
                scores[name].append(100 * model.score(rows, y_test))
    for name, shares in scores.items():
        show(name, shares)


def unlabelled(X: np.ndarray, person: np.ndarray, seeds: list[int]) -> None:
    """Group the images of many people, with no labels at all."""
    everyone = np.unique(person)
    drawn = [np.random.default_rng(seed).permutation(everyone)[:10] for seed in seeds]
    for name, groups in {
        "the first 10": [everyone[:10]] * len(seeds),
        "10 at random": drawn,
        "all 38": [everyone] * len(seeds),
    }.items():
        masks = (np.isin(person, people) for people in groups)
        beside_the_graph(name, ((X[rows], person[rows]) for rows in masks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path")
    parser.add_argument(
        "--splits", type=int, nargs="+", default=[0, 1, 2], help="seeds"
    )
    tasks = parser.add_mutually_exclusive_group()
    for task in (from_labels, damaged, unlabelled):
        flag = "--" + task.__name__.replace("_", "-")
        tasks.add_argument(
            flag, dest="task", action="store_const", const=task, help=task.__doc__
        )
    arguments = parser.parse_args()
    data, report = loadmat(arguments.path), partial(score, seeds=arguments.splits)
    X, person = data["fea"], data["gnd"].ravel()
    if arguments.task:
        return arguments.task(X, person, arguments.splits)
    rivals = {
        "RBF SVM": GridSearchCV(SVC(), {"C": [100, 1000], "gamma": [0.03, 0.3]}, cv=3),
        "1-NN": KNeighborsClassifier(1),
    }
    for rule in ("mass", "residual", "linear"):
        report(f"38 people, {rule} rule", SparseCodeClassifier(rule=rule), X, person)
    for name, rival in rivals.items():
        report(f"38 people, {name}", make_pipeline(Normalizer(), rival), X, person)
    for height, width in SIZES:
        model = SparseCodeClassifier(rule="residual")
        small = downsample(X, height, width)
        report(f"38 people, {height * width} features", model, small, person)

    # The paper's motivating case. The file records nothing but identity, so the two
    # classes are the odd-numbered and the even-numbered people.
    report("two unions, mass rule", SparseCodeClassifier(), X, person % 2)
    rivals["linear SVM"] = GridSearchCV(
        LinearSVC(dual=False), {"C": [1, 10, 100]}, cv=3
    )
    for name, rival in rivals.items():
        report(f"two unions, {name}", make_pipeline(Normalizer(), rival), X, person % 2)
    shuffled = np.random.default_rng(0).permutation(person % 2)
    report("two unions, shuffled labels", SparseCodeClassifier(alpha=0.1), X, shuffled)


if __name__ == "__main__":
    main()
