"""Generated sets that no kernel was tuned on, named KIND-ROWSxFEATURES-cCLASSES, such as tails-20000x64-c5.

Each class is a unit cloud around its own centre, about four units from the others, so that classes overlap at any
width. A quarter as many queries as rows follow the rows. KIND says what is awkward about the set:

    plain       nothing
    tails       the clouds follow Student's t with two degrees of freedom
    duplicates  every row is a copy of one of ROWS / 100 (at least one of each class)
    codes       the values are whole numbers from 0 to 4
    unscaled    the columns' units span six orders of magnitude, and their origins are far from the data
    rare        class i has a share proportional to 1 / (i + 1)³ (at least five rows)
"""

import re

import numpy as np

NAME = re.compile(r"(plain|tails|duplicates|codes|unscaled|rare)-(\d+)x(\d+)-c(\d+)")


def generate(name: str) -> tuple[np.ndarray, np.ndarray, int]:
    """Returns the rows followed by the queries, the labels of both, and the number of rows."""
    match = NAME.fullmatch(name)
    if not match:
        raise KeyError(f"no data set is named {name}")
    kind = match[1]
    rows, features, classes = map(int, match.groups()[1:])
    total = rows + rows // 4
    random = np.random.default_rng(2)

    shares = np.arange(1.0, classes + 1) ** (-3 if kind == "rare" else 0)
    y = random.choice(classes, total, p=shares / shares.sum())
    assured = min(5 * classes, rows)
    y[:assured] = np.arange(assured) % classes
    centres = random.normal(0, 3 / np.sqrt(features), (classes, features))
    shape = (total, features)
    X = centres[y] + (random.standard_t(2, shape) if kind == "tails" else random.standard_normal(shape))

    if kind == "duplicates":
        distinct = max(rows // 100, classes)
        source = np.concatenate([np.arange(distinct), random.integers(distinct, size=total - distinct)])
        X, y = X[source], y[source]
    elif kind == "codes":
        X = np.clip(np.rint(X + 2), 0, 4)
    elif kind == "unscaled":
        X = (X + random.normal(0, 100, features)) * 10 ** random.uniform(-3, 3, features)
    return X, y, rows
