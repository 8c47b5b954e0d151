"""k-NN: fitting, then predicting all queries."""

from collections.abc import Callable
from types import ModuleType

import faiss
import numpy as np
import sklearn.neighbors
import sklearnex.neighbors
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict, program, reaches
from harness.race import Trial
from pykdtree.kdtree import KDTree

CHECKED_QUERIES = 128


def arrays(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
    options = trial.row.options
    X, Q = trial.data.X, trial.data.Q[: options.get("queries")]
    return (X.astype(float), Q.astype(float)) if options["scalar"] == "double" else (X, Q)


def classifier(name: str, library: ModuleType, algorithm: str) -> Peer:
    def run(trial: Trial) -> Answer:
        options = trial.row.options
        X, Q = arrays(trial)
        knn = library.KNeighborsClassifier(options["k"], algorithm=algorithm, metric=options["metric"], n_jobs=-1)
        return {"labels": trial.time(lambda: knn.fit(X, trial.data.y).predict(Q))}

    return Peer(name, run)


def searcher(name: str, search: Callable[[np.ndarray, np.ndarray, Row], np.ndarray]) -> Peer:
    """A library that only finds neighbours. It is spared the vote, which NumPy would make slow."""

    def run(trial: Trial) -> Answer:
        X, Q = arrays(trial)
        trial.time(lambda: search(X, Q, trial.row))
        return {}

    return Peer(name, run)


def faiss_search(X: np.ndarray, Q: np.ndarray, row: Row) -> np.ndarray:
    index = faiss.IndexFlat(X.shape[1], faiss.METRIC_L1 if row.options["metric"] == "manhattan" else faiss.METRIC_L2)
    index.add(X)
    return index.search(Q, row.options["k"])[1]


ONEDAL = classifier("oneDAL", sklearnex.neighbors, "brute")
ONEDAL_TREE = classifier("oneDAL kd-tree", sklearnex.neighbors, "kd_tree")
SKLEARN = classifier("scikit-learn", sklearn.neighbors, "brute")
SKLEARN_TREE = classifier("scikit-learn kd-tree", sklearn.neighbors, "kd_tree")
FAISS = searcher("FAISS", faiss_search)
PYKDTREE = searcher("pykdtree", lambda X, Q, row: KDTree(X).query(Q, row.options["k"], sqr_dists=True)[1])
NANOFLANN = program("nanoflann", "nanoflann")
FLAT = [ONEDAL, FAISS, SKLEARN]
TREES = [NANOFLANN, PYKDTREE, ONEDAL_TREE, SKLEARN_TREE]


def row(table: str, data: str, task: str, peers: list[Peer], **options: str | float) -> Row:
    defaults = {"k": 5, "metric": "euclidean", "scalar": "float", "vote": "uniform", "checked": CHECKED_QUERIES}
    return Row(table, data, task, defaults | options, peers)


MANHATTAN = {"metric": "manhattan"}
DOUBLE = {"scalar": "double"}
ROWS = [
    row("knn", "fashion", "k = 5", FLAT, accuracy=0.8533),
    row("knn", "fashion50", "k = 5", FLAT + TREES),
    row("knn", "letter", "k = 5", FLAT + TREES),
    row("knn", "satellite", "k = 5", FLAT + TREES),
    row("knn", "shuttle", "k = 5", TREES + FLAT),
    row("knn", "noise128", "k = 10", FLAT, k=10),
    row("knn", "cloud3", "k = 10", TREES, k=10),
    row("knn-more", "fashion", "Manhattan, distance votes", [], **MANHATTAN, vote="distance", accuracy=0.854),
    row("knn-more", "fashion", "Manhattan, 500 queries", FLAT, **MANHATTAN, queries=500),
    row("knn-more", "letter", "Manhattan", [NANOFLANN, *FLAT, SKLEARN_TREE], **MANHATTAN),
    row("knn-more", "shuttle", "Manhattan", [NANOFLANN, SKLEARN_TREE, *FLAT], **MANHATTAN),
    row("knn-more", "fashion", "double, 1,000 queries", [ONEDAL, SKLEARN], **DOUBLE, queries=1000),
    row("knn-more", "letter", "double", [ONEDAL, SKLEARN, *TREES], **DOUBLE),
    row("knn-more", "shuttle", "double", [*TREES, ONEDAL, SKLEARN], **DOUBLE),
    row("untuned-knn", "tails-20000x64-c5", "k = 5", [ONEDAL, FAISS]),
    row("untuned-knn", "duplicates-20000x100-c5", "k = 5", [ONEDAL, FAISS]),
    row("untuned-knn", "unscaled-20000x100-c5", "k = 5", [ONEDAL, FAISS]),
    row("untuned-knn", "codes-20000x16-c5", "k = 5", [ONEDAL, FAISS]),
    row("untuned-knn", "plain-4000x2000-c5", "k = 5", [ONEDAL, FAISS]),
    row("untuned-knn", "rare-20000x32-c1000", "k = 100", [ONEDAL, FAISS], k=100),
    row("untuned-knn", "tails-10000x128-c5", "Manhattan", [ONEDAL, FAISS], **MANHATTAN),
]


def check(row: Row, data: Data, ours: Answer, _theirs: Answer | None) -> Verdict:
    """On the first queries, the neighbours are those of a search in double, and the labels win their vote."""
    options = row.options
    X, Q = data.X.astype(float), data.Q[:CHECKED_QUERIES].astype(float)
    norm = 1 if options["metric"] == "manhattan" else 2

    def distances(neighbors: np.ndarray) -> np.ndarray:
        return np.linalg.norm(X[neighbors] - Q[:, None], norm, axis=2)

    plain = sklearn.neighbors.NearestNeighbors(n_neighbors=options["k"], algorithm="brute", p=norm).fit(X)
    true = distances(plain.kneighbors(Q, return_distance=False))
    neighbors = ours["neighbors"].astype(int)
    found = distances(neighbors)
    # Distances are compared, since rows that tie within the scalar's rounding may come in either order.
    nearest = np.isclose(found, true, rtol=1e-12 if options["scalar"] == "double" else 2e-6, atol=0).all(axis=1)
    distinct = np.diff(np.sort(neighbors)).all(axis=1)

    weights = 1 / found if options["vote"] == "distance" else np.ones_like(found)
    votes = np.einsum("qk,qkc->qc", weights, np.eye(data.y.max() + 1)[data.y[neighbors]])
    won = np.isclose(np.take_along_axis(votes, ours["labels"][: len(Q)].astype(int), 1).ravel(), votes.max(axis=1))

    exact = nearest & distinct & won
    verdict = Verdict(bool(exact.all()), f"{exact.sum()} of {len(Q)} exact")
    return verdict & reaches(data, ours, options["accuracy"]) if "accuracy" in options else verdict
