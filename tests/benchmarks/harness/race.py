"""Runs the contestants of one row, each in a process of its own.

The main process loads the libraries and the data and computes nothing, so it has no threads and is safe to fork.
Each contestant then starts with everything loaded, and its threads are gone before the next one starts.
"""

import importlib
import math
import multiprocessing
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from harness import build
from harness.data import FOLDER, Data, read_array
from harness.job import Answer, Peer, Row

T = TypeVar("T")

MOST_RUNS = 20
REPEAT_SECONDS = 1.5  # A call is repeated until this much time is spent on it.
CUT_OFF_FACTOR = 1.1
CUT_OFF_GRACE = 0.4  # Seconds for what only a first run pays: starting threads, touching pages.


@dataclass
class Result:
    name: str
    seconds: dict[str, float] = field(default_factory=dict)  # By phase. A phase that was cut off is missing.
    answer: Answer | None = None


@dataclass
class Trial:
    """A contestant's view of a row, and its clock."""

    row: Row
    data: Data
    scratch: Path  # Shared by the row's contestants.
    earlier: list[Result]  # The peers that have run so far.
    pipe: Connection

    def deadline(self, phase: str) -> float:
        """The seconds after which this contestant cannot be the fastest; 0 for no limit, as setitimer has it."""
        leader = fastest(self.earlier, phase)
        return CUT_OFF_FACTOR * leader.seconds[phase] + CUT_OFF_GRACE if leader else 0

    def budget(self, phase: str) -> float:
        return min(REPEAT_SECONDS, self.deadline(phase) or math.inf)

    def time(self, call: Callable[[], T], phase: str = "") -> T:
        """Records the best time of `call`. The alarm ends the process if the first run misses the deadline."""
        times: list[float] = []
        signal.setitimer(signal.ITIMER_REAL, self.deadline(phase))
        while len(times) < MOST_RUNS and sum(times) < self.budget(phase):
            start = time.perf_counter()
            value = call()
            times.append(time.perf_counter() - start)
            signal.setitimer(signal.ITIMER_REAL, 0)
        self.pipe.send((phase, min(times)))
        return value

    def run_program(self, source: str, options: dict[str, str]) -> Answer:
        """Runs a program written on program.hpp, which keeps time by the same rules."""
        output = Path(tempfile.mkdtemp(dir=self.scratch))
        arguments = {"data": FOLDER / str(self.row.data), "output": output, "scratch": self.scratch}
        clock = {"runs": MOST_RUNS, "budget": self.budget(""), "deadline": self.deadline("")}
        arguments |= clock | self.row.options | options
        launcher = [build.PROJECT / "tests/mpi/launch", str(arguments["ranks"])] if "ranks" in arguments else []
        command = [*launcher, build.executable(source), *(f"{name}={value}" for name, value in arguments.items())]
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
        if done.returncode == -signal.SIGALRM:
            signal.raise_signal(signal.SIGALRM)
        if done.returncode:
            sys.exit(f"{source} ended with status {done.returncode}")
        for line in done.stdout.splitlines():
            seconds, _, phase = line.partition(" ")
            self.pipe.send((phase, float(seconds)))
        return {file.stem: read_array(file) for file in output.iterdir()}


def in_child(work: Callable[[Connection], None]) -> list[Any]:
    """Calls `work` in a forked process, and returns what it sent before it ended or was cut off."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work, args=(writer,))
    child.start()
    writer.close()
    messages = []
    try:
        while True:
            messages.append(reader.recv())
    except EOFError:
        child.join()
    if child.exitcode not in (0, -signal.SIGALRM):
        raise ChildProcessError(f"a process ended with status {child.exitcode}")
    return messages


def compute(call: Callable[[], T]) -> T:
    """Returns `call()`, keeping any threads that it starts out of this process."""
    return in_child(lambda pipe: pipe.send(call()))[0]


def enter(peer: Peer, row: Row, data: Data, scratch: Path, earlier: list[Result]) -> Result:
    """Runs one contestant."""
    sent = dict(in_child(lambda pipe: pipe.send((None, peer.run(Trial(row, data, scratch, earlier, pipe))))))
    answer = sent.pop(None, None)
    return Result(peer.name, sent, answer)


def discern(job: str, isa: str | None = None) -> Peer:
    """The program jobs/JOB.cpp, unless the job's module has its own contestant, `DISCERN`."""
    own = getattr(importlib.import_module(f"jobs.{job}"), "DISCERN", None)

    def run(trial: Trial) -> Answer:
        if isa:
            os.environ["DISCERN_ISA"] = isa
        return own.run(trial) if own else trial.run_program(f"jobs/{job}", {})

    return Peer("discern", run, own.source if own else f"jobs/{job}")


def fastest(results: list[Result], phase: str) -> Result | None:
    finished = [result for result in results if phase in result.seconds]
    return min(finished, key=lambda result: result.seconds[phase], default=None)
