"""Merges Verilator's coverage counts into report.md: coverage_report.py RTL_FOLDER COUNTS_FOLDER.

A point counts as covered if any instance, with any parameters, reached it. Points that Verilator
can never count are left out, and the report says how many. The harness gives assertions no points.
It fails if a layer is below the goal, or has a module with procedural code that no test ran.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

GOAL = 0.95
KINDS = ("line", "branch")


class Point(NamedTuple):
    file: str
    line: int
    column: int
    kind: str
    label: str


def read_counts(folder: Path) -> Counter[Point]:
    # Most rows repeat from one simulation to the next, so each is taken apart only once.
    rows: Counter[str] = Counter()
    for path in folder.glob("*.dat"):
        for row in path.read_text().splitlines():
            if row.startswith("C '"):
                keys, count = row[3:].rsplit("' ", 1)
                rows[keys] += int(count)
    counts: Counter[Point] = Counter()
    for keys, hits in rows.items():
        key = dict(pair.split("\x02", 1) for pair in keys.split("\x01")[1:])
        counts[Point(Path(key["f"]).name, int(key["l"]), int(key["n"]), key["t"], key["o"])] += hits
    return counts


def logic_of(path: Path) -> str:
    """A file's text above its assertions."""
    return path.read_text().partition("`ifndef SYNTHESIS")[0]


def elaboration_lines(text: str) -> set[int]:
    """The lines of functions that only compute localparams, and so never run in simulation."""
    at_run_time = re.sub(r"localparam\b[^;]*;", "", text)
    lines: set[int] = set()
    for function in re.finditer(r"function [^(;]*?(\w+)\(.*?endfunction", text, re.DOTALL):
        if len(re.findall(rf"\b{function[1]}\(", at_run_time)) == 1:
            first, last = (text.count("\n", 0, place) + 1 for place in function.span())
            lines.update(range(first, last + 1))
    return lines


def can_count(point: Point, text: str) -> bool:
    # Verilator puts the counter of an arm after its last statement, even if that is a return.
    returns = point.label in ("if", "case") and "return " in text.splitlines()[point.line - 1]
    return not returns and point.line not in elaboration_lines(text)


def share(counts: Counter[Point], kind: str, files: set[str]) -> tuple[int, int]:
    hits = [count for point, count in counts.items() if point.kind == kind and point.file in files]
    return sum(count > 0 for count in hits), len(hits)


def table_row(name: str, counts: Counter[Point], files: set[str]) -> str:
    shares = (share(counts, kind, files) for kind in KINDS)
    cells = (f"{hit} of {total}, {hit / total:.1%}" if total else "" for hit, total in shares)
    return f"| {name} | {' | '.join(cells)} |"


def shortfalls(layer: str, counts: Counter[Point], files: set[str]) -> list[str]:
    shares = {kind: share(counts, kind, files) for kind in KINDS}
    return [
        f"{layer} is below {GOAL:.0%} in {kind} coverage."
        for kind, (hit, total) in shares.items()
        if hit < GOAL * total
    ]


def main(rtl: Path, folder: Path) -> int:
    texts = {path.name: logic_of(path) for path in rtl.rglob("*.sv")}
    counts = Counter({point: n for point, n in read_counts(folder).items() if point.file in texts})
    unreached = (point for point, count in counts.items() if count == 0)
    uncountable = [point for point in unreached if not can_count(point, texts[point.file])]
    for point in uncountable:
        del counts[point]

    procedural = {name for name, text in texts.items() if re.search(r"\balways_", text)}
    never_run = procedural - {point.file for point in counts}
    vendor_cell = re.compile("|".join(rf"\b{path.stem}\b" for path in rtl.rglob("*.v")))
    boards = {name for name in never_run if vendor_cell.search(texts[name])}

    layers = {d.name: {f.name for f in d.rglob("*.sv")} for d in sorted(rtl.iterdir())}
    faults = [fault for name, files in layers.items() for fault in shortfalls(name, counts, files)]
    faults += [f"No test ran {name}." for name in sorted(never_run - boards)]

    summary = ["| layer | lines | branches |", "|---|---|---|"]
    summary += [table_row(name, counts, files) for name, files in layers.items() if files]
    summary += [table_row("all", counts, set(texts)), ""]
    summary += [f"Left out: {len(uncountable)} points after a return or used only in elaboration."]
    summary += [f"Left out for want of models of vendors' cells: {', '.join(sorted(boards))}."]
    summary += ["", *(faults or [f"Every layer has {GOAL:.0%} of its lines and of its branches."])]
    missed = [f"- {p.file}:{p.line} ({p.label})" for p in sorted(counts) if counts[p] == 0]
    report = ["# Coverage of rtl/", "", *summary, "", "## Not reached", "", *missed, ""]
    (folder / "report.md").write_text("\n".join(report))
    print(*summary, f"\nWhat was not reached is in {folder / 'report.md'}", sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
