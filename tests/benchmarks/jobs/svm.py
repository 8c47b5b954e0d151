"""The RBF SVM, with gamma = 1/features, tolerance 1e-3 and a cache of 1 GiB. Fitting and predicting are timed apart."""

import itertools
import os
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import sklearn.svm
import sklearnex.svm
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict, as_accurate, as_low, reaches
from harness.race import Trial
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import _libsvm


def fit(trial: Trial, kind: Any, time_prediction: bool) -> Answer:
    data = trial.data
    svm = kind(C=trial.row.options["c"], gamma=1 / data.X.shape[1], tol=1e-3, cache_size=1024)
    trial.time(lambda: svm.fit(data.X, data.y), "fit")
    labels = trial.time(lambda: svm.predict(data.Q), "predict") if time_prediction else svm.predict(data.Q)

    # LIBSVM's layout has a row for each other class; `alphas` has a column for each class.
    alphas = np.zeros((len(data.y), len(svm.classes_)))
    for slot, coefficients in enumerate(svm.dual_coef_):
        alphas[svm.support_, slot + (slot >= data.y[svm.support_])] = np.abs(coefficients)
    return {"labels": labels, "alphas": alphas, "support": svm.support_, "dual": svm.dual_coef_, "bias": svm.intercept_}


def libsvm_predict(trial: Trial) -> Answer:
    """LIBSVM's fit is mostly cut off, so its prediction is timed on oneDAL's model, with the queries split by core."""
    data, model = trial.data, trial.earlier[0].answer
    assert model
    order = np.argsort(data.y[model["support"]], kind="stable")
    support = model["support"][order].astype(np.int32)
    vectors, counts = data.X[support].astype(float), np.bincount(data.y[support]).astype(np.int32)
    dual, bias = np.ascontiguousarray(model["dual"][:, order], float), model["bias"].astype(float)

    def predict(Q: np.ndarray) -> np.ndarray:
        return _libsvm.predict(Q.astype(float), support, vectors, counts, dual, bias, gamma=1 / Q.shape[1])

    cores = len(os.sched_getaffinity(0))
    with ThreadPoolExecutor(cores) as pool:
        trial.time(lambda: list(pool.map(predict, np.array_split(data.Q, cores))), "predict")
    return {}


PEERS = [
    Peer("oneDAL", lambda trial: fit(trial, sklearnex.svm.SVC, time_prediction=True)),
    Peer("scikit-learn (LIBSVM)", libsvm_predict),
    Peer("scikit-learn (LIBSVM)", lambda trial: fit(trial, sklearn.svm.SVC, time_prediction=False)),
]
LIBSVM_ALONE = Peer("scikit-learn (LIBSVM)", lambda trial: fit(trial, sklearn.svm.SVC, time_prediction=True))
ROWS = [
    Row("svm", "letter", "C = 10", {"c": 10, "accuracy": 0.97}, PEERS),
    Row("svm", "shuttle", "C = 10", {"c": 10, "accuracy": 0.9986}, PEERS),
    Row("svm", "satellite", "C = 10", {"c": 10, "accuracy": 0.904}, PEERS),
    Row("svm", "dna", "C = 10", {"c": 10, "accuracy": 0.9545}, PEERS),
    Row("svm", "fashion10k", "C = 10", {"c": 10}, PEERS),
    Row("svm", "fashion", "C = 10", {"c": 10, "accuracy": 0.8985}, PEERS[:1]),
    Row("svm", "overlap20", "C = 1", {"c": 1}, PEERS),
    Row("svm", "a9a", "C = 1", {"c": 1}, PEERS),
    Row("untuned-svm", "tails-5000x32-c5", "C = 1", {"c": 1}, PEERS),
    Row("untuned-svm", "plain-2000x32-c100", "C = 1", {"c": 1}, [LIBSVM_ALONE]),
]


def dual_objective(data: Data, c: float, alphas: np.ndarray) -> float:
    """The sum of a'Qa/2 - sum(a) over the pairs of classes, or NaN if a constraint is broken."""
    classes = range(alphas.shape[1])
    totals = np.array([alphas[data.y == label].sum(axis=0) for label in classes])
    if alphas.min() < 0 or alphas.max() > c * (1 + 1e-6) or not np.allclose(totals, totals.T, rtol=1e-4):
        return np.nan

    def product(rows: np.ndarray, left: np.ndarray, columns: np.ndarray, right: np.ndarray) -> float:
        """The sum over columns of left' K right, in blocks of rows."""
        B = data.X[columns].astype(float)
        blocks = np.array_split(rows, len(rows) // 256 + 1)
        return sum(
            np.sum(left[block] * (rbf_kernel(data.X[block].astype(float), B) @ right[columns])) for block in blocks
        )

    objective = -alphas.sum()
    for label in classes:
        rows = np.flatnonzero((data.y == label) & alphas.any(axis=1))
        objective += product(rows, alphas, rows, alphas) / 2
    for one, other in itertools.combinations(classes, 2):
        rows = np.flatnonzero((data.y == one) & (alphas[:, other] > 0))
        columns = np.flatnonzero((data.y == other) & (alphas[:, one] > 0))
        objective -= product(rows, alphas[:, other], columns, alphas[:, one])
    return float(objective)


def check(row: Row, data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    options = row.options
    optimum = as_low("objective", lambda answer: dual_objective(data, options["c"], answer["alphas"]), ours, theirs)
    if "accuracy" in options:
        return optimum & reaches(data, ours, options["accuracy"])
    return optimum & as_accurate(data, ours, theirs, slack=0.003)
