"""Gaussian mixtures: 20 iterations of EM, from one assignment of each row to the nearest of the first rows."""

import daal4py
import numpy as np
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict, as_low
from harness.race import Trial
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.metrics import pairwise_distances_argmin
from sklearn.mixture import GaussianMixture

RIDGE = 1e-6


def start(trial: Trial) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Weights, means and covariances after the first assignment. The peers get them for free."""
    X, options = trial.data.X, trial.row.options
    nearest = pairwise_distances_argmin(X, X[: options["components"]])
    groups = [X[nearest == component].astype(float) for component in range(options["components"])]
    covariances = np.array([np.cov(group.T, bias=True) + RIDGE * np.eye(X.shape[1]) for group in groups])
    if options["covariance"] == "diagonal":
        covariances = covariances.diagonal(axis1=1, axis2=2)
    return np.bincount(nearest) / len(X), np.array([group.mean(axis=0) for group in groups]), covariances


def onedal(trial: Trial) -> Answer:
    options = trial.row.options
    # In float, oneDAL's diagonal EM fails or stops early at a wrong answer.
    full = options["covariance"] == "full"
    arrays = (trial.data.X, *start(trial))
    X, weights, means, covariances = (array.astype(np.float32 if full else float, order="C") for array in arrays)
    em = daal4py.em_gmm(
        len(weights),
        fptype="float" if full else "double",
        maxIterations=options["iterations"],
        accuracyThreshold=0,
        covarianceStorage=options["covariance"],
    )
    tables = [np.atleast_2d(covariance) for covariance in covariances]
    found = trial.time(lambda: em.compute(X, weights[None], means, tables))
    return {"weights": found.weights, "means": found.means, "covariances": np.array(found.covariances)}


def scikit_learn(trial: Trial) -> Answer:
    weights, means, covariances = start(trial)
    full = trial.row.options["covariance"] == "full"
    em = GaussianMixture(
        len(weights),
        covariance_type="full" if full else "diag",
        max_iter=trial.row.options["iterations"],
        tol=0,
        reg_covar=RIDGE,
        weights_init=weights,
        means_init=means.astype(np.float32),
        precisions_init=(np.linalg.inv(covariances) if full else 1 / covariances).astype(np.float32),
    )
    trial.time(lambda: em.fit(trial.data.X))
    return {"weights": em.weights_, "means": em.means_, "covariances": em.covariances_}


def em_row(table: str, data: str, components: int, covariance: str) -> Row:
    options = {"components": components, "covariance": covariance, "iterations": 20}
    peers = [Peer("oneDAL", onedal), Peer("scikit-learn", scikit_learn)]
    return Row(table, data, f"{components} {covariance}", options, peers)


ROWS = [
    *(
        em_row("mixture", data, components, covariance)
        for data, components in [("fashion50", 16), ("satellite", 6)]
        for covariance in ["full", "diagonal"]
    ),
    em_row("untuned-mixture", "plain-200000x2-c8", 8, "full"),
    em_row("untuned-mixture", "plain-20000x128-c8", 8, "diagonal"),
]


def check(_row: Row, data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    def loss(answer: Answer) -> float:
        weights, means = answer["weights"].ravel(), answer["means"]
        # Each covariance is a matrix or a diagonal, and SciPy takes either.
        covariances = answer["covariances"].reshape(len(weights), -1, means.shape[1]).squeeze().astype(float)
        densities = [multivariate_normal.logpdf(data.X, *gaussian) for gaussian in zip(means, covariances, strict=True)]
        return float(-logsumexp(densities, axis=0, b=weights[:, None]).mean())

    return as_low("mean -log-likelihood", loss, ours, theirs)
