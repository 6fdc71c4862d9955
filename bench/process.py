"""Time the whole `rayweld reconstruct` process, and write Google Benchmark JSON.

Photo sets come from $RAYWELD_DATA, and the scoring tool from $SHARED/tools; both default to
../shared. A set named rendered-N, or large-N for 12 megapixels, is made by `rayweld demo`.
"""

from __future__ import annotations

import argparse
import itertools
import json
import math
import os
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SHARED = Path(os.environ.get("SHARED", ROOT.parent / "shared"))
DATA = Path(os.environ.get("RAYWELD_DATA", SHARED / "data"))
PHOTOS = DATA / "photos"
CAPTURES = (
    "duplicate-books duplicate-street phone-can-video ethiopian-head sacre-coeur dino tsukuba "
    "kitti-00 hololens-room office-loop tum-cabinet flat-360 euroc-v1-stereo "
    "copr"
)
# A set that holds one of these files is run with it, and its case is named after the flag.
SIDE_FILES = {"rig": "rig.json", "gcp": "gcp_list.txt"}
RENDERED = {
    "rendered": "--width 1536 --height 1024",
    "large": "--width 4000 --height 3000 --noise 3",
}
# Photos. The scoring tool reads points slowly, and holds all pairs at 200 bytes each.
MOST_READ_WHOLE = 1000
MOST_SCORED = 2500
VARIANTS = {
    "undistort": "--undistort",
    "host_jpeg": "--gpu-jpeg no",
    "gpu_jpeg": "--gpu-jpeg yes",
}


def json_from(*command: object) -> Any:
    """Run a program and parse its last line."""
    output = subprocess.run([*map(str, command)], check=True, stdout=subprocess.PIPE).stdout
    return json.loads(output.splitlines()[-1])


def real_set(name: str) -> Path:
    return PHOTOS / name if (PHOTOS / name).is_dir() else DATA / "captures" / name


def find_set(program: str, name: str, scratch: Path) -> Path:
    kind, _, count = name.partition("-")
    if kind not in RENDERED:
        return real_set(name)
    if not (scratch / name).exists():
        capture = ["--photos", count, *RENDERED[kind].split(), "--path", "survey"]
        json_from(program, "demo", scratch / name, *capture, "--render-only", "--json", "--quiet")
    return scratch / name


def sample_poses(model: Path, truth: Path, every: int, folder: Path) -> tuple[Path, Path, int]:
    """Copy the poses of each so many photos of a binary model and of a text one, without points.

    Also return how many photos the model has in all.
    """
    ours, true = folder / "model", folder / "truth"
    rows = [line for line in (truth / "images.txt").read_text().splitlines() if line[:1] != "#"]
    chosen = {row.split(maxsplit=9)[9]: row for row in rows[:: 2 * every]}
    true.mkdir()
    shutil.copy(truth / "cameras.txt", true)
    (true / "images.txt").write_text("".join(f"{row}\n\n" for row in chosen.values()))

    records = []
    with (model / "images.bin").open("rb") as file:
        (registered,) = struct.unpack("<Q", file.read(8))
        for _ in range(registered):
            pose = file.read(64)
            name = b"".join(iter(lambda: file.read(1), b"\0"))
            file.seek(24 * struct.unpack("<Q", file.read(8))[0], os.SEEK_CUR)
            if name.decode() in chosen:
                records.append(pose + name + bytes(9))
    ours.mkdir()
    shutil.copy(model / "cameras.bin", ours)
    (ours / "images.bin").write_bytes(struct.pack("<Q", len(records)) + b"".join(records))
    (ours / "points3D.bin").write_bytes(bytes(8))
    return ours, true, registered


def score_sample(model: Path, truth: Path, report: dict[str, Any]) -> dict[str, Any]:
    """Score the poses alone, and only some if there are very many. The set must be shuffled."""
    with tempfile.TemporaryDirectory() as scratch:
        every = math.ceil(report["images"] / MOST_SCORED)
        ours, true, registered = sample_poses(model, truth, every, Path(scratch))
        scores = json_from(sys.executable, SHARED / "tools/pose_error.py", ours, true)
    counts = {"registered": registered, "points": report["points"]}
    return {name: value for name, value in (scores | counts).items() if value is not None}


def score(model: Path, photo_set: Path) -> dict[str, Any]:
    """Measure a model from its files, with a tool that shares no code with rayweld."""
    truth = [path for name in ("truth", "reference") if (path := photo_set / name).is_dir()]
    scores = json_from(sys.executable, SHARED / "tools/pose_error.py", model, *truth[:1])
    (scores["focal_px"],) = struct.unpack_from("<d", (model / "cameras.bin").read_bytes(), 32)
    return {name: value for name, value in scores.items() if value is not None}


