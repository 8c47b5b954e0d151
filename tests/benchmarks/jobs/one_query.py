"""One query at a time, from C++, on a model that is already fitted."""

import numpy as np
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict, program
from sklearn.neighbors import NearestNeighbors

NANOFLANN = program("nanoflann", "nanoflann", calls="single")
FAISS = program("FAISS", "faiss")
LIBSVM = program("LIBSVM", "libsvm")
WITHOUT_PEER = ["nearest mean", "8 nearest means", "diagonal Bayes", "tied Bayes", "full Bayes", "linear", "MLP"]


def row(data: str, method: str, queries: int, peers: list[Peer]) -> Row:
    return Row("one-query", data, method, {"method": method, "queries": queries, "k": 5}, peers, per=queries)


ROWS = [
    row("letter", "k-NN", 4000, [NANOFLANN, FAISS]),
    row("fashion", "k-NN", 40, [FAISS]),
    row("letter", "SVM", 1000, [LIBSVM]),
    row("fashion10k", "SVM", 100, [LIBSVM]),
    *(row(data, method, 1000, []) for data in ["letter", "fashion10k"] for method in WITHOUT_PEER),
]


def same(name: str, labels: np.ndarray, others: np.ndarray) -> Verdict:
    agree = labels == others
    return Verdict(agree.size > 0 and bool(agree.all()), f"{agree.sum()} of {agree.size} as {name}")


def check(row: Row, data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    """The labels are those of `predict`, and the peer's wherever no tie is involved, since tie rules differ."""
    verdict = same("`predict`", ours["labels"], ours["batch"])
    if theirs is None:
        return verdict
    if row.options["method"] == "k-NN":
        plain = NearestNeighbors(n_neighbors=row.options["k"] + 1, algorithm="brute").fit(data.X.astype(float))
        distances = plain.kneighbors(data.Q[: row.per].astype(float))[0]
        untied = np.all(np.diff(distances) > 1e-5 * distances[:, 1:], axis=1)
    else:
        untied = theirs["labels"] >= 0
    return verdict & same("the peer", ours["labels"][untied], theirs["labels"][untied])
