"""Tables of whole runs of the rayweld program."""

from __future__ import annotations

import statistics
from collections import Counter, defaultdict

from .results import Case, Cases, Rows, race, time, whole

# The angle of the AUC, and the seconds and AUC of the faster of COLMAP and GLOMAP.
SETS: dict[str, tuple[int, float | str, str]] = {
    "fountain-P11": (1, 18.1, "65.7"),
    "Herz-Jesus-P8": (1, 6.5, "70.5"),
    "castle-P19": (1, 28.3, "34.8"),
    "sceaux": (5, 13.9, ""),
    "fox": (5, "57 to 77", ""),
    "lund": (5, "fails", ""),
    "caliterra-28": (5, "", ""),
}
# COLMAP's AUC after its principal point is freed and its tracks are filtered.
TUNED_AUC = {"fountain-P11": 92.8, "Herz-Jesus-P8": 94.4, "castle-P19": 90.3}
# What is hard about each, and the figure that shows whether it came out right.
CAPTURES = {
    "duplicate-books": ("One book stands twice", "centre_error_pct"),
    "duplicate-street": ("Like gables", "centre_error_pct"),
    "phone-can-video": ("A video around a can", "largest_step_deg"),
    "ethiopian-head": ("A turntable, without masks", "auc_5"),
    "sacre-coeur": ("A camera for each photo", "auc_3"),
    "dino": ("A plain object, a long lens", "auc_5"),
    "tsukuba": ("Small steps", "auc_1"),
    "kitti-00": ("A drive forwards", "centre_error_pct"),
    "hololens-room": ("A headset indoors", "auc_5"),
    "office-loop": ("A long loop", "reprojection_px"),
    "tum-cabinet": ("Almost no texture", "centre_error_pct"),
}
FIGURES = {
    "centre_error_pct": "Centres off by {centre_error_pct:.1f}%",
    "largest_step_deg": "Turns of up to {largest_step_deg:.0f}°",
    "reprojection_px": "{reprojection_px:.2f} px",
} | {f"auc_{degrees}": f"AUC {{auc_{degrees}:.1f}} at {degrees}°" for degrees in (1, 3, 5)}
OTHER_CAMERAS = {
    "reconstruct_rig/euroc-v1-stereo": (
        "A drone's stereo rig, with `--rig`",
        "Centres off by {centre_error_pct:.1f}%; true lengths are {scale_to_truth:.3f} times ours",
    ),
    "reconstruct/flat-360": ("Panoramas indoors", FIGURES["centre_error_pct"]),
    "reconstruct_gcp/copr": (
        "Photos from a kite, with `--gcp`",
        "{control_points} control points within {control_rms_m:.2f} m (RMS)",
    ),
}
OUTCOMES = (
    "right and sound",
    "right and doubtful",
    "wrong and doubtful",
    "wrong and sound",
    "failed",
)
STAGES = {
    "Decode and extract": ("extract",),
    "Choose pairs and match": ("pairs", "match"),
    "Adjust": ("adjust",),
    "Write": ("export", "write"),
}
LARGE_PHOTOS = {
    "large-120": "",
    "undistort/large-120": "`--undistort`",
    "large-480": "",
    "host_jpeg/large-480": "`--gpu-jpeg no`",
    "gpu_jpeg/large-480": "`--gpu-jpeg yes`",
}
GROWTH = {
    "extract_pixels": "`extract`, one photo of 2 megapixels",
    "extract_photos": "`extract`, 20 photos",
    "match": "`match`, 8192 features of 20 megapixels",
    "adjust_street": "`adjust`, a street: 200 cameras, 110,000 observations",
    "adjust_landmark": "`adjust`, landmarks: 100 cameras, 200,000 observations",
    "reconstruct": "`reconstruct`, 20 photos",
    "reconstruct_scenes": "`reconstruct`, 30 separate scenes of 4 small photos",
}


def seconds(case: Case) -> str:
    return time(case["ms"] / 1000)


def memory(case: Case) -> list[str]:
    return [whole(case["host_mb"]), whole(case["device_mb"])]


def real_photos(cases: Cases) -> Rows:
    quality = ["AUC", "Peer's†", "Tuned†", "Points", "Error (px)"]
    rows = [
        ["Set", "Placed", "Time (s)", "Peer† (s)", "Speed-up", *quality, "Host (MB)", "GPU (MB)"]
    ]
    for name, (degrees, peer, peer_auc) in SETS.items():
        case = cases[f"process/reconstruct/{name}"]
        times = [seconds(case), peer, ""] if isinstance(peer, str) else race(case["ms"] / 1e3, peer)
        auc = case.get(f"auc_{degrees}")
        quality = ["" if auc is None else f"{auc:.1f} at {degrees}°", peer_auc]
        tuned = TUNED_AUC.get(name)
        quality.append(
            "" if tuned is None else f"**{tuned}**" if tuned > (auc or 0) else f"{tuned}"
        )
        quality += [whole(case["points"]), f"{case['reprojection_px']:.2f}"]
        placed = f"{case['registered']} of {case['images']}"
        rows.append([name, placed, *times, *quality, *memory(case)])
    return rows


def capture_row(cases: Cases, name: str, kind: str, result: str) -> list[str]:
    case = cases[f"process/{name}"]
    placed = f"{case['registered']} of {case['images']}"
    sound = "Yes" if case["sound"] else "No"
    return [name.partition("/")[2], kind, placed, seconds(case), result.format_map(case), sound]


