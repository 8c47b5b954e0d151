"""Linear classifiers with C = 1, fitting and then predicting; an epoch of the MLP; and search under DTW."""

from collections.abc import Callable
from typing import Any

import numpy as np
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict, as_accurate, as_low, estimator, program
from harness.race import Trial
from scipy.sparse import csr_array
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression, Perceptron, RidgeClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import LinearSVC

HIDDEN, BATCH = 128, 200


def linear(name: str, make: Callable[[], Any], densify: bool = False) -> Peer:
    """Gets sparse input where the row says so. A peer that makes it dense pays for that."""

    def run(trial: Trial) -> Answer:
        data, model = trial.data, make()
        sparse = trial.row.options["storage"] == "sparse"
        X, Q = (csr_array(data.X), csr_array(data.Q)) if sparse else (data.X, data.Q)
        labels = trial.time(lambda: model.fit(X.toarray() if sparse and densify else X, data.y).predict(Q))
        return {"labels": labels, "planes": np.column_stack([np.atleast_2d(model.coef_), model.intercept_])}

    return Peer(name, run)


PEERS = {
    "least squares": [
        # The small ridge lets Cholesky's method pass a9a's collinear columns.
        linear("scikit-learn Cholesky", lambda: RidgeClassifier(alpha=0.01, solver="cholesky"), densify=True),
        linear("scikit-learn lsqr", lambda: RidgeClassifier(alpha=0, solver="lsqr")),
    ],
    "linear SVM": [
        program("LIBLINEAR primal", "liblinear", solver="primal"),
        linear("scikit-learn", LinearSVC),
        program("LIBLINEAR dual", "liblinear", solver="dual"),
    ],
    "logistic": [
        linear("scikit-learn Newton", lambda: LogisticRegression(solver="newton-cholesky")),
        linear("scikit-learn L-BFGS", lambda: LogisticRegression(max_iter=1000)),
        linear("scikit-learn Newton-CG", lambda: LogisticRegression(solver="newton-cg")),
    ],
}
# LIBLINEAR's logistic regression is one against the rest, which is the same problem only for two classes.
BINARY_PEERS = {"logistic": [program("LIBLINEAR", "liblinear", solver="logistic")]}
ROWS = [
    *(
        Row("linear", data, method, {"method": method, "storage": "dense"}, peers)
        for data in ["fashion50", "letter"]
        for method, peers in PEERS.items()
    ),
    *(
        Row(
            "linear",
            "a9a",
            f"sparse, {method}",
            {"method": method, "storage": "sparse"},
            BINARY_PEERS.get(method, []) + peers,
        )
        for method, peers in PEERS.items()
    ),
    *(
        Row("untuned-linear", data, method, {"method": method, "storage": "dense"}, PEERS[method][peer : peer + 1])
        for data, method, peer in [
            ("plain-10000x32-c100", "logistic", 1),
            ("plain-2000x2000-c5", "logistic", 1),
            ("tails-100000x32-c5", "linear SVM", 0),
            ("plain-2000x2000-c5", "linear SVM", 2),
            ("plain-1500x2000-c5", "least squares", 0),
            ("rare-10000x32-c1000", "least squares", 0),
        ]
    ),
    Row(
        "untuned-linear",
        "plain-10000x32-c100",
        "perceptron",
        {"method": "perceptron", "storage": "dense"},
        [linear("scikit-learn", Perceptron)],
    ),
    Row(
        "mlp",
        "fashion",
        f"one epoch, {HIDDEN} hidden units",
        {"method": "mlp", "hidden": HIDDEN, "batch": BATCH},
        [estimator("scikit-learn", lambda: MLPClassifier([HIDDEN], batch_size=BATCH, max_iter=1, random_state=0))],
    ),
    *(
        Row(
            "dtw",
            None,
            f"{length} steps × {channels}, band {length // 10}",
            {"method": "dtw", "length": length, "channels": channels, "band": length // 10, "queries": 100},
            [program("plain banded loop", "dtw")],
        )
        for length, channels in [(256, 1), (128, 3)]
    ),
]


def objective(method: str, data: Data, planes: np.ndarray) -> float:
    """`planes` has a row for each class, or one for two classes, with the bias last. No bias is penalised."""
    planes = planes.astype(float)
    scores = data.X @ planes[:, :-1].T + planes[:, -1]
    binary = len(planes) == 1
    signs = np.where(data.y[:, None] == ([1] if binary else np.arange(len(planes))), 1, -1)
    if method == "least squares":
        return float(np.sum((scores - signs) ** 2))
    if method == "linear SVM":
        return float(np.sum(planes[:, :-1] ** 2) / 2 + np.sum(np.maximum(0, 1 - signs * scores) ** 2))
    losses = np.logaddexp(0, -signs * scores) if binary else -log_softmax(scores, axis=1)[signs > 0]
    return float(np.sum(planes[:, :-1] ** 2) / 2 + losses.sum())


def check(row: Row, data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    method = row.options["method"]
    if method == "dtw":
        if theirs is None:
            return Verdict(True, "not compared")
        same = ours["labels"] == theirs["labels"]
        return Verdict(bool(same.all()), f"{same.sum()} of {same.size} neighbours the same")
    if method == "mlp":
        return as_accurate(data, ours, theirs, slack=0.01)  # The random starts differ.
    if method == "perceptron":
        return as_accurate(data, ours, theirs, slack=0)
    optimum = as_low("objective", lambda answer: objective(method, data, answer["planes"]), ours, theirs)
    return optimum | as_accurate(data, ours, theirs, slack=0)
