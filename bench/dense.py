"""Time the whole `rayweld densify` process, score its maps, and write Google Benchmark JSON.

Scenes with true depth start from their true cameras, and photos from rayweld's own model.
"""

from __future__ import annotations

import argparse
import json
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from process import DATA, ROOT, SHARED, json_from, real_set

SCENES = ("doll", "terrace", "hololens", "fountain-P11", "mesh/fountain-P11")
CPU_SIDE_PX = 768


def measure(command: list[object], out: Path, repeats: int) -> dict[str, Any]:
    times_ms = []
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        start = time.perf_counter()
        report = json_from(*command, out, "--json", "--quiet")
        times_ms.append(1000 * (time.perf_counter() - start))
    keys = ("views", "points", "triangles", "host_mb", "device_mb", "seconds")
    return {"real_time": statistics.median(times_ms), "time_unit": "ms"} | {
        key: report[key] for key in keys if key in report
    }


def run_case(args: argparse.Namespace, name: str, is_cpu: bool, scratch: Path) -> Iterator[Any]:
    """On the CPU, also the reconstruction that the target is a multiple of."""
    variant, _, scene = name.rpartition("/")
    flags: list[object] = ["--device", args.device]
    folder = DATA / "depth" / scene
    model = folder / "truth"
    if not folder.is_dir():
        folder, model = real_set(scene), scratch / scene / "sparse/0"
        command = [args.program, "reconstruct", *flags, folder / "images"]
        sparse = measure(command, scratch / scene, args.repeats)
        if is_cpu and not variant:
            yield {"name": f"process/reconstruct_cpu/{scene}"} | sparse
    flags += ["--mesh"] if variant else []
    flags += ["--max-size", CPU_SIDE_PX] if is_cpu else []
    out = scratch / "out"
    case = measure([args.program, "densify", *flags, model, folder / "images"], out, args.repeats)
    for percent in (1, 2) if (folder / "depth").is_dir() else ():
        tool = (sys.executable, SHARED / "tools/depth_error.py", "--tolerance", percent / 100)
        case[f"f_score_{percent}"] = json_from(*tool, out, folder)["f_score"]
    yield {"name": f"process/{variant or 'densify'}{'_cpu' if is_cpu else ''}/{scene}"} | case


def main() -> int:
    built = ROOT / "build/bin/rayweld"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", default=SCENES, help="a name may start with mesh/")
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    parser.add_argument("--program", default=str(built) if built.exists() else "rayweld")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--repeats", type=int, default=3, help="the median time counts")
    args = parser.parse_args()
    if not DATA.is_dir():
        print(f"dense: skipped, for want of {DATA}")
        return 0

    info = json_from(args.program, "info", "--json", "--device", args.device)
    cases = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in args.scenes:
            for case in run_case(args, name, info["device"] == "cpu", Path(scratch)):
                cases.append(case)
                shown = ("real_time", "points", "triangles", "f_score_1", "f_score_2")
                figures = "  ".join(f"{key} {case[key]:.5g}" for key in shown if key in case)
                print(f"{case['name']:<40}{figures}", flush=True)
    args.out.write_text(json.dumps({"context": info, "benchmarks": cases}, indent=1))
    return 0


if __name__ == "__main__":
    sys.exit(main())
