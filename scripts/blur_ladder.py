"""Show the 3x3 blur's ladder from rayweld-bench's JSON: as a table, a chart and a scanline race.

rayweld-bench --benchmark_filter='blur3/|copy' --benchmark_out=cases.json
scripts/blur_ladder.py cases.json --chart ladder.svg --race race.gif
"""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFilter, ImageFont

MICROSECONDS = {"ns": 1e-3, "us": 1.0, "ms": 1e3, "s": 1e6}
OURS_CPU = "cpu/blur3/rgb24/4k"
OURS_GPU = "gpu/blur3/rgb24/4k"
LABELS = {
    "peer/loop/blur3/rgb24/4k": "CPU: plain loop, one thread",
    "peer/opencv/blur3/rgb24/4k": "CPU: OpenCV",
    OURS_CPU: "CPU: rayweld",
    "peer/triple_texture/blur3/rgb24/4k": "RGB24 as a texture of triple width",
    "peer/pad_on_gpu/blur3/rgb24/4k": "Pad to RGBX on the GPU, then a texture",
    "peer/texture/blur3/rgbx/4k": "RGBX texture (with transfers: padded on the CPU)",
    "peer/naive/blur3/rgb24/4k": "Naive global-memory kernel",
    "peer/tiled16/blur3/rgb24/4k": "16x16 tiled kernel",
    "peer/npp/blur3/rgb24/4k": "NPP",
    OURS_GPU: "rayweld",
    "peer/copy/rgb24/4k": "A copy, without any blur",
}


@dataclass(frozen=True)
class Rung:
    case: str
    alone_us: float
    with_transfers_us: float | None


def read_rungs(path: Path) -> tuple[list[Rung], str]:
    """Return the cases that ran, the slowest first, and the machine in words."""
    results = json.loads(path.read_text())
    times = {
        case["name"].split("/iterations:")[0]: case["real_time"] * MICROSECONDS[case["time_unit"]]
        for case in results["benchmarks"]
        if not case.get("error_occurred")
    }
    rungs = []
    for case in LABELS.keys() & times.keys():
        on_cpu = LABELS[case].startswith("CPU")  # Its frame is where it needs to be already.
        rungs.append(
            Rung(case, times[case], times.get(case + ("" if on_cpu else "_with_transfers")))
        )
    context = results["context"]
    machine = f"{context['gpu']}, {context['threads']} CPU threads"
    return sorted(rungs, key=lambda rung: (-rung.alone_us, rung.case)), machine


def figure_of(microseconds: float | None) -> str:
    if microseconds is None:
        return ""
    return f"{microseconds:,.0f}" if microseconds >= 100 else f"{microseconds:.1f}"


def table(rungs: list[Rung]) -> str:
    lines = ["| Method | Frame in place (µs) | With transfers (µs) |", "|---|--:|--:|"]
    for rung in rungs:
        figures = map(figure_of, (rung.alone_us, rung.with_transfers_us))
        lines.append(f"| {LABELS[rung.case]} | {' | '.join(figures)} |")
    return "\n".join(lines)


def draw_chart(path: Path, rungs: list[Rung], machine: str) -> None:
    figure = Figure(figsize=(11, 4.6), layout="constrained")
    figure.suptitle(f"3x3 blur of one 3840x2160 RGB24 frame ({machine})")
    columns = {
        "Frame in place": [rung.alone_us for rung in rungs],
        "From and to host memory": [rung.with_transfers_us or np.nan for rung in rungs],
    }
    colours = ["#e8710a" if rung.case in (OURS_CPU, OURS_GPU) else "#9aa5b1" for rung in rungs]
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, (title, times) in zip(panels, columns.items(), strict=True):
        bars = axes.barh([LABELS[rung.case] for rung in rungs], times, color=colours, log=True)
        axes.bar_label(bars, [figure_of(time) for time in times], padding=3)
        axes.set(title=title, xlabel="µs, logarithmic")
        axes.set_xlim(rungs[-1].alone_us / 2, 6 * rungs[0].alone_us)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ladder"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def draw_race(path: Path, racers: list[Rung]) -> None:
    """Each side blurs frame after frame at its measured rate, until the slower has done one."""
    width, height, header, steps = 320, 180, 44, 120
    rows, columns = np.indices((height, width))
    sharp = Image.fromarray(np.where((rows // 12 + columns // 12) % 2, 90, 30).astype(np.uint8))
    blurred = sharp.filter(ImageFilter.GaussianBlur(3)).point(lambda level: level // 12 * 12 + 120)
    font = ImageFont.load_default(15)
    slowest_us = max(racer.alone_us for racer in racers)
    pictures = []
    for step in range(steps + 1):
        picture = Image.new("L", (2 * width + 8, header + height))
        pen = ImageDraw.Draw(picture)
        pen.fontmode = "1"
        for side, racer in enumerate(racers):
            left = side * (width + 8)
            frames, part = divmod(step / steps * (slowest_us / racer.alone_us), 1)
            line = height if step == steps else round(part * height)
            picture.paste(sharp, (left, header))
            picture.paste(blurred.crop((0, 0, width, line)), (left, header))
            pen.line((left, header + line, left + width - 1, header + line), 255, 2)
            name = "GPU: rayweld" if racer.case == OURS_GPU else LABELS[racer.case]
            text = f"{name}, {figure_of(racer.alone_us)} us a frame\nFrames done: {frames:.0f}"
            pen.text((left + 4, 3), text, 255, font)
        pictures.append(picture)
    delays_ms = [50] * steps + [2000]
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=delays_ms, loop=0)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path, help="the JSON from rayweld-bench")
    parser.add_argument("--chart", type=Path, help="an SVG or PNG file to write")
    parser.add_argument("--race", type=Path, help="a GIF file to write")
    parser.add_argument(
        "--racers", nargs=2, choices=LABELS, default=[OURS_CPU, OURS_GPU], metavar="CASE"
    )
    args = parser.parse_args()
    try:
        rungs, machine = read_rungs(args.cases)
    except (OSError, ValueError, KeyError) as error:
        parser.error(f"{args.cases}: {error!r}; pass a file from rayweld-bench --benchmark_out")
    by_case = {rung.case: rung for rung in rungs}
    needed = args.racers if args.race else [] if rungs else [OURS_CPU]
    if missing := [case for case in needed if case not in by_case]:
        parser.error(f"{args.cases} has no time for {missing[0]}; run that case")
    print(table(rungs))
    if args.chart:
        draw_chart(args.chart, rungs, machine)
    if args.race:
        draw_race(args.race, [by_case[case] for case in args.racers])
    return 0


if __name__ == "__main__":
    sys.exit(main())
