"""Photos as people really save them, through every command that reads one.

Each test runs on the files of photo_kinds.py and, where there is one, on the shared manifest.
"""

import csv
import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pycolmap
import pytest
from photo_kinds import STORED_FROM_UPRIGHT, write_kinds
from PIL import Image

CAP = 300
FEW = ("--max-features", CAP)


@dataclass
class Row:
    name: str
    path: Path
    expect: str
    size: tuple
    orientation: int
    reference: Path
    max_error: float

    def error_of(self, upright_file):
        with Image.open(upright_file) as found, Image.open(self.reference) as expected:
            return np.abs(np.asarray(found, int) - np.asarray(expected)).mean()


class Files:
    """`folder` holds the rows' files and nothing else."""

    def __init__(self, root, rows):
        self.folder, self.rows = root / "photos", []
        for row in rows:
            path = self.folder / row["path"]
            path.parent.mkdir(parents=True, exist_ok=True)
            (root / row["path"]).rename(path)
            size = (int(row["width"] or 0), int(row["height"] or 0))
            rest = (int(row["orientation"] or 1), root / row["reference"])
            error = float(row["max_mean_error"] or 0)
            self.rows.append(Row(row["path"], path, row["expect"], size, *rest, error))
        self.sound = [row for row in self.rows if row.expect != "reject"]
        self.ordinary = [row for row in self.rows if row.expect == "same"]
        self.broken = [row for row in self.rows if row.expect == "reject"]
        # A folder's hidden files are passed over quietly.
        self.skipped = {row.name for row in self.broken if not row.path.name.startswith(".")}


@pytest.fixture(scope="module", params=["own", "shared"])
def files(request, capture, tmp_path_factory):
    root = tmp_path_factory.mktemp("kinds")
    photo = Image.open(capture / "images/0002.jpg").resize((267, 200))
    if request.param == "own":
        return Files(root, write_kinds(photo, root))
    photo.save(root / "photo.png")
    tool = request.getfixturevalue("shared") / "tools/image_variants.py"
    subprocess.run([sys.executable, tool, root / "photo.png", root], check=True)
    with (root / "manifest.tsv").open(encoding="utf-8") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    assert len(rows) > 80
    return Files(root, rows)


def colmap(cpu, *words, status=0):
    command = [cpu.path + "-colmap", *map(str, words), "--device", "cpu"]
    result = subprocess.run(command, capture_output=True)
    assert result.returncode == status, result.stderr
    return os.fsdecode(result.stderr)


def check_positions(row, positions):
    """The image's top-left corner is (0, 0)."""
    assert len(positions) <= CAP, row
    assert ((positions >= 0) & (positions <= row.size)).all(), row
    if row.expect == "no_features":
        assert len(positions) == 0, row
    if row.expect == "same":
        assert len(positions) > 30, row
        is_masked = positions[:, 0].max() <= row.size[0] // 2
        assert is_masked == ("cutout" in row.name), row


def test_blur(cpu, files, tmp_path):
    out = tmp_path / "out.pnm"
    for row in files.broken:
        assert f"{row.path}: " in cpu.run("blur", row.path, out, status=2).stderr
        assert not out.exists()
    for row in files.sound:
        cpu.run("blur", row.path, out, "--sigma", 0)
        if row.expect == "same":
            assert row.error_of(out) <= row.max_error, row
        else:
            assert Image.open(out).size == row.size, row


def test_extract(cpu, files, tmp_path):
    flags = (*FEW, "--threshold", 1, "--enlarge", "no")
    result = cpu.json("extract", files.folder, "-o", tmp_path, *flags)
    assert {each["name"] for each in result["skipped"]} == files.skipped
    sizes = {each["name"]: (each["width"], each["height"]) for each in result["images"]}
    assert sizes == {row.name: row.size for row in files.sound}
    for source in (files.folder / "degenerate", *{row.reference for row in files.ordinary}):
        cpu.run("extract", source, "-o", tmp_path / "again", *flags)
    for row in files.sound:
        text = (tmp_path / f"{row.name}.txt").read_text()
        check_positions(row, np.array(text.split()[2:], float).reshape(-1, 132)[:, :2])
        if row.max_error == 0 and "cutout" not in row.name:
            twin = row.reference if row.expect == "same" else row.path
            assert text == (tmp_path / f"again/{twin.name}.txt").read_text(), row


