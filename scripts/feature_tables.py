"""Refill the tables of docs/performance/features.md from the benchmarks' JSON.

Each table stands under a line such as `<!-- table: stages -->`. One whose cases did not all run is
left as it is.
"""

from __future__ import annotations

import argparse
import json
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

PAGE = Path(__file__).resolve().parent.parent / "docs/performance/features.md"
TABLE = re.compile(r"^(<!-- table: (\w+) -->\n)(?:\|.*\n)*", re.MULTILINE)
MILLISECONDS = {"ns": 1e-6, "us": 1e-3, "ms": 1.0, "s": 1e3}

# The peers that rayweld-bench does not run. The page says how they were measured.
CUDASIFT_MS = {  # On the dense and on the sparse frame.
    "640x480": (0.257, 0.221),
    "1280x720": (0.391, 0.257),
    "1280x960": (0.459, 0.272),
    "1920x1080": (0.631, 0.320),
    "2560x1440": (0.917, 0.402),
    "3840x2160": (1.461, 0.644),
}
MATCH_MS = {2048: (0.26, 0.078), 8192: (1.19, 0.64), 32768: (13.3, 8.7)}  # CudaSift, PyTorch.
PEER_QUALITY = [
    ["CudaSift", "447", "0.793", "180, 473, 192, 944", "1,700", "0.799"],
    ["VLFeat, enlarged", "473", "0.814", "268, 448, 249, 927", "1,265", "0.805"],
    ["OpenCV", "439", "0.807", "244, 418, 235, 861", "1,085", "0.800"],
]

Cases = dict[str, dict[str, Any]]
Rows = list[list[str]]


def read_cases(path: Path) -> Cases:
    """Return the counters of each case that ran, with its time as `ms`."""
    return {
        case["name"].split("/iterations:")[0]: {
            **case,
            "ms": case["real_time"] * MILLISECONDS[case["time_unit"]],
        }
        for case in json.loads(path.read_text())["benchmarks"]
        if not case.get("error_occurred")
    }


def whole(value: float) -> str:
    return f"{value:,.0f}"


def time(ms: float) -> str:
    return f"{ms:.3f}" if ms < 1 else f"{ms:#.3g}" if ms < 99.95 else whole(ms)


def race(ms: float, *peers_ms: float) -> list[str]:
    """Our time, the peers', and the fastest peer's over ours."""
    return [time(ms), *map(time, peers_ms), f"{min(peers_ms) / ms:.1f}x"]


def extraction(cases: Cases) -> Rows:
    rows = [["Frame", "Features", "rayweld (ms)", "CudaSift (ms)", "Speed-up"]]
    for column, scene in enumerate(("dense", "sparse")):
        for size, peer_ms in CUDASIFT_MS.items():
            case = cases[f"gpu/sift/{scene}/{size}"]
            times = race(case["ms"], peer_ms[column])
            rows.append([f"{size}, {scene}", whole(case["features"]), *times])
    return rows


def stages(cases: Cases) -> Rows:
    times = ["Upload (ms)", "Extract (ms)", "Match (ms)"]
    rows = [["Frame", *times, "Frames a second", "Host to host (ms)"]]
    for size in CUDASIFT_MS:
        case = cases[f"gpu/stages/dense/{size}"]
        times = [time(case[key]) for key in ("1_upload_ms", "2_extract_ms", "3_match_ms")]
        host_to_host = time(cases[f"gpu/sift_host/dense/{size}"]["ms"])
        rows.append([size, *times, whole(case["frames_per_second"]), host_to_host])
    return rows


def sweeps(cases: Cases) -> Rows:
    rows = [["Option", "Features", "Time (ms)"]]
    for option, values in {"octaves": (3, 4, 5, 6), "threshold": (1, 2, 3, 5, 10)}.items():
        for value in values:
            case = cases[f"gpu/sweep/{option}/{value}"]
            rows.append([f"`{option}` {value}", whole(case["features"]), time(case["ms"])])
    return rows


def matching(cases: Cases) -> Rows:
    rows = [["Features", "rayweld (ms)", "CudaSift (ms)", "PyTorch (ms)", "Speed-up"]]
    for count, peers_ms in MATCH_MS.items():
        rows.append(
            [f"{count:,} by {count:,}", *race(cases[f"gpu/match/{count}"]["ms"], *peers_ms)]
        )
    return rows


