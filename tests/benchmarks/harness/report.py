"""Turns results into Markdown tables, and puts them between their markers in docs/performance.md."""

import re
import textwrap
from dataclasses import dataclass, field
from statistics import geometric_mean

from harness import build, chart, machine
from harness.job import Row, Verdict
from harness.race import Result, fastest

PAGE = build.PROJECT / "docs" / "performance.md"


@dataclass
class Outcome:
    row: Row
    skipped: str = ""  # The reason.
    ours: Result = field(default_factory=lambda: Result("discern"))
    ours_avx2: Result | None = None
    peers: list[Result] = field(default_factory=list)
    verdict: Verdict = field(default_factory=lambda: Verdict(True, ""))


def duration(seconds: float) -> str:
    units = [("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)]
    unit, size = next(((unit, size) for unit, size in units if seconds >= size), ("ns", 1e-9))
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def progress(outcome: Outcome) -> str:
    """Every contestant's time, for whoever watches the run."""

    def times(result: Result) -> str:
        phases = [f"{phase} {duration(time / outcome.row.per)}".strip() for phase, time in result.seconds.items()]
        return f"{result.name} {', '.join(phases) or 'cut off'}"

    return f"{outcome.row.name}: {outcome.skipped or '; '.join(map(times, [outcome.ours, *outcome.peers]))}"


def table(outcomes: list[Outcome]) -> str:
    lines: list[dict[str, str]] = []
    ratios: dict[str, list[float]] = {}  # By column.
    for outcome in outcomes:
        row, verdict = outcome.row, outcome.verdict
        if outcome.skipped:
            lines.append({"row": row.name, "answer": f"skipped: {outcome.skipped}"})
        answer = f"{'ok' if verdict.passed else '**failed**'}: {verdict.evidence}"
        for phase, seconds in outcome.ours.seconds.items():
            line = {"row": f"{row.name}, {phase}" if phase else row.name, "answer": answer}
            line["discern"] = duration(seconds / row.per)
            if peer := fastest(outcome.peers, phase):
                line |= {"fastest peer": peer.name, "its time": duration(peer.seconds[phase] / row.per)}
                for column, ours in {"ratio": outcome.ours, "with `DISCERN_ISA=avx2`": outcome.ours_avx2}.items():
                    if ours:
                        ratios.setdefault(column, []).append(peer.seconds[phase] / ours.seconds[phase])
                        line[column] = f"{ratios[column][-1]:.2f}×"
            lines.append(line)
            answer = "as above"
    if any(len(values) > 1 for values in ratios.values()):
        means = {column: f"**{geometric_mean(values):.2f}×**" for column, values in ratios.items()}
        lines.append({"row": "**geometric mean**"} | means)

    columns = ["row", "discern", *(["fastest peer", "its time"] if ratios else []), *ratios, "answer"]
    rule = ["---" if column in ("row", "fastest peer", "answer") else "--:" for column in columns]
    cells = [columns, rule, *([line.get(column, "") for column in columns] for line in lines)]
    peers = {peer.name.split()[0] for outcome in outcomes for peer in outcome.peers}
    caption = textwrap.fill(machine.describe(peers), 120, break_on_hyphens=False)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells) + "\n\n" + caption


def tables(outcomes: list[Outcome]) -> dict[str, str]:
    names = dict.fromkeys(outcome.row.table for outcome in outcomes)
    return {name: table([outcome for outcome in outcomes if outcome.row.table == name]) for name in names}


def publish(tables: dict[str, str]) -> None:
    page = PAGE.read_text(encoding="utf-8")
    for name, text in tables.items():
        place = re.search(rf"<!-- table {name} -->\n(.*?)<!-- end -->", page, re.DOTALL)
        if not place:
            raise SystemExit(f"{PAGE} needs the lines <!-- table {name} --> and <!-- end -->")
        page = f"{page[: place.start(1)]}\n{text}\n\n{page[place.end(1) :]}"
    PAGE.write_text(page, encoding="utf-8")
    PAGE.with_name("speed.svg").write_text(chart.draw(page), encoding="utf-8")