def hard_captures(cases: Cases) -> Rows:
    rows = [["Set", "What is hard", "Placed", "Time (s)", "Result", "Sound"]]
    for name, (difficulty, figure) in CAPTURES.items():
        rows.append(capture_row(cases, f"reconstruct/{name}", difficulty, FIGURES[figure]))
    return rows


def other_cameras(cases: Cases) -> Rows:
    rows = [["Set", "What it is", "Placed", "Time (s)", "Result", "Sound"]]
    for name, (kind, result) in OTHER_CAMERAS.items():
        rows.append(capture_row(cases, name, kind, result))
    return rows


def dense(cases: Cases) -> Rows:
    rows = [["Set", "Views", "Time (s)", "F at 1%", "F at 2%", "Points", "Triangles", "GPU (MB)"]]
    for family, flag in (("densify", ""), ("mesh", ", with `--mesh`")):
        for name, case in cases.below(f"process/{family}/").items():
            scores = [
                f"{case[key]:.1f}" if key in case else "" for key in ("f_score_1", "f_score_2")
            ]
            sizes = [
                whole(case[key]) if case[key] else ""
                for key in ("points", "triangles", "device_mb")
            ]
            rows.append([name + flag, str(case["views"]), seconds(case), *scores, *sizes])
    return rows


def verdicts(cases: Cases) -> Rows:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    undecidable: Counter[str] = Counter()
    for name, case in cases.below("verdict/").items():
        (counts[name.split("/")[0]] if case["decidable"] else undecidable)[case["outcome"]] += 1
    counts["all of these"] = sum(counts.values(), Counter())
    counts["turntables, squeezed or cropped"] = undecidable
    rows = [["Damage", *map(str.capitalize, OUTCOMES)]]
    for damage, count in counts.items():
        rows.append([damage.replace("_", " ").capitalize(), *(str(count[o]) for o in OUTCOMES)])
    return rows


def colmap_cpu(cases: Cases) -> Rows:
    rows = [["Set", "Cores", "rayweld (s)", "COLMAP (s)", "Speed-up", "AUC at 1°", "COLMAP's"]]
    for name, peer in cases.below("peer/pycolmap/reconstruct_cpu/").items():
        case = cases[f"process/reconstruct_cpu/{name}"]
        times = race(case["ms"] / 1e3, peer["ms"] / 1e3)
        aucs = (f"{run['auc_1']:.1f}" for run in (case, peer))
        rows.append([name, str(case["context"]["threads"]), *times, *aucs])
    return rows


def large_sets(cases: Cases) -> Rows:
    runs = cases.below("process/reconstruct/rendered-").values()
    rows = [
        ["Photos", *(whole(run["images"]) for run in runs)],
        ["Placed", *(whole(run["registered"]) for run in runs)],
        ["AUC at 1°", *(f"{run['auc_1']:.1f}" for run in runs)],
        ["Points", *(whole(run["points"]) for run in runs)],
        ["Host (MB)", *(whole(run["host_mb"]) for run in runs)],
        ["GPU (MB)", *(whole(run["device_mb"]) for run in runs)],
        ["Whole time (s)", *map(seconds, runs)],
    ]
    for label, stages in STAGES.items():
        totals = (sum(run["seconds"][stage] for stage in stages) for run in runs)
        rows.append([f"{label} (s)", *map(time, totals)])
    return rows


def large_photos(cases: Cases) -> Rows:
    rows = [
        ["Photos", "Flags", "Whole time (s)", "Decode and extract (s)", "Host (MB)", "GPU (MB)"]
    ]
    for name, flags in LARGE_PHOTOS.items():
        case = cases[f"process/reconstruct/{name}"]
        times = [seconds(case), time(case["seconds"]["extract"])]
        rows.append([str(case["images"]), flags, *times, *memory(case)])
    return rows


def kinds(cases: Cases) -> Rows:
    rows = [["Kind", "Right", "Median AUC at 1°", "Worst"]]
    for name, case in cases.below("suite/").items():
        right = sum(run["outcome"] == "right" for run in case["runs"])
        aucs = [run["auc_1"] for run in case["runs"] if run.get("auc_1") is not None]
        figures = [f"{pick(aucs):.1f}" if aucs else "" for pick in (statistics.median, min)]
        rows.append([name[0].upper() + name[1:], f"{right} of {len(case['runs'])}", *figures])
    return rows


def growth(cases: Cases) -> Rows:
    rows = [["Job at 1x", "Back end", "Time (s)", "At 10x", "Host (MB)", "At 10x"]]
    rows[0] += ["Buffers (MB)", "At 10x"]
    for name, label in GROWTH.items():
        for family in ("gpu", "cpu"):
            runs = [cases[f"scaling/{family}/{name}/{factor}"] for factor in (1, 10)]
            peaks = (whole(run[key]) for key in ("host_mb", "device_mb") for run in runs)
            rows.append(
                [label if family == "gpu" else "", family.upper(), *map(seconds, runs), *peaks]
            )
    return rows


TABLES = (
    real_photos,
    hard_captures,
    other_cameras,
    dense,
    verdicts,
    colmap_cpu,
    large_sets,
    large_photos,
    kinds,
    growth,
)
