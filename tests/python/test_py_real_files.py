"""The package's readers on the files of the shared manifests, where those are present."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import rayweld

SHARED = Path(os.environ.get("SHARED", Path(__file__).resolve().parents[3] / "shared"))
pytestmark = pytest.mark.skipif(not (SHARED / "tools").is_dir(), reason=f"there is no {SHARED}")


def manifest(tool, source, folder):
    subprocess.run([sys.executable, SHARED / "tools" / tool, source, folder], check=True)
    with (folder / "manifest.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert len(rows) > 40
    return rows


def test_read_bal(tmp_path):
    links = [f"{camera} {point} {point}.5 -3" for point in range(4) for camera in range(3)]
    cameras = [f"0.1 0 0 {camera} 0 -9 500 0 0" for camera in range(3)]
    points = [f"{point} 1 0.5" for point in range(4)]
    (tmp_path / "in.txt").write_text("\n".join(["3 4 12", *links, *cameras, *points]))
    for row in manifest("bal_variants.py", tmp_path / "in.txt", tmp_path):
        path = tmp_path / row["path"]
        if row["expect"] != "reject":
            problem = rayweld.read_bal(path)
            counts = [int(row[key]) for key in ("cameras", "points", "observations")]
            assert [len(problem.cameras), len(problem.points), len(problem.pixels)] == counts, row
            assert row["expect"] != "same" or np.sum(problem.pixels) == 3 * 8 - 12 * 3
        elif path.stem != "zero_depth":  # It is the solver that refuses this one.
            line = row["line"] and f"line {row['line']}: "
            with pytest.raises(rayweld.ReadError, match=re.escape(f"{path.name}: {line}")):
                rayweld.read_bal(path)


def test_reconstruct(village, tmp_path):
    Image.open(village / "images/0000.jpg").resize((101, 75)).save(tmp_path / "photo.png")
    rows = manifest("image_variants.py", tmp_path / "photo.png", tmp_path / "all")
    for photo in (village / "images").iterdir():
        (tmp_path / "all" / photo.name).symlink_to(photo)
    result = rayweld.reconstruct(
        tmp_path / "all", tmp_path / "out", device="cpu", max_features=300, pairs="sequential"
    )
    broken = {row["path"] for row in rows if row["expect"] == "reject" and "/." not in row["path"]}
    lacks_codec = {name for name, reason in result.skipped.items() if "files need lib" in reason}
    assert set(result.skipped) - lacks_codec == broken - lacks_codec
