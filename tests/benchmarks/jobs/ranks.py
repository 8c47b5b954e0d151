"""k-means and full mixtures on two MPI ranks of one thread each, against one such rank."""

from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict, as_low

# All ranks must run the same number of times, so no clock decides it.
CLOCK = {"runs": 5, "budget": 1e9, "deadline": 0}
ONE_RANK = Peer("discern on one rank", lambda trial: trial.run_program("jobs/ranks", {"ranks": "1"}))
ROWS = [
    Row("ranks", data, f"{method}, k = {k}", {"method": method, "k": k, "ranks": 2} | CLOCK, [ONE_RANK])
    for data, method, k in [
        ("fashion", "k-means", 100),
        ("fashion50", "k-means", 256),
        ("blobs8", "k-means", 64),
        ("fashion50", "mixture", 16),
        ("overlap20", "mixture", 16),
    ]
]


def check(_row: Row, _data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    return as_low("objective", lambda answer: answer["objective"].item(), ours, theirs)