def test_match(cpu, files, tmp_path):
    twin, flags = tmp_path / "twin.pnm", (*FEW, "--threshold", 1, "--enlarge", "no")
    inliers = {}
    for row in files.ordinary:
        image = Image.open(row.reference)
        turn = STORED_FROM_UPRIGHT.get(row.orientation)
        (image if turn is None else image.transpose(turn)).save(twin)
        result = cpu.json("match", row.path, twin, *flags)
        x, y, w = np.reshape(result["homography"], (3, 3)) @ [60, 90, 1]
        assert (x / w, y / w) == pytest.approx((60, 90), abs=0.5), row
        inliers[row.path.name] = result["inliers"]
    assert inliers["alpha_cutout.png"] < 0.8 * max(inliers.values())
    for row in files.rows:
        if row.expect != "same":
            status = 2 if row.expect == "reject" else 1
            result = cpu.json("match", twin, row.path, *flags, "--octaves", 1, status=status)
            assert row.path.name in result["error"]


def test_reconstruct_with_masks_and_undistortion(cpu, files, capture, tmp_path):
    photos, masks, out = tmp_path / "photos", tmp_path / "masks", tmp_path / "out"
    shutil.copytree(files.folder, photos)
    scene = [f"000{i}.jpg" for i in (0, 1, 3, 4)]
    for name in scene:
        shutil.copy(capture / "images" / name, photos)
    pairs = [f"{a} {b}" for a in scene + [row.name for row in files.sound] for b in scene]
    (tmp_path / "pairs.txt").write_text("\n".join(pairs), "utf-8")
    for row in files.ordinary:
        mask = np.full(row.size[::-1], 255, np.uint8)
        mask[:20] = 0
        (masks / row.name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(mask).save(masks / f"{row.name}.png")

    flags = ("--masks", masks, "--pairs", tmp_path / "pairs.txt", "--undistort")
    report = cpu.json("reconstruct", photos, out, "--max-features", 600, *flags)
    assert {each["name"] for each in report["skipped"]} == files.skipped
    unplaced = {each["name"] for each in report["unregistered"]}
    assert unplaced == {row.name for row in files.sound if row.expect != "same"}
    frames = json.loads((out / "transforms.json").read_text("utf-8"))["frames"]
    poses = []
    for frame in (frame for frame in frames if "ordinary" in frame["file_path"]):
        width, height = Image.open(out / frame["file_path"]).size
        assert width > height, frame
        poses.append(np.array(frame["transform_matrix"])[:3, :3])
    assert len(poses) == len(files.ordinary)
    assert np.ptp(poses, axis=0).max() < 0.1  # They are all one photo.
    assert pycolmap.Reconstruction(out / "sparse/0").num_reg_images() == len(frames)


def test_feature_extractor(cpu, files, tmp_path):
    paths = ("--database_path", tmp_path / "a.db", "--image_path", files.folder)
    few = ("--SiftExtraction.max_num_features", CAP, "--SiftExtraction.first_octave", 0)
    messages = colmap(cpu, "feature_extractor", *paths, *few)
    assert all(f"{name}: " in messages for name in files.skipped)
    tables = "images JOIN cameras USING (camera_id) JOIN keypoints USING (image_id)"
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        rows = database.execute(f"SELECT name, width, height, data FROM {tables}").fetchall()
    found = {name: rest for name, *rest in rows}
    assert set(found) == {row.name for row in files.sound}
    for row in files.sound:
        width, height, blob = found[row.name]
        assert (width, height) == row.size
        check_positions(row, np.frombuffer(blob or b"", np.float32).reshape(-1, 6)[:, :2])


def test_image_undistorter(cpu, files, tmp_path):
    def undistort(rows, status):
        cameras, images = [], []
        for id, row in enumerate(rows, 1):
            (w, h), hand = row.size, -1 if row.orientation in (2, 4, 5, 7) else 1
            cameras.append(f"{id} PINHOLE {w} {h} {300 * hand} 300 {w / 2} {h / 2}\n")
            images.append(f"{id} 1 0 0 0 0 0 0 {id} {row.name}\n\n")
        for name, lines in (("cameras", cameras), ("images", images), ("points3D", [])):
            (tmp_path / f"{name}.txt").write_text("".join(lines), "utf-8")
        paths = ("--image_path", files.folder, "--input_path", tmp_path, "--output_path", out)
        return colmap(cpu, "image_undistorter", *paths, status=status)

    out = tmp_path / "out"
    for row in files.broken:
        assert f"{row.path}: " in undistort([row], 2)
    undistort(files.ordinary, 0)
    images = pycolmap.Reconstruction(out / "sparse").images
    for id, row in enumerate(files.ordinary, 1):
        path = out / "images" / images[id].name
        recoding = 0 if path.suffix == ".png" else 4  # At quality 95, with halved chroma.
        assert row.error_of(path) <= row.max_error + recoding, row
