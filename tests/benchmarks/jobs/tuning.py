"""A grid search over stratified folds, with the refit of the best. The gammas are multiples of 1/features."""

from collections.abc import Callable
from typing import Any

import joblib
import numpy as np
import sklearn.neighbors
import sklearn.svm
import sklearnex.neighbors
import sklearnex.svm
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict
from harness.race import Trial
from sklearn.model_selection import GridSearchCV, StratifiedKFold


def grid_of(row: Row, data: Data) -> dict[str, Any]:
    """In the order of discern's grid."""
    if "max_k" in row.options:
        return {"n_neighbors": range(1, row.options["max_k"] + 1)}
    cs, gammas = (np.array(row.options[name].split(), float) for name in ("cs", "gammas"))
    return {"C": cs, "gamma": gammas / data.X.shape[1]}


def searcher(name: str, make: Callable[[], Any], workers: str | None) -> Peer:
    """`workers` is joblib's way to run fits side by side, or None to leave the cores to each fit."""

    def run(trial: Trial) -> Answer:
        data = trial.data
        folds = StratifiedKFold(trial.row.options["folds"], shuffle=True, random_state=0)
        search = GridSearchCV(make(), grid_of(trial.row, data), cv=folds, n_jobs=-1 if workers else 1)
        with joblib.parallel_config(backend=workers or "sequential"):
            trial.time(lambda: search.fit(data.X, data.y))
        return {"scores": search.cv_results_["mean_test_score"]}

    return Peer(name, run)


SVM = [
    searcher("scikit-learn (LIBSVM)", lambda: sklearn.svm.SVC(cache_size=1024), "threading"),
    searcher("oneDAL", lambda: sklearnex.svm.SVC(cache_size=1024), None),
]
KNN = [
    searcher("oneDAL", lambda: sklearnex.neighbors.KNeighborsClassifier(algorithm="brute"), None),
    searcher("scikit-learn", lambda: sklearn.neighbors.KNeighborsClassifier(algorithm="brute"), None),
]
SVM_GRID = {"cs": "0.1 1 10 100 1000", "gammas": "0.25 1 4 16"}
ROWS = [
    Row("tuning", "satellite", "SVM, 5 C x 4 gamma x 5 folds", {"folds": 5, **SVM_GRID}, SVM),
    Row("tuning", "satellite", "k from 1 to 25, 5 folds", {"folds": 5, "max_k": 25}, KNN),
]


def check(_row: Row, _data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    """The folds differ, so the best scores may do so by the folds' standard deviation."""
    scores = ours["scores"].ravel()
    best, noise = scores.max(), ours["deviations"].ravel()[scores.argmax()]
    if theirs is None:
        return Verdict(bool(np.isfinite(best)), f"best score {best:.4f}")
    rival = theirs["scores"].max()
    return Verdict(bool(abs(best - rival) <= noise), f"best score {best:.4f} +- {noise:.4f} (peer {rival:.4f})")
