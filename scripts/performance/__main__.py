"""Refill the tables and pictures of docs/performance.md from the benchmarks' JSON.

Each table stands under a line such as `<!-- table: stages -->`. One whose cases did not all run is
left as it is, and the status is then 1.
"""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path

from . import features, images, ladder, reconstruction, solvers
from .results import Cases, Rows, time

PAGE = Path(__file__).resolve().parents[2] / "docs/performance.md"
TABLE = re.compile(r"^(<!-- table: (\w+) -->\n)(?:\|.*\n)*", re.MULTILINE)


def machine(cases: Cases) -> Rows:
    context = cases[ladder.OURS_GPU]["context"]
    host = f"{context['threads']} threads, {context['simd_target']}"
    return [["Measured on", "GPU", "Host"], [context["date"][:10], context["gpu"], host]]


def others(cases: Cases) -> Rows:
    """What no table above it shows."""
    rows = [[f"`{name}`", time(case["ms"])] for name, case in sorted(cases.not_shown().items())]
    return [["Case", "Time (ms)"], *rows]


TABLES: dict[str, Callable[[Cases], Rows]] = {
    table.__name__: table
    for table in (
        machine,
        others,
        *reconstruction.TABLES,
        *features.TABLES,
        *images.TABLES,
        *solvers.TABLES,
    )
}


def refill(page: str, cases: Cases) -> tuple[str, list[str]]:
    """Also returns the names of the tables that were left."""
    left: list[str] = []

    def replace(found: re.Match[str]) -> str:
        table = TABLES[found[2]]
        if table is others and left:  # It would lose rows, or gain those of the tables left.
            return found[0]
        try:
            heading, *rows = table(cases)
        except KeyError as missing:
            print(f"{found[2]}: left as it is, for want of {missing}", file=sys.stderr)
            left.append(found[2])
            return found[0]
        lines = [f"| {' | '.join(row)} |\n" for row in (heading, *rows)]
        lines.insert(1, "|---|" + "--:|" * (len(heading) - 1) + "\n")
        return found[1] + "".join(lines)

    return TABLE.sub(replace, page), left


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="the JSON files of `./run bench`")
    parser.add_argument("--page", type=Path, default=PAGE, help="the Markdown file to rewrite")
    args = parser.parse_args()
    cases = Cases()
    for path in args.results:
        try:
            cases.read(path)
        except (OSError, ValueError, KeyError) as error:
            parser.error(f"{path}: {error!r}; pass a file that `./run bench` wrote")
    page, left = refill(args.page.read_text(), cases)
    args.page.write_text(page)
    if "table: ladder" in page and "ladder" not in left:
        ladder.draw(args.page.parent, cases)
    return 1 if left else 0


if __name__ == "__main__":
    sys.exit(main())
