"""The nearest mean and Gaussian Bayes: fitting, then predicting all queries."""

from harness.data import Data
from harness.job import Answer, Row, Verdict, as_accurate, estimator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid

PEERS = {
    "mean": [estimator("scikit-learn", NearestCentroid)],
    "diagonal": [estimator("scikit-learn", GaussianNB)],
    "tied": [
        estimator("scikit-learn lsqr", lambda: LinearDiscriminantAnalysis(solver="lsqr")),
        estimator("scikit-learn svd", LinearDiscriminantAnalysis),
    ],
    # Fashion-MNIST's classes have singular covariances, which scikit-learn refuses without shrinkage.
    "full": [
        estimator("scikit-learn eigen", lambda: QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=1e-3)),
        estimator("scikit-learn svd", lambda: QuadraticDiscriminantAnalysis(reg_param=1e-3)),
    ],
}
ROWS = [
    Row("bayes", data, "nearest mean" if method == "mean" else f"Bayes, {method}", {"method": method}, peers)
    for data in ["fashion", "letter"]
    for method, peers in PEERS.items()
]


def check(_row: Row, data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    return as_accurate(data, ours, theirs)
