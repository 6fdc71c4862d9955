"""Score each SIFT preset on the Oxford sequences, and write Google Benchmark JSON.

The sequences come from $RAYWELD_DATA/oxford, and the scoring tool from $SHARED/tools; both default
to ../shared.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from process import ROOT, SHARED, json_from

OXFORD = Path(os.environ.get("RAYWELD_DATA", SHARED / "data")) / "oxford"
SCORER = SHARED / "tools/evaluate_features.py"
# The options that rayweld-bench times.
PRESETS = {"fast": ["--octaves", "5"], "accurate": ["--enlarge", "yes"]}


def measure(command: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as features:
        json_from(*command, OXFORD, "-o", features, "--json", "--quiet")
        scores = json_from(sys.executable, SCORER, OXFORD, features)
    by_sequence = {f"{name}_correct": s["correct"] for name, s in scores["sequences"].items()}
    return {"real_time": 0, "time_unit": "ms", **scores["mean"], **by_sequence}


def main() -> int:
    built = ROOT / "build/bin/rayweld"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    parser.add_argument("--program", default=str(built) if built.exists() else "rayweld")
    parser.add_argument("--device", default="auto")
    args = parser.parse_args()
    if not OXFORD.is_dir() or not SCORER.is_file():
        print(f"quality: skipped, for want of {OXFORD} or {SCORER}")
        return 0

    cases = []
    for preset, flags in PRESETS.items():
        for count in (2000, 8000):
            command = [args.program, "extract", "--device", args.device, "--preset", preset]
            case = measure([*command, *flags, "--max-features", str(count)])
            cases.append({"name": f"quality/{preset}/{count}", **case})
            shown = [key for key in case if key.endswith(("correct", "precision"))]
            figures = "  ".join(f"{key} {case[key]:.4g}" for key in shown)
            print(f"{cases[-1]['name']:<24}{figures}", flush=True)
    info = json_from(args.program, "info", "--json", "--device", args.device)
    args.out.write_text(json.dumps({"context": info, "benchmarks": cases}, indent=1))
    return 0


if __name__ == "__main__":
    sys.exit(main())
