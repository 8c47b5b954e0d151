"""k-means: 50 of Lloyd's iterations from the first k rows; and each library's defaults, from k-means++."""

from typing import Any

import daal4py
import numpy as np
import sklearn.cluster
import sklearnex.cluster
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict, as_low
from harness.race import Trial
from sklearn.metrics import pairwise_distances_argmin_min


def clusterer(name: str, kind: Any, algorithm: str = "lloyd") -> Peer:
    def run(trial: Trial) -> Answer:
        X, options = trial.data.X, trial.row.options
        k = options["k"]
        fixed = {"init": X[:k], "max_iter": options["iterations"], "tol": 0} if "iterations" in options else {}
        means = kind(k, algorithm=algorithm, random_state=0, **fixed)
        return {"centers": trial.time(lambda: means.fit(X)).cluster_centers_}

    return Peer(name, run)


def onedal(trial: Trial) -> Answer:
    X, k, iterations = trial.data.X, trial.row.options["k"], trial.row.options["iterations"]
    means = daal4py.kmeans(k, iterations, fptype="float", accuracyThreshold=0, assignFlag=True)
    return {"centers": trial.time(lambda: means.compute(X, X[:k])).centroids}


SKLEARN = [
    clusterer("scikit-learn Elkan", sklearn.cluster.KMeans, "elkan"),
    clusterer("scikit-learn Lloyd", sklearn.cluster.KMeans),
]
ONEDAL = clusterer("oneDAL", sklearnex.cluster.KMeans)
SHAPES = [("fashion", 10), ("fashion", 100), ("fashion50", 256), ("blobs8", 64), ("letter", 26)]
ROWS = [
    *(
        Row("kmeans", data, f"k = {k}", {"k": k, "iterations": 50}, [Peer("oneDAL", onedal), *SKLEARN])
        for data, k in SHAPES
    ),
    *(Row("kmeans-defaults", data, f"k = {k}", {"k": k}, [ONEDAL, *SKLEARN]) for data, k in SHAPES if k != 100),
    *(
        Row("untuned-kmeans", data, f"k = {k}", {"k": k, "iterations": 50}, [*SKLEARN, Peer("oneDAL", onedal)])
        for data, k in [("tails-20000x32-c8", 8), ("plain-4000x2000-c8", 8)]
    ),
]


def check(row: Row, data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    X = data.X.astype(float)

    def inertia(answer: Answer) -> float:
        return float(np.sum(pairwise_distances_argmin_min(X, answer["centers"].astype(float))[1] ** 2))

    if "iterations" not in row.options:
        return as_low("inertia", inertia, ours, theirs, slack=0.03)  # Random starts end in different local optima.
    verdict = as_low("inertia", inertia, ours, theirs)
    if verdict.passed:
        return verdict
    # The peers sum in float, which can carry them off Lloyd's path. A run in double then says where that ends.
    k = row.options["k"]
    exact = sklearn.cluster.KMeans(k, init=X[:k], max_iter=row.options["iterations"], tol=0).fit(X)
    return verdict | as_low("against double", inertia, ours, {"centers": exact.cluster_centers_})
