"""The files of the first release, in ../stored, still open whole.

The expected values were read from them with pycolmap, sqlite3 and NumPy.
"""

import gzip
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rayweld import read_bal, read_colmap

STORED = Path(__file__).resolve().parents[1] / "stored"
FIRST_PIXELS = [[134.6480255126953, 85.4541015625], [116.99201965332031, 40.74937057495117]]
LAST_PIXELS = [[92.78107452392578, 59.64955139160156], [145.7548370361328, 102.20955657958984]]


def check_features(model):
    assert [(view.id, view.name) for view in model.views] == [(1, "0000.jpg"), (2, "0001.jpg")]
    for view, first, last in zip(model.views, FIRST_PIXELS, LAST_PIXELS, strict=True):
        assert len(view.pixels) == 64
        assert (view.pixels[[0, -1]] + 0.5).tolist() == [first, last]


@pytest.mark.parametrize("encoding", ["binary", "text"])
def test_a_model(encoding):
    model = read_colmap(STORED / encoding)
    (camera,) = model.cameras
    assert (camera.id, camera.lens, camera.width, camera.height) == (1, "SIMPLE_RADIAL", 160, 120)
    assert camera.parameters.tolist() == [143.9979965795243, 79.5, 59.5, -0.045392590014479796]
    check_features(model)
    second = model.views[1]
    turn = [0.9904317223928429, 0.02322106331495649, -0.0985451308557306, -0.09377975624353177]
    assert_allclose(second.quaternion, turn, rtol=1e-15)  # A reader may normalise it.
    assert second.translation.tolist() == [
        3.872668427033976,
        0.7595862031046086,
        -0.6522791230043471,
    ]
    assert model.point_ids.tolist() == list(range(1, 33))
    assert model.points[-1].tolist() == [8.714577410094364, 1.2908010932068748, 53.16871332551335]
    assert model.colours.sum(axis=0).tolist() == [5016, 5258, 4157]
    assert model.errors_px[-1] == 0.4266703499437744
    assert len(model.observations) == 64
    assert model.track(31).tolist() == [[0, 63], [1, 39]]


@pytest.mark.parametrize("name", ["problem.txt", "problem.txt.gz", "problem.txt.bz2"])
def test_a_bal_problem(name):
    problem = read_bal(STORED / name)
    assert problem.camera_indices.tolist() == [0, 1] * 8
    assert problem.point_indices.tolist() == sorted([*range(8)] * 2)
    assert problem.pixels[-1].tolist() == [10.942855834960938, 7.23529052734375]
    assert problem.cameras[1].reshape(3, 3).tolist() == [
        [-3.066357961521179, -0.2903403593456501, 0.30509386940734723],
        [3.872668427033976, -0.7595862031046086, 0.6522791230043471],
        [143.9979965795243, -0.045392590014479796, 0],
    ]
    assert problem.points[7].tolist() == [12.910273114734105, 0.06829760773224915, 58.8671984159511]


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "database.db"
    path.write_bytes(gzip.decompress((STORED / "database.db.gz").read_bytes()))
    return path


def run_on(database, cpu, *words):
    command = [cpu.path + "-colmap", *words, "--database_path", database, "--device", "cpu"]
    subprocess.run(command, check=True)


def test_the_cameras_keypoints_and_inliers_of_a_database(cpu, database, tmp_path):
    paths = ("--image_path", tmp_path, "--output_path", tmp_path / "out")
    fixed = ("--Mapper.ba_refine_focal_length=0", "--Mapper.ba_refine_extra_params=0")
    others = ("--Mapper.ba_refine_principal_point=0", "--Mapper.extract_colors=0")
    run_on(database, cpu, "mapper", *paths, *fixed, *others)
    model = read_colmap(tmp_path / "out/0")
    assert model.cameras[0].parameters.tolist() == [144, 79.5, 59.5, -0.05]
    check_features(model)
    assert 28 <= len(model.points) <= 32  # There are 32 inliers, and a mapper may doubt a few.


def test_the_descriptors_of_a_database(cpu, database):
    """Matching is exact, so they give the stored matches again."""
    with closing(sqlite3.connect(database, isolation_level=None)) as tables:
        stored = tables.execute("SELECT rows, data FROM matches").fetchall()
        assert stored[0][0] == 32
        tables.executescript("DELETE FROM matches; DELETE FROM two_view_geometries")
        run_on(database, cpu, "exhaustive_matcher")
        assert tables.execute("SELECT rows, data FROM matches").fetchall() == stored


def test_features_are_written_as_they_were(cpu, tmp_path):
    cpu.run("demo", tmp_path, "--photos", 2, "--width", 160, "--height", 120, "--render-only")
    cpu.run("extract", tmp_path / "images/0000.jpg", "-o", tmp_path, "--max-features", 3)
    files = (STORED / "features.txt", tmp_path / "0000.jpg.txt")
    assert_array_equal([np.loadtxt(path, max_rows=1) for path in files], [[3, 128]] * 2)
    then, now = (np.loadtxt(path, skiprows=1) for path in files)
    # Processors round differently, which may change a few levels of the photo.
    assert_allclose(now[:, :4], then[:, :4], atol=0.05)
    assert_allclose(now[:, 4:], then[:, 4:], atol=3)


def test_a_list_of_written_files(cpu, tmp_path):
    (tmp_path / "images").mkdir()
    for name in ("0000", "0001", "0002", "0003"):
        (tmp_path / f"images/{name}.jpg").touch()
    (tmp_path / ".rayweld-written").write_bytes((STORED / "written").read_bytes())
    cpu.run("demo", tmp_path, "--photos", 2, "--width", 16, "--height", 16, "--render-only")
    assert sorted(path.stem for path in tmp_path.rglob("*.jpg")) == ["0000", "0001", "0003"]
