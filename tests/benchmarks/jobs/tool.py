"""From CSV files to labels: the tool's `train` and `predict`, against Arrow's reader and a scikit-learn pipeline."""

import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.csv
import sklearnex.neighbors
import sklearnex.svm
from harness import build
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict, as_accurate
from harness.race import Trial
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def write_files(trial: Trial) -> tuple[Path, Path]:
    def write(name: str, X: np.ndarray, **others: np.ndarray) -> Path:
        columns = {f"x{column}": X[:, column] for column in range(X.shape[1])}
        pyarrow.csv.write_csv(pyarrow.table(columns | others), trial.scratch / name)
        return trial.scratch / name

    return write("train.csv", trial.data.X, label=trial.data.y), write("queries.csv", trial.data.Q)


def with_tool(trial: Trial) -> Answer:
    train, queries = write_files(trial)
    tool, model = build.executable("tool"), trial.scratch / "model"

    def run() -> str:
        options = ["--method", trial.row.task, "--no-calibration", "-o", model]
        subprocess.run([tool, "train", train, *options], capture_output=True, check=True)
        return subprocess.check_output([tool, "predict", model, queries], text=True)

    return {"labels": np.array(trial.time(run).split()[1:], int)}


def script(name: str, make: Callable[[], Any]) -> Peer:
    """It is spared starting Python, importing, saving and loading the model, and writing the labels."""

    def read(file: Path) -> np.ndarray:
        return np.stack([column.to_numpy() for column in pyarrow.csv.read_csv(file).columns]).T

    def run(trial: Trial) -> Answer:
        train, queries = write_files(trial)

        def fit_and_predict() -> np.ndarray:
            table = read(train)
            model = make_pipeline(StandardScaler(), make()).fit(table[:, :-1], table[:, -1].astype(int))
            return model.predict(read(queries))

        return {"labels": trial.time(fit_and_predict)}

    return Peer(name, run)


DISCERN = Peer("discern", with_tool, "tool")
ROWS = [
    Row("tool", data, method, {}, [script(name, make)])
    for data, method, name, make in [
        ("plain-20000x32-c5", "knn", "oneDAL", sklearnex.neighbors.KNeighborsClassifier),
        ("tails-5000x32-c5", "svm", "oneDAL", lambda: sklearnex.svm.SVC(cache_size=1024)),
        ("plain-1000000x2-c3", "bayes", "scikit-learn", QuadraticDiscriminantAnalysis),
        ("unscaled-100000x32-c5", "logistic", "scikit-learn", LogisticRegression),
        ("rare-10000x32-c1000", "least-squares", "scikit-learn", RidgeClassifier),
    ]
]


def check(_row: Row, data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    return as_accurate(data, ours, theirs, slack=0.005)