def largest_step_deg(program: str, model: Path) -> float:
    """The largest turn between photos that follow each other by name."""
    converter = [f"{program}-colmap", "model_converter", "--output_type", "TXT"]
    paths = ["--input_path", str(model), "--output_path", str(model)]
    subprocess.run([*converter, *paths], check=True, capture_output=True)
    lines = [line for line in (model / "images.txt").read_text().splitlines() if line[:1] != "#"]
    rows = sorted((line.split() for line in lines[::2]), key=lambda row: row[9])
    cosines = (
        abs(sum(float(a[i]) * float(b[i]) for i in range(1, 5)))
        for a, b in itertools.pairwise(rows)
    )
    return math.degrees(2 * math.acos(min(1, *cosines)))


def measure(command: list[str], photo_set: Path, out: Path, repeats: int) -> dict[str, Any]:
    clip = photo_set / "clip.mp4"
    source = clip if clip.exists() else photo_set / "images"
    times_ms = []
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        start = time.perf_counter()
        report = json_from(*command, source, out, "--json", "--quiet")
        times_ms.append(1000 * (time.perf_counter() - start))
    case: dict[str, Any] = {"real_time": statistics.median(times_ms), "time_unit": "ms"}
    case |= {key: report[key] for key in ("images", "host_mb", "device_mb", "seconds")}
    case["sound"] = int(report.get("verdict") == "sound")
    if "georeference" in report:
        fit = report["georeference"]
        case |= {"control_points": len(fit["control"]), "control_rms_m": fit["residual_m"]}
    if clip.exists():
        case["largest_step_deg"] = largest_step_deg(command[0], out / "sparse/0")
    if report["images"] > MOST_READ_WHOLE:
        return case | score_sample(out / "sparse/0", photo_set / "truth", report)
    return case | score(out / "sparse/0", photo_set)


def measure_colmap(photo_set: Path, out: Path) -> dict[str, Any]:
    """COLMAP's usual three commands on the CPU, at their defaults but for one shared camera."""
    shutil.rmtree(out, ignore_errors=True)
    (out / "sparse").mkdir(parents=True)
    database = ["--database_path", out / "database.db"]
    images = ["--image_path", photo_set / "images"]
    one_camera = ["--ImageReader.single_camera", 1]
    commands: list[list[object]] = [
        ["feature_extractor", *database, *images, *one_camera, "--SiftExtraction.use_gpu", 0],
        ["exhaustive_matcher", *database, "--SiftMatching.use_gpu", 0],
        ["mapper", *database, *images, "--output_path", out / "sparse"],
    ]
    start = time.perf_counter()
    for command in commands:
        subprocess.run(["colmap", *map(str, command)], check=True, capture_output=True)
    case = {"real_time": 1000 * (time.perf_counter() - start), "time_unit": "ms"}
    return case | score(out / "sparse/0", photo_set)


def main() -> int:
    built = ROOT / "build/bin/rayweld"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "sets",
        nargs="*",
        help=f"by default, every real set; a name may start with one of {'/, '.join(VARIANTS)}/",
    )
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    parser.add_argument("--program", default=str(built) if built.exists() else "rayweld")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--repeats", type=int, default=3, help="the median time counts")
    parser.add_argument("--colmap", action="store_true", help="also time COLMAP 3.x on the CPU")
    args = parser.parse_args()
    names = args.sets or sorted(path.parent.name for path in PHOTOS.glob("*/images"))
    if not args.sets:
        names += [name for name in CAPTURES.split() if real_set(name).is_dir()]
    if not names or not (SHARED / "tools").is_dir():
        print(f"process: skipped, for want of {PHOTOS} or {SHARED / 'tools'}")
        return 0

    info = json_from(args.program, "info", "--json", "--device", args.device)
    suffix = "_cpu" if info["device"] == "cpu" else ""
    command = [args.program, "reconstruct", "--device", args.device]
    cases: list[dict[str, Any]] = []
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            variant, _, set_name = name.rpartition("/")
            flags = VARIANTS[variant].split() if variant else []
            family = "process/reconstruct"
            for kind, file in SIDE_FILES.items():
                if (path := real_set(set_name) / file).exists():
                    flags += [f"--{kind}", str(path)]
                    family += f"_{kind}"
            case: dict[str, Any] = {"name": f"{family}{suffix}/{name}"}
            try:
                photo_set = find_set(args.program, set_name, Path(scratch))
                case |= measure([*command, *flags], photo_set, Path(scratch) / "out", args.repeats)
                if args.colmap:
                    peer = measure_colmap(photo_set, Path(scratch) / "out")
                    cases.append({"name": f"peer/colmap/reconstruct_cpu/{name}"} | peer)
            except subprocess.CalledProcessError as error:
                case |= {"error_occurred": True, "error_message": str(error)}
            shown = (
                "real_time",
                "registered",
                "points",
                "reprojection_px",
                "auc_1",
                "auc_5",
                "sound",
            )
            figures = "  ".join(f"{key} {case[key]:.5g}" for key in shown if key in case)
            print(f"{case['name']:<44}{figures or 'failed'}", flush=True)
            cases.append(case)
    args.out.write_text(json.dumps({"context": info, "benchmarks": cases}, indent=1))
    return int(any("error_occurred" in case for case in cases))


if __name__ == "__main__":
    sys.exit(main())
