"""Races discern against its peers, checks the answers and writes the tables of docs/performance.md."""

import argparse
import importlib
import os
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import CalledProcessError

from harness import build, data, machine, race, report
from harness.job import Row
from sklearn.exceptions import ConvergenceWarning

JOBS = sorted(file.stem.replace("_", "-") for file in (build.BENCHMARKS / "jobs").glob("*.py"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/benchmarks/run", description=__doc__)
    parser.add_argument("jobs", nargs="*", choices=JOBS, metavar="JOB", help=f"{', '.join(JOBS)}; all by default")
    parser.add_argument("--rows", nargs="+", metavar="NAME", help="only these: a data set, a table or a row's name")
    parser.add_argument("--data", type=Path, metavar="DIR", help="a folder with a9a and a9a.t, letter.csv and so on")
    parser.add_argument("--no-peers", action="store_true", help="run discern alone")
    steps = parser.add_mutually_exclusive_group()
    steps.add_argument("--build-only", action="store_true", help="build the programs and run nothing")
    steps.add_argument("--no-build", action="store_true", help="run the programs as they were last built")
    arguments = parser.parse_args()
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"--data: {arguments.data} is not a folder")
    return arguments


def chosen_rows(jobs: list[str], names: list[str] | None) -> dict[str, list[Row]]:
    rows = {job: importlib.import_module(f"jobs.{job}").ROWS for job in jobs}
    if not names:
        return rows
    everything = [row for job in jobs for row in rows[job]]
    for name in names:
        if not any(row.is_called(name) for row in everything):
            sys.exit(f"No row is called '{name}'. The rows are:\n" + "\n".join(f"  {row.name}" for row in everything))
    rows = {job: [row for row in rows[job] if any(map(row.is_called, names))] for job in jobs}
    return {job: rows[job] for job in jobs if rows[job]}


def build_programs(rows: dict[str, list[Row]], with_peers: bool) -> None:
    sources = {race.discern(job).source for job in rows}
    if with_peers:
        sources |= {peer.source for job in rows for row in rows[job] for peer in row.peers}
    with ThreadPoolExecutor(machine.CORES) as pool:
        list(pool.map(build.update, sorted(sources - {""}, reverse=True)))


def run_row(job: str, row: Row, arguments: argparse.Namespace) -> report.Outcome:
    if row.data and (absent := race.compute(lambda: data.why_absent(row.data, arguments.data))):
        return report.Outcome(row, skipped=absent)
    arrays = data.load(row.data, arguments.data) if row.data else None
    check = importlib.import_module(f"jobs.{job}").check
    outcome = report.Outcome(row)

    with tempfile.TemporaryDirectory() as scratch:
        outcome.ours = race.enter(race.discern(job), row, arrays, Path(scratch), [])
        if not arguments.no_peers:
            if machine.HAS_AVX512:
                outcome.ours_avx2 = race.enter(race.discern(job, "avx2"), row, arrays, Path(scratch), [])
            for peer in row.peers:
                outcome.peers.append(race.enter(peer, row, arrays, Path(scratch), outcome.peers))

    rival = race.fastest([peer for peer in outcome.peers if peer.answer], next(iter(outcome.ours.seconds)))
    outcome.verdict = race.compute(lambda: check(row, arrays, outcome.ours.answer, rival and rival.answer))
    return outcome


def is_official(arguments: argparse.Namespace) -> bool:
    """Whether this run may write the page: all rows, all peers, today's code and the whole processor."""
    capped = "DISCERN_ISA" in os.environ or "OMP_NUM_THREADS" in os.environ
    return not (arguments.rows or arguments.no_peers or arguments.no_build or capped)


def main() -> int:
    arguments = parse_arguments()
    warnings.simplefilter("ignore", ConvergenceWarning)  # Rows with a fixed number of iterations stop short by design.
    rows = chosen_rows([job.replace("-", "_") for job in arguments.jobs or JOBS], arguments.rows)
    try:
        if not arguments.no_build:
            build_programs(rows, with_peers=not arguments.no_peers)
    except CalledProcessError:
        return 1
    if arguments.build_only:
        return 0

    failures = []
    for job in rows:
        outcomes = []
        for row in rows[job]:
            try:
                outcomes.append(run_row(job, row, arguments))
            except ChildProcessError as error:
                failures.append(f"{job}: {row.name}: {error}")
                continue
            print(report.progress(outcomes[-1]), file=sys.stderr)
        failures += [f"{job}: {done.row.name}: {done.verdict.evidence}" for done in outcomes if not done.verdict.passed]
        tables = report.tables(outcomes)
        for name, table in tables.items():
            print(f"\n## {name}\n\n{table}\n", flush=True)
        if len(outcomes) == len(rows[job]) and is_official(arguments):
            report.publish(tables)
    for failure in failures:
        print(f"Failed: {failure}", file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
