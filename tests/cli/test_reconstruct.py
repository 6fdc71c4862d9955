import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pycolmap
import pytest

SMALL = ("--width", 512, "--height", 384)
PHOTOS = 6
MODEL_FILES = ["sparse/0/cameras.bin", "sparse/0/images.bin", "sparse/0/points3D.bin", "points.ply"]


@pytest.fixture(scope="module")
def demo(rayweld, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, rayweld.json("demo", folder, "--photos", PHOTOS, *SMALL, "--text")


@pytest.fixture
def photos(demo, tmp_path):
    return shutil.copytree(demo[0] / "images", tmp_path / "my photos")


def test_the_demo_finds_the_true_cameras(rayweld, demo):
    folder, report = demo
    assert report["device"].startswith(rayweld.device)
    assert report["registered"] == report["images"] == PHOTOS
    assert report["points"] > 500
    assert report["mean_reprojection_px"] < 0.5
    assert report["auc_1"] > 80
    assert min(report["host_mb"], report["device_mb"]) > 0
    assert json.loads((folder / "report.json").read_text()) == report


@pytest.mark.parametrize("reader", ["read_binary", "read_text"])
def test_colmap_opens_the_model_and_agrees(demo, reader):
    folder, report = demo
    model = pycolmap.Reconstruction()
    getattr(model, reader)(folder / "sparse/0")
    assert (model.num_reg_images(), model.num_points3D()) == (PHOTOS, report["points"])
    model.update_point_3d_errors()
    points = list(model.points3D.values())
    error = np.average([p.error for p in points], weights=[p.track.length() for p in points])
    assert error == pytest.approx(report["mean_reprojection_px"], abs=1e-3)


def test_colmap_opens_the_point_cloud(demo):
    folder, report = demo
    cloud = pycolmap.Reconstruction()
    cloud.import_PLY(folder / "points.ply")
    assert cloud.num_points3D() == report["points"]
    assert len({tuple(point.color) for point in cloud.points3D.values()}) > 100


def test_the_pose_error_equals_the_reference_tools(demo, shared):
    folder, report = demo
    command = [
        sys.executable,
        shared / "tools/pose_error.py",
        folder / "sparse/0",
        folder / "truth",
    ]
    reference = json.loads(subprocess.check_output(command).splitlines()[-1])
    for key in ("auc_1", "auc_3", "auc_5"):
        assert report[key] == pytest.approx(reference[key], abs=1e-6)


def test_a_second_run_gives_the_same_files_and_skips_a_broken_photo(
    rayweld, demo, photos, tmp_path
):
    (photos / "cut.jpg").write_bytes((photos / "0000.jpg").read_bytes()[:5000])
    (photos / os.fsdecode(b"\xff\x1b.jpg")).write_text("not a photo")
    (photos / "._0000.jpg").write_text("a sidecar")
    result = rayweld.run("reconstruct", photos, tmp_path / "out", "--threads", 1, "--json")
    skipped = {entry["name"]: entry["reason"] for entry in json.loads(result.stdout)["skipped"]}
    assert skipped.keys() == {"cut.jpg", "\ufffd\x1b.jpg"}
    assert "ends early" in skipped["cut.jpg"]
    assert "cut.jpg" in result.stderr
    assert "\x1b" not in result.stderr
    for name in MODEL_FILES:
        assert (tmp_path / "out" / name).read_bytes() == (demo[0] / name).read_bytes()


def test_only_models_of_an_earlier_run_are_removed(rayweld, demo, tmp_path):
    for index in "012":
        shutil.copytree(demo[0] / "sparse/0", tmp_path / "sparse" / index)
    ours = [path.relative_to(tmp_path) for path in tmp_path.glob("sparse/[01]/*")]
    (tmp_path / ".rayweld-written").write_text("".join(f"{name}\0" for name in ours))
    (tmp_path / "sparse/1/notes.txt").write_text("mine")
    rayweld.run("reconstruct", demo[0] / "images", tmp_path, "--camera-model", "OPENCV")
    counts = [len(list((tmp_path / "sparse" / index).iterdir())) for index in "012"]
    assert counts == [3, 1, 6]
    assert pycolmap.Reconstruction(tmp_path / "sparse/0").cameras[1].model.name == "OPENCV"


def test_an_empty_or_missing_folder_is_named(rayweld, tmp_path):
    (tmp_path / "empty").mkdir()
    for name in ("empty", "missing"):
        assert (
            name in rayweld.run("reconstruct", tmp_path / name, tmp_path / "out", status=2).stderr
        )
    assert not (tmp_path / "out/sparse").exists()


def test_an_unwritable_output_is_found_before_the_input_is_read(rayweld, tmp_path):
    (tmp_path / "file").write_text("")
    result = rayweld.run("reconstruct", tmp_path / "missing", tmp_path / "file/out", status=2)
    assert "cannot write" in result.stderr


def test_one_photo_fails_and_leaves_the_earlier_result(rayweld, demo, photos, tmp_path):
    for photo in sorted(photos.iterdir())[1:]:
        photo.unlink()
    out = shutil.copytree(demo[0], tmp_path / "out")
    assert "photo" in rayweld.json("reconstruct", photos, out, status=1)["error"]
    for name in [*MODEL_FILES, "report.json"]:
        assert (out / name).read_bytes() == (demo[0] / name).read_bytes()


def test_unrelated_photos_fail_without_a_model(rayweld, tmp_path):
    for seed in range(3):
        folder = tmp_path / "photos" / str(seed)
        rayweld.run("demo", folder, "--photos", 1, "--seed", seed, "--render-only", *SMALL)
    report = rayweld.json("reconstruct", tmp_path / "photos", tmp_path / "out", status=1)
    assert (report["images"], report["registered"], len(report["unregistered"])) == (3, 0, 3)
    assert {path.name for path in (tmp_path / "out").glob("[!.]*")} == {
        "report.html",
        "report.json",
    }
