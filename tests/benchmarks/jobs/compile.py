"""Compiling a program that includes discern.hpp and fits one SVM, against one that only uses Eigen."""

import subprocess

import numpy as np
from harness import build
from harness.data import Data
from harness.job import Answer, Peer, Row, Verdict
from harness.race import Trial


def compiled(name: str, source: str) -> Peer:
    def run(trial: Trial) -> Answer:
        program = trial.scratch / "program"
        eigen = subprocess.check_output(["pkg-config", "--cflags", "eigen3"], text=True).split()
        flags = ["-std=c++20", *build.DISCERN_FLAGS, f"-I{build.PROJECT}/include", *eigen]
        trial.time(lambda: subprocess.check_call([build.COMPILER, *flags, build.BENCHMARKS / source, "-o", program]))
        return {"status": np.array(subprocess.call([program]))}

    return Peer(name, run)


DISCERN = compiled("discern", "jobs/compile.cpp")
ROWS = [Row("compile", None, "one SVM", {}, [compiled("bare Eigen", "peers/bare_eigen.cpp")])]


def check(_row: Row, _data: Data, ours: Answer, _theirs: Answer | None) -> Verdict:
    return Verdict(bool(ours["status"] == 0), f"the program ends with status {ours['status']}")
