"""One query at a time, from C++, on a model that is already fitted."""

from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict, program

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


def check(_row: Row, _data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    def same(name: str, labels: Answer, key: str) -> Verdict:
        # A peer answers -1 where its result rests on a tie, since tie rules differ.
        agree = (ours["labels"] == labels[key])[labels[key] >= 0]
        return Verdict(bool(agree.all()), f"{agree.sum()} of {agree.size} as {name}")

    verdict = same("`predict`", ours, "batch")
    return verdict & same("the peer", theirs, "labels") if theirs else verdict
