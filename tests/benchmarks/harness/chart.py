"""Draws docs/speed.svg, the README's chart, from the tables of docs/performance.md."""

import math
import re
from statistics import geometric_mean

JOBS = {
    "knn": "k-NN",
    "svm": "SVM",
    "kmeans": "k-means",
    "mixture": "Gaussian mixtures",
    "bayes": "Nearest mean, Bayes",
    "linear": "Linear classifiers",
    "tuning": "Tuning",
    "one-query": "One query at a time",
}
TICKS = [1, 2, 5, 10, 20, 50, 100]
LEFT, WIDTH, TOP, STEP = 210, 470, 58, 30
BLUE, GREY = "#0b62b0", "#59636e"


def ratios(page: str, table: str) -> list[float]:
    text = page.split(f"<!-- table {table} -->")[1].split("<!-- end -->")[0]
    return [float(ratio) for ratio in re.findall(r"^(?:\|[^|]*){4}\| ([\d.]+)× \|", text, re.MULTILINE)]


def place(ratio: float) -> float:
    return round(LEFT + WIDTH * math.log(min(max(ratio, 1), TICKS[-1]), TICKS[-1]), 1)


def label(x: float, y: float, text: str, style: str) -> str:
    return f'<text x="{x}" y="{y}" {style}>{text}</text>'


def draw(page: str) -> str:
    bottom = TOP + STEP * len(JOBS)
    title = "Times faster than the fastest peer: the geometric mean, and a dot for each row"
    marks = ['<rect width="100%" height="100%" rx="6" fill="#fff"/>', label(12, 26, title, 'font-weight="600"')]
    for tick in TICKS:
        marks.append(f'<path d="M{place(tick)} {TOP - 12}V{bottom - 12}" stroke="#d8dee4"/>')
        marks.append(label(place(tick), bottom + 6, f"{tick}×", f'text-anchor="middle" fill="{GREY}"'))
    for number, (table, name) in enumerate(JOBS.items()):
        y, rows = TOP + STEP * number, ratios(page, table)
        if not rows:
            continue
        mean = geometric_mean(rows)
        marks.append(label(12, y + 5, name, ""))
        marks.append(label(LEFT - 10, y + 5, f"{mean:.1f}×", f'text-anchor="end" font-weight="600" fill="{BLUE}"'))
        marks.append(f'<path d="M{LEFT} {y}H{place(mean)}" stroke="#a9cdee" stroke-width="18"/>')
        marks += [f'<circle cx="{place(row)}" cy="{y}" r="3" fill="{BLUE}"/>' for row in rows]
    size = f'viewBox="0 0 {LEFT + WIDTH + 30} {bottom + 20}" width="{LEFT + WIDTH + 30}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#1f2328">'
    return "\n".join([head, *marks, "</svg>\n"])
