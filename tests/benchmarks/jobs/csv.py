"""Reading a CSV file of floats, which discern's program writes first. The peers are told the type of each column."""

import numpy as np
import pandas
import pyarrow.csv
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict
from harness.race import Trial


def answer_from(table: pandas.DataFrame) -> Answer:
    return {"labels": table.pop("class").to_numpy(), "X": table.to_numpy()}


def types(trial: Trial) -> dict[str, str]:
    return {f"x{column}": "float32" for column in range(trial.data.X.shape[1])} | {"class": "int32"}


def with_arrow(trial: Trial) -> Answer:
    """Its time is that of a table of chunked columns, not yet a matrix."""
    options = pyarrow.csv.ConvertOptions(column_types=types(trial))
    table = trial.time(lambda: pyarrow.csv.read_csv(trial.scratch / "table.csv", convert_options=options))
    return answer_from(table.to_pandas())


def with_pandas(trial: Trial) -> Answer:
    return answer_from(trial.time(lambda: pandas.read_csv(trial.scratch / "table.csv", dtype=types(trial))))


ROWS = [
    Row(f"csv-{peer.name.lower()}", data, f"against {peer.name}", {}, [peer])
    for peer in [Peer("Arrow", with_arrow), Peer("pandas", with_pandas)]
    for data in ["blobs8", "fashion50"]
]


def check(_row: Row, data: Data, ours: Answer, theirs: Answer | None) -> Verdict:
    exact = np.array_equal(ours["X"], data.X) and np.array_equal(ours["labels"].ravel(), data.y)
    agreed = theirs is None or np.allclose(theirs["X"], data.X, rtol=1e-6, atol=0)
    return Verdict(exact and agreed, "every number as written" if exact and agreed else "the numbers differ")