def geometry(cases: Cases) -> Rows:
    fit, track = cases["gpu/homography/8192"], cases["gpu/track_p99/3840x2160"]
    fit_px, track_px = (f"{case['corner_error_px']:.3f}" for case in (fit, track))
    return [
        ["Case", "Time (ms)", "Worst corner (px)"],
        ["Matches to a homography", time(fit["ms"]), fit_px],
        ["The same by CudaSift", "1.4", "0.9"],
        ["A 4K frame to a homography, median", time(track["median_ms"]), track_px],
        ["The same, 99th percentile", time(track["ms"]), ""],
    ]


def accurate(cases: Cases) -> Rows:
    return [
        ["Extractor", "Time (ms)"],
        ["rayweld", time(cases["gpu/sift_accurate/dense/1920x1080"]["ms"])],
        ["SiftGPU", "14.5"],
        ["PopSift, without a cap", "16.7"],
    ]


def memory(cases: Cases) -> Rows:
    growth_mb = cases["gpu/sift_memory/10000"]["growth_mb"]
    return [
        ["Device memory", "MB"],
        ["Peak for the dense 4K frame", whole(cases["gpu/sift/dense/3840x2160"]["device_mb"])],
        ["Growth over 10,000 frames of two alternating sizes", whole(growth_mb)],
    ]


def drop_in(cases: Cases) -> Rows:
    rows = [["Call", "Features", "rayweld (ms)", "CudaSift (ms)", "Speed-up"]]
    calls = {
        f"`ExtractSift`, {size}, dense": (f"extract/dense/{size}", CUDASIFT_MS[size][0])
        for size in ("640x480", "1920x1080", "3840x2160")
    }
    calls["`MatchSiftData`"] = ("match/8192", MATCH_MS[8192][0])
    for label, (name, peer_ms) in calls.items():
        case = cases[f"gpu/cudasift_{name}"]
        rows.append([label, whole(case["features"]), *race(case["ms"], peer_ms)])
    return rows


def cpu(cases: Cases) -> Rows:
    ours, theirs = (cases[f"{who}/sift/dense/1920x1080"] for who in ("cpu", "peer/opencv"))
    counts = f"{whole(ours['features'])} features (OpenCV: {whole(theirs['features'])})"
    matchers = (cases[f"{who}/match/8192"]["ms"] for who in ("cpu", "peer/opencv"))
    return [
        ["Case", "rayweld (ms)", "OpenCV (ms)", "Speed-up"],
        [f"Extract {counts}", *race(ours["ms"], theirs["ms"])],
        ["Match 8,192 by 8,192", *race(*matchers)],
    ]


def quality(cases: Cases) -> Rows:
    sequences = ("bark", "boat", "graf", "leuven")
    of_2000 = ["Correct, of 2000", "Precision", ", ".join(sequences)]
    rows = [["Extractor", *of_2000, "Correct, of 8000", "Precision"]]
    for preset, label in {"fast": "`kFast`", "accurate": "`kAccurate`, enlarged"}.items():
        few, many = (cases[f"quality/{preset}/{count}"] for count in (2000, 8000))
        each = ", ".join(whole(few[f"{sequence}_correct"]) for sequence in sequences)
        scores = [[whole(case["correct"]), f"{case['precision']:.3f}"] for case in (few, many)]
        rows.append([label, *scores[0], each, *scores[1]])
    return rows + PEER_QUALITY


TABLES: dict[str, Callable[[Cases], Rows]] = {
    table.__name__: table
    for table in (
        extraction,
        stages,
        sweeps,
        accurate,
        matching,
        geometry,
        memory,
        drop_in,
        cpu,
        quality,
    )
}


def refill(page: str, cases: Cases) -> str:
    def replace(found: re.Match[str]) -> str:
        table = TABLES[found[2]]
        try:
            heading, *rows = table(cases)
        except KeyError as missing:
            print(f"{found[2]}: left as it is, for want of {missing}", file=sys.stderr)
            return found[0]
        lines = [f"| {' | '.join(row)} |\n" for row in (heading, *rows)]
        lines.insert(1, "|---|" + "--:|" * (len(heading) - 1) + "\n")
        return found[1] + "".join(lines)

    return TABLE.sub(replace, page)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="from rayweld-bench or quality.py")
    parser.add_argument("--page", type=Path, default=PAGE, help="the Markdown file to rewrite")
    args = parser.parse_args()
    cases: Cases = {}
    for path in args.results:
        try:
            cases |= read_cases(path)
        except (OSError, ValueError, KeyError) as error:
            parser.error(f"{path}: {error!r}; pass a file that `./run bench` wrote")
    args.page.write_text(refill(args.page.read_text(), cases))
    return 0


if __name__ == "__main__":
    sys.exit(main())
