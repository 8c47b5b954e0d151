"""What a job is made of: rows, the peers of each row, and a check of the answers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from harness.data import Data

if TYPE_CHECKING:
    from harness.race import Trial

# What a contestant found, by name: labels, centres, coefficients.
Answer = dict[str, np.ndarray]


@dataclass(frozen=True)
class Peer:
    """A contestant. `run` times its work with the trial's clock and returns its answer."""

    name: str  # Its first word is the library.
    run: Callable[["Trial"], Answer]
    source: str = ""  # The C++ program that it needs built.


@dataclass(frozen=True)
class Row:
    """One task on one data set."""

    table: str  # The name in the markers of docs/performance.md.
    data: str | None  # None where the programs make their own input.
    task: str
    options: dict[str, Any]  # The C++ programs get them as NAME=VALUE.
    peers: list[Peer] = field(default_factory=list)  # The likely fastest first, since it sets the others' deadline.
    per: int = 1  # Times are shown divided by this.

    @property
    def name(self) -> str:
        return ", ".join(filter(None, (self.data, self.task)))

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.data, self.task, self.table)


@dataclass(frozen=True)
class Verdict:
    passed: bool
    evidence: str

    def __and__(self, other: "Verdict") -> "Verdict":
        return Verdict(self.passed and other.passed, f"{self.evidence}; {other.evidence}")

    def __or__(self, other: "Verdict") -> "Verdict":
        return Verdict(self.passed or other.passed, f"{self.evidence}; {other.evidence}")


def program(name: str, source: str, **options: str) -> Peer:
    """A peer that is the C++ program peers/SOURCE.cpp."""
    return Peer(name, lambda trial: trial.run_program(f"peers/{source}", options), f"peers/{source}")


def estimator(name: str, make: Callable[[], Any]) -> Peer:
    """A peer with scikit-learn's interface, timed over fitting and predicting."""

    def run(trial: "Trial") -> Answer:
        data = trial.data
        return {"labels": trial.time(lambda: make().fit(data.X, data.y).predict(data.Q))}

    return Peer(name, run)


def accuracy(data: Data, answer: Answer) -> float:
    labels = answer["labels"].ravel()
    return float(np.mean(labels == data.truth[: len(labels)]))


def reaches(data: Data, ours: Answer, published: float) -> Verdict:
    """Compares with a known accuracy, allowing for different tie rules."""
    found = accuracy(data, ours)
    return Verdict(found >= published - 0.003, f"accuracy {found:.4f} (known {published:g})")


def as_accurate(data: Data, ours: Answer, theirs: Answer | None, slack: float = 0.001) -> Verdict:
    found = accuracy(data, ours)
    if theirs is None:
        return Verdict(True, f"accuracy {found:.4f}")
    rival = accuracy(data, theirs)
    return Verdict(found >= rival - slack, f"accuracy {found:.4f} (peer {rival:.4f})")


def as_low(
    name: str, measure: Callable[[Answer], float], ours: Answer, theirs: Answer | None, slack: float = 1e-4
) -> Verdict:
    """Recomputes a minimised objective from both answers. `slack` is relative."""
    found = measure(ours)
    if theirs is None:
        return Verdict(bool(np.isfinite(found)), f"{name} {found:.7g}")
    rival = measure(theirs)
    return Verdict(found <= rival + slack * abs(rival), f"{name} {found:.7g} (peer {rival:.7g})")
