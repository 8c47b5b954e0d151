"""Fitting to a CSV file of 2 GiB in batches. There is no peer: each pass is compared with only reading the file."""

import numpy as np
from harness.data import Data
from harness.job import Answer, Row, Verdict

ROWS = [Row("streams", data, "", {}) for data in ["blobs8", "fashion50"]]


def check(_row: Row, _data: Data, ours: Answer, _theirs: Answer | None) -> Verdict:
    reading, bayes, means = ours["seconds_per_pass"].ravel()
    peak = ours["peak"].item()
    same = all(
        np.linalg.norm(ours[name] - ours[f"{name}_in_memory"]) <= 1e-9 * np.linalg.norm(ours[name])
        for name in ("centers", "scores")
    )
    passes = f"a pass takes {bayes / reading:.2f}× reading for Bayes, and {means / reading:.2f}× for k-means"
    return Verdict(bool(same and peak < 200), f"{peak:.0f} MiB at most; {passes}")
