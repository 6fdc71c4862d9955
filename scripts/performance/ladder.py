"""The 3x3 blur from a plain loop to a copy, as a chart and as a scanline race."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from .results import Cases, time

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


def read_rungs(cases: Cases) -> list[Rung]:
    """The slowest first. Only the peers may be missing."""
    rungs = []
    for case, label in LABELS.items():
        ms = cases.ms(case) if case.startswith("peer/") else cases[case]["ms"]
        # On the CPU a frame is where it needs to be already.
        whole_ms = ms if label.startswith("CPU") else cases.ms(f"{case}_with_transfers")
        if ms is not None:
            rungs.append(Rung(case, 1000 * ms, whole_ms and 1000 * whole_ms))
    return sorted(rungs, key=lambda rung: (-rung.alone_us, rung.case))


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
        axes.bar_label(bars, [*map(time, times)], padding=3)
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
            text = f"{name}, {time(racer.alone_us)} us a frame\nFrames done: {frames:.0f}"
            pen.text((left + 4, 3), text, 255, font)
        pictures.append(picture)
    delays_ms = [50] * steps + [2000]
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=delays_ms, loop=0)


def draw(folder: Path, cases: Cases) -> None:
    rungs = read_rungs(cases)
    machine = "{gpu}, {threads} CPU threads".format(**cases[OURS_GPU]["context"])
    draw_chart(folder / "blur-ladder.svg", rungs, machine)
    by_case = {rung.case: rung for rung in rungs}
    draw_race(folder / "blur-race.gif", [by_case[OURS_CPU], by_case[OURS_GPU]])
