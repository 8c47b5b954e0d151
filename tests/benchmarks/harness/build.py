"""Compiles the C++ programs: discern's as users build it, the peers' at their best."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from harness.data import CACHE

BENCHMARKS = Path(__file__).resolve().parents[1]
PROJECT = BENCHMARKS.parents[1]
COMPILER = os.environ.get("CXX", "g++")
DISCERN_FLAGS = ["-O2", "-fopenmp"]
PEER_FLAGS = ["-O3", "-march=native", "-DNDEBUG", "-fopenmp"]
FROM_CONDA = [f"-L{sys.prefix}/lib", f"-Wl,-rpath,{sys.prefix}/lib"]
PEER_LIBRARIES = {
    "peers/faiss": [*FROM_CONDA, "-lfaiss"],
    "peers/libsvm": [*FROM_CONDA, "-lsvm"],
    "peers/liblinear": ["-llinear"],
}


def executable(source: str) -> Path:
    return PROJECT / ".build/main/examples/discern" if source == "tool" else CACHE / "build" / source


def update(source: str) -> None:
    """Builds SOURCE.cpp, unless that was last done with the same command on the same text."""
    if source == "tool":
        subprocess.check_call([PROJECT / "examples/run", "--version"], stdout=subprocess.DEVNULL)
        return
    file = BENCHMARKS / f"{source}.cpp"
    inputs = [file, *BENCHMARKS.glob("*/*.hpp")]
    if source.startswith("jobs/"):
        inputs += (PROJECT / "include").rglob("*.*")
        flags = [*DISCERN_FLAGS, f"-I{PROJECT}/include"]
    else:
        flags = [*PEER_FLAGS, "-idirafter", f"{sys.prefix}/include", *PEER_LIBRARIES.get(source, [])]
    packages = ["eigen3", *(["ompi-cxx"] if source == "jobs/ranks" else [])]
    flags += subprocess.check_output(["pkg-config", "--cflags", "--libs", *packages], text=True).split()
    target = executable(source)
    command = [COMPILER, "-std=c++20", str(file), *flags, "-o", str(target)]

    digest = hashlib.sha256(b"".join([repr(command).encode(), *map(Path.read_bytes, sorted(inputs))])).hexdigest()
    stamp = target.with_suffix(".stamp")
    if not (stamp.exists() and stamp.read_text() == digest):
        print(f"Building {source}.cpp", file=sys.stderr)
        target.parent.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        subprocess.check_call(command)
        stamp.write_text(digest)
