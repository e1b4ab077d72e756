"""Merges Verilator's coverage counts into report.md: coverage_report.py RTL_FOLDER COUNTS_FOLDER.

A point counts as covered if any instance, with any parameters, reached it. Points that Verilator
can never count are left out, and the report says how many.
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
    counts: Counter[Point] = Counter()
    for path in folder.glob("*.dat"):
        for row in path.read_text().splitlines():
            if not row.startswith("C '"):
                continue
            keys, count = row[3:].rsplit("' ", 1)
            key = dict(pair.split("\x02", 1) for pair in keys.split("\x01")[1:])
            point = Point(Path(key["f"]).name, int(key["l"]), int(key["n"]), key["t"], key["o"])
            counts[point] += int(count)
    return counts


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


def main(rtl: Path, folder: Path) -> int:
    counts = read_counts(folder)
    texts = {path.name: path.read_text() for path in rtl.rglob("*.sv")}
    unreached = (point for point, count in counts.items() if count == 0 and point.file in texts)
    uncountable = [point for point in unreached if not can_count(point, texts[point.file])]
    for point in uncountable:
        del counts[point]
    layers = {d.name: {f.name for f in d.rglob("*.sv")} for d in sorted(rtl.iterdir())}
    everything = set(texts)
    summary = ["| layer | lines | branches |", "|---|---|---|"]
    summary += [table_row(name, counts, files) for name, files in layers.items() if files]
    summary += [table_row("all", counts, everything), ""]
    summary += [f"Left out: {len(uncountable)} points after a return or used only in elaboration."]
    missed = [
        f"- {point.file}:{point.line} ({point.label})"
        for point in sorted(counts)
        if counts[point] == 0 and point.file in everything
    ]
    pointless = sorted(everything - {point.file for point in counts})
    report = ["# Coverage of rtl/", "", *summary, "", "## Not reached", "", *missed]
    report += ["", "## Files with no coverage point in any test", "", ", ".join(pointless), ""]
    (folder / "report.md").write_text("\n".join(report))
    print(*summary, f"\nWhat was not reached is in {folder / 'report.md'}", sep="\n")
    shares = [share(counts, kind, everything) for kind in KINDS]
    return 0 if all(total > 0 and hit >= GOAL * total for hit, total in shares) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])))
