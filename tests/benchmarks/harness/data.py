"""The data sets: where each comes from, and the cached arrays that Python and C++ both read."""

import gzip
import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from harness import untuned

CACHE = Path(os.environ["DISCERN_BENCHMARK_CACHE"])
FOLDER = CACHE / "data"
PARTS = ("train.f32", "train.i32", "test.f32", "test.i32")


class Absent(Exception):
    """A data set has no source on this machine."""


@dataclass(frozen=True)
class Data:
    """Training rows and queries, with labels numbered from 0."""

    X: np.ndarray
    y: np.ndarray
    Q: np.ndarray
    truth: np.ndarray


def read_array(path: Path) -> np.ndarray:
    """Reads two int64 (rows, columns), then the values by row, of the type that the suffix names."""
    shape = np.fromfile(path, "<i8", 2)
    kind = {".f32": "<f4", ".f64": "<f8", ".i32": "<i4"}[path.suffix]
    return np.fromfile(path, kind, offset=16).reshape(shape)


def load(name: str, user_folder: Path | None) -> Data:
    """Loads a set, preparing it on first use."""
    paths = [FOLDER / f"{name}.{part}" for part in PARTS]
    if not all(path.exists() for path in paths):
        data = SOURCES[name](user_folder) if name in SOURCES else split(*untuned.generate(name))
        FOLDER.mkdir(parents=True, exist_ok=True)
        for path, array in zip(paths, (data.X, data.y, data.Q, data.truth), strict=True):
            table = array[:, None] if array.ndim == 1 else array
            values = table.astype("<f4" if path.suffix == ".f32" else "<i4")
            partial = path.with_suffix(".partial")
            partial.write_bytes(np.array(table.shape, "<i8").tobytes() + values.tobytes())
            partial.rename(path)
    X, y, Q, truth = map(read_array, paths)
    return Data(X, y.ravel(), Q, truth.ravel())


def why_absent(name: str, user_folder: Path | None) -> str:
    """Prepares a set. Returns what is lacking for that, if anything."""
    try:
        load(name, user_folder)
    except Absent as reason:
        return str(reason)
    return ""


def split(X: np.ndarray, y: np.ndarray, train: int) -> Data:
    return Data(X[:train], y[:train], X[train:], y[train:])


def standardised(X: np.ndarray, y: np.ndarray, train: int) -> Data:
    deviation = X[:train].std(axis=0)
    deviation[deviation == 0] = 1
    return split((X - X[:train].mean(axis=0)) / deviation, y, train)


def debian_file(package: str, path: str) -> Path:
    """Finds a file of a Debian package: installed, or else unpacked in the cache without its dependencies."""
    if Path("/", path).exists():
        return Path("/", path)
    root = CACHE / package
    if not (root / path).exists():
        root.mkdir(parents=True, exist_ok=True)
        if not shutil.which("apt-get") or subprocess.call(["apt-get", "-qq", "download", package], cwd=root):
            raise Absent(f"needs Debian's {package}")
        subprocess.check_call(["dpkg-deb", "--extract", max(root.glob("*.deb")), root])
    return root / path


def fashion() -> Data:
    def read(kind: str, header: int) -> np.ndarray:
        names = [f"usr/share/datasets/fashion-mnist/{part}-{kind}-ubyte.gz" for part in ("train", "t10k")]
        files = [debian_file("dataset-fashion-mnist", name).read_bytes() for name in names]
        return np.concatenate([np.frombuffer(gzip.decompress(file), np.uint8, offset=header) for file in files])

    return standardised(read("images-idx3", 16).reshape(-1, 784), read("labels-idx1", 8), 60_000)


def first_rows(data: Data, rows: int) -> Data:
    return Data(data.X[:rows], data.y[:rows], data.Q, data.truth)


def principal_components(data: Data, count: int) -> Data:
    X = data.X.astype(np.float64)
    axes = np.linalg.eigh(X.T @ X).eigenvectors[:, ::-1][:, :count]
    return Data(X @ axes, data.y, data.Q @ axes, data.truth)


def mlbench(user_folder: Path | None, name: str, title: str, label: str, train: int) -> Data:
    """Reads NAME.csv (a header, the label last) from the user's folder, or else R's copy."""
    import pandas
    import pyreadr

    if user_folder and (user_folder / f"{name}.csv").exists():
        table = pandas.read_csv(user_folder / f"{name}.csv")
        label = table.columns[-1]
    else:
        file = debian_file("r-cran-mlbench", f"usr/lib/R/site-library/mlbench/data/{title}.rda")
        table = pyreadr.read_r(file)[title]
    y = np.unique(table.pop(label).to_numpy(str), return_inverse=True)[1]
    return standardised(table.to_numpy(np.float64), y, train)


def a9a(user_folder: Path | None) -> Data:
    from sklearn.datasets import load_svmlight_files

    files = [user_folder / name for name in ("a9a", "a9a.t")] if user_folder else []
    if not files or not all(file.exists() for file in files):
        raise Absent("needs LIBSVM's a9a and a9a.t in the folder given by --data")
    X, y, Q, truth = load_svmlight_files(files, n_features=123)
    return Data(X.toarray(), y > 0, Q.toarray(), truth > 0)


def blobs(train: int, queries: int, features: int, count: int, spread: float) -> Data:
    """Unit Gaussians around centres drawn from N(0, spread²), labelled by their number modulo 2."""
    random = np.random.default_rng(1)
    centres = random.normal(0, spread, (count, features))
    blob = random.integers(count, size=train + queries)
    return split(centres[blob] + random.standard_normal((len(blob), features)), blob % 2, train)


SOURCES: dict[str, Callable[[Path | None], Data]] = {
    "fashion": lambda _: fashion(),
    "fashion10k": lambda folder: first_rows(load("fashion", folder), 10_000),
    "fashion50": lambda folder: principal_components(load("fashion", folder), 50),
    "letter": lambda folder: mlbench(folder, "letter", "LetterRecognition", "lettr", 16_000),
    "shuttle": lambda folder: mlbench(folder, "shuttle", "Shuttle", "Class", 43_500),
    "satellite": lambda folder: mlbench(folder, "satellite", "Satellite", "classes", 4_435),
    "dna": lambda folder: mlbench(folder, "dna", "DNA", "Class", 2_000),
    "a9a": a9a,
    "noise128": lambda _: blobs(200_000, 5_000, 128, count=2, spread=0.1),
    "cloud3": lambda _: blobs(1_000_000, 1_000_000, 3, count=64, spread=5),
    "blobs8": lambda _: blobs(1_000_000, 0, 8, count=64, spread=2),
    "overlap20": lambda _: blobs(30_000, 10_000, 20, count=16, spread=0.7),
}
