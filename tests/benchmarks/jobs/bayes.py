"""The nearest mean and Gaussian Bayes: fitting, then predicting all queries."""

from harness.data import Data
from harness.job import Answer, Row, Verdict, as_accurate, estimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline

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
# Naive Bayes is so quick that these time what is put around it.
ROWS += [
    Row("untuned-bayes", data, task, {"method": method}, [estimator("scikit-learn", make)])
    for data, task, method, make in [
        ("rare-20000x32-c50", "calibrated", "calibrated", lambda: CalibratedClassifierCV(GaussianNB(), ensemble=False)),
        (
            "tails-100000x32-c8",
            "after medians",
            "median",
            lambda: make_pipeline(SimpleImputer(strategy="median"), GaussianNB()),
        ),
        ("plain-20000x500-c8", "after 10 components", "pca", lambda: make_pipeline(PCA(10), GaussianNB())),
        ("plain-2000x2000-c8", "after 10 components", "pca", lambda: make_pipeline(PCA(10), GaussianNB())),
    ]
]


def check(row: Row, data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    if row.options["method"] == "calibrated":  # The two fit different curves, on different folds.
        return as_accurate(data, ours, theirs, slack=0.005)
    return as_accurate(data, ours, theirs)
