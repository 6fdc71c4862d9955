"""Reconstruct rendered captures of every kind, and random subsets of the real sets.

Each run ends as `right`; as `partial`, with sound poses for under 90% of the photos; as `refused`,
with status 1; or as `wrong`, with status 0 and bad poses. For a pan, refusal is right.
"""

from __future__ import annotations

import argparse
import collections
import functools
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from process import PHOTOS, ROOT, SHARED, json_from

KINDS = {
    "orbit": "--path orbit",
    "flat ground": "--path survey --flat",
    "flat ground, one line": "--path sideways --flat",
    "forward": "--path forward",
    "sideways": "--path sideways",
    "pans and duplicates": "--path stops",
    "wide angle": "--cameras wide",
    "fisheye": "--cameras fisheye",
    "three zooms, no EXIF": "--cameras zooms",
    "three cameras, one in portrait": "--cameras mixed",
    "pure pan": "--path pan",
}
OUTCOMES = ("right", "partial", "refused", "wrong")
MIN_AUC_5 = 80
KEPT_SHARE = 0.7


def judge(status: int, images: int, registered: int, auc_5: float) -> str:
    """The AUC counts missing photos as wrong, so it is scaled to the pairs that are there."""
    if status != 0:
        return "refused"
    if auc_5 * images * (images - 1) < MIN_AUC_5 * registered * (registered - 1):
        return "wrong"
    return "right" if registered >= 0.9 * images else "partial"


def report_of(*command: object) -> tuple[int, Any]:
    result = subprocess.run([*map(str, command), "--json", "--quiet"], stdout=subprocess.PIPE)
    if result.returncode not in (0, 1):
        raise subprocess.CalledProcessError(result.returncode, result.args)
    return result.returncode, json.loads(result.stdout)


def run_rendered(demo: list[str], kind: str, seed: int, scratch: Path) -> dict[str, Any]:
    draw = random.Random(f"{kind} {seed}")
    flaws = ["--noise", draw.uniform(1, 6), "--blur", draw.uniform(0.3, 1.2)]
    flaws += ["--quality", draw.randint(55, 90), "--seed", seed]
    status, report = report_of(*demo, scratch, *KINDS[kind].split(), *flaws)
    outcome = judge(status, report["images"], report["registered"], report.get("auc_5", 0))
    if kind == "pure pan":
        outcome = "right" if outcome == "refused" else "wrong"
    return {"outcome": outcome, "auc_1": report.get("auc_1")}


def run_subset(reconstruct: list[str], truth: Path, seed: int, scratch: Path) -> dict[str, Any]:
    """Takes some of a set's photos, under names that put them in another order."""
    photos = sorted((truth.parent / "images").iterdir())
    chosen = random.Random(seed).sample(photos, round(KEPT_SHARE * len(photos)))
    names = {photo.name: f"{i:04}{photo.suffix}" for i, photo in enumerate(chosen)}
    for folder in ("images", "truth"):
        (scratch / folder).mkdir()
    for photo in chosen:
        (scratch / "images" / names[photo.name]).symlink_to(photo.resolve())
    rows = [line.split() for line in (truth / "images.txt").read_text().splitlines()]
    views = [" ".join([*row[:9], names[row[9]]]) for row in rows if row[9:] and row[9] in names]
    (scratch / "truth/images.txt").write_text("".join(f"{view}\n\n" for view in views))
    (scratch / "truth/cameras.txt").write_text((truth / "cameras.txt").read_text())
    (scratch / "truth/points3D.txt").touch()

    status, report = report_of(*reconstruct, scratch / "images", scratch / "out")
    if status != 0:
        return {"outcome": "refused"}
    tool = SHARED / "tools/pose_error.py"
    scores = json_from(sys.executable, tool, scratch / "out/sparse/0", scratch / "truth")
    outcome = judge(status, len(chosen), report["registered"], scores["auc_5"])
    return {"outcome": outcome, "auc_1": scores["auc_1"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    parser.add_argument("--program", default=str(ROOT / "build/bin/rayweld"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--seeds", type=int, default=10, help="runs of each kind and each set")
    parser.add_argument("--jobs", type=int, default=max(1, (os.cpu_count() or 1) // 2))
    args = parser.parse_args()

    flags = ["--device", args.device, "--threads", "2"]
    demo = [args.program, "demo", *flags, "--photos", "18"]
    runs: dict[str, Callable[[int, Path], dict[str, Any]]] = {
        kind: functools.partial(run_rendered, demo, kind) for kind in KINDS
    }
    for truth in sorted(PHOTOS.glob("*/truth")):
        reconstruct = [args.program, "reconstruct", *flags]
        runs[truth.parent.name] = functools.partial(run_subset, reconstruct, truth)

    def run(name: str, seed: int) -> dict[str, Any]:
        with tempfile.TemporaryDirectory() as scratch:
            return {"seed": seed} | runs[name](seed, Path(scratch))

    cases = []
    with ThreadPoolExecutor(args.jobs) as pool:
        queued = {name: [pool.submit(run, name, s) for s in range(args.seeds)] for name in runs}
        for name, futures in queued.items():
            results = [future.result() for future in futures]
            counts = collections.Counter(result["outcome"] for result in results)
            print(f"{name:<32}" + "  ".join(f"{o} {counts[o]}" for o in OUTCOMES), flush=True)
            untimed = {"real_time": 0, "time_unit": "ms"}
            cases.append({"name": f"suite/{name}", **untimed, "runs": results})
            args.out.write_text(json.dumps({"benchmarks": cases}, indent=1))
    return 0


if __name__ == "__main__":
    sys.exit(main())
