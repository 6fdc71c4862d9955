"""Rigs from the command line and the stand-in, with pycolmap as the reader and the other writer."""

import shutil

import numpy as np
import pycolmap
import pytest
import room
import stereo
from poses import mean_error_px
from stereo import RIGHT_FROM_LEFT

FEW = ("--max-features", 800)


@pytest.fixture(scope="module")
def shot(tmp_path_factory):
    """The folder of photos, and their poses. The third frame lacks its left photo."""
    folder = tmp_path_factory.mktemp("stereo")
    truth = stereo.shoot(folder)
    missing = sorted(truth)[2]
    (folder / missing).unlink()
    return folder, {name: pose for name, pose in truth.items() if name != missing}


@pytest.fixture(scope="module")
def solved(cpu, shot, tmp_path_factory):
    out = tmp_path_factory.mktemp("solved")
    rig = stereo.write_colmap_rig(out / "rig.json")
    cpu.run("reconstruct", shot[0], out, *FEW, "--rig", rig, "--text", "--undistort")
    return out


def checked(folder, truth, is_in_metres=True):
    """pycolmap takes each image's pose from its frame and its rig."""
    model = pycolmap.Reconstruction(folder)
    assert (model.num_rigs(), model.num_reg_frames()) == (1, 6)
    assert mean_error_px(model) < 0.3
    centres, turn_deg = room.pose_errors(model, truth)
    assert centres < 0.01
    assert turn_deg < 0.2
    if is_in_metres:
        assert stereo.scale_of(model, truth) == pytest.approx(1, abs=0.01)
    return model


@pytest.mark.parametrize("write", [stereo.write_colmap_rig, stereo.write_camchain])
def test_a_given_rig_is_kept_and_gives_metres(rayweld, shot, tmp_path, write):
    flags = ("--rig", write(tmp_path / "rig"), "--fix-intrinsics")
    report = rayweld.json("reconstruct", shot[0], tmp_path, *FEW, *flags)
    assert (report["verdict"], report["in_metres"]) == ("sound", True)
    assert report["rigs"][0]["frames"] == 6
    model = checked(tmp_path / "sparse/0", shot[1])
    found = stereo.right_from_left(model).matrix()
    np.testing.assert_allclose(found, RIGHT_FROM_LEFT.matrix(), atol=1e-12)
    lenses = {camera.model.name: list(camera.params) for camera in model.cameras.values()}
    assert lenses == {name: room.LENSES[name] for name in stereo.LENSES.values()}


@pytest.mark.parametrize("has_baseline", [False, True])
def test_what_is_not_given_is_estimated(rayweld, shot, tmp_path, has_baseline):
    without = ["cam_from_rig_rotation", "camera_params"]
    without += [] if has_baseline else ["cam_from_rig_translation"]
    rig = stereo.write_colmap_rig(tmp_path / "rig.json", without)
    report = rayweld.json("reconstruct", shot[0], tmp_path, *FEW, "--rig", rig)
    assert (report["verdict"], report["in_metres"]) == ("sound", has_baseline)
    model = pycolmap.Reconstruction(tmp_path / "sparse/0")
    found = stereo.right_from_left(model)
    assert np.degrees(found.rotation.angle_to(RIGHT_FROM_LEFT.rotation)) < 0.5
    scale = 1 if has_baseline else stereo.scale_of(model, shot[1])
    assert found.translation == pytest.approx(scale * RIGHT_FROM_LEFT.translation, abs=0.01 * scale)


def test_the_trajectory_has_each_frames_time_and_left_camera(solved):
    rows = np.loadtxt(solved / "trajectory.txt")
    assert rows[:, 0] == pytest.approx(stereo.FIRST_NS / 1e9 + 0.5 * np.arange(6), abs=1e-6, rel=0)
    model = pycolmap.Reconstruction(solved / "distorted/sparse/0")
    for row, (_, frame) in zip(rows, sorted(model.frames.items()), strict=True):
        world_from_rig = pycolmap.Rigid3d(pycolmap.Rotation3d(row[4:]), row[1:4])
        found = (frame.rig_from_world * world_from_rig).matrix()
        np.testing.assert_allclose(found, np.eye(3, 4), atol=1e-9)


def test_a_trajectory_counts_photos_that_have_no_times(job):
    job.run("--tum")
    assert list(np.loadtxt(job.out / "trajectory.txt")[:, 0]) == [0, 1, 2, 3, 4, 5]


def test_text_and_undistorted_models_keep_the_rig(solved, shot, tmp_path):
    for path in (solved / "distorted/sparse/0").glob("*.txt"):
        shutil.copy(path, tmp_path)
    checked(tmp_path, shot[1])
    checked(solved / "sparse/0", {name.replace("/", "_"): pose for name, pose in shot[1].items()})


@pytest.mark.parametrize("choice", ["keep", "refine", "ignore"])
def test_adjusting_a_rig_that_is_turned_wrongly(rayweld, solved, tmp_path, choice):
    model = pycolmap.Reconstruction(solved / "distorted/sparse/0")
    (rig,) = model.rigs.values()
    wrong = pycolmap.Rigid3d(pycolmap.Rotation3d([0, 0, 0.02]), [0, 0, 0]) * RIGHT_FROM_LEFT
    rig.set_sensor_from_rig(*rig.non_ref_sensors, wrong)
    model.write(tmp_path)
    out = tmp_path / "out"
    rayweld.run("adjust", tmp_path, "-o", out, "--rigs", choice, "--fix-intrinsics", "all")
    result = pycolmap.Reconstruction(out)
    assert (mean_error_px(result) > 0.5) == (choice == "keep")
    if choice == "ignore":
        assert result.num_frames() == result.num_images()
    else:
        expected = wrong if choice == "keep" else RIGHT_FROM_LEFT
        assert stereo.right_from_left(result).rotation.angle_to(expected.rotation) < 1e-3


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"right/"', '"cam1/"', 'start with "cam1/", and no photo\'s does'),
        ('"right/"', '"left/"', 'two cameras of the rig have the prefix "left/"'),
        ("true", "false", '0 cameras with "ref_sensor": true'),
        ("true", "true,", "is not JSON"),
        ("0.999", "1.999", "write a unit quaternion"),
        ("-0.3", "1e200", "write it in metres"),
        ('"PINHOLE"', '"RADIAL"', "has 4 parameters, and RADIAL takes 5"),
    ],
)
def test_a_wrong_configuration_is_refused_by_name(cpu, shot, tmp_path, old, new, words):
    rig = stereo.write_colmap_rig(tmp_path / "rig.json")
    rig.write_text(rig.read_text().replace(old, new))
    result = cpu.run("reconstruct", shot[0], tmp_path / "out", "--rig", rig, status=2)
    assert str(rig) in result.stderr
    assert words in result.stderr


def extract(program, photos, folder):
    database = ("--database_path", folder / "scene.db")
    options = ("--ImageReader.single_camera_per_folder", 1, "--SiftExtraction.max_num_features")
    program.colmap("feature_extractor", *database, "--image_path", photos, *options, 800)
    return database


def configure(program, database, rig, *flags):
    words = ("rig_configurator", *database, "--rig_config_path", rig, *flags)
    program.colmap(*words)


@pytest.mark.parametrize("writer", ["rayweld", "pycolmap"])
def test_the_stand_in_maps_a_database_with_rigs(rayweld, shot, tmp_path, writer):
    database = extract(rayweld, shot[0], tmp_path)
    rig = stereo.write_colmap_rig(tmp_path / "rig.json")
    if writer == "rayweld":
        configure(rayweld, database, rig)
    else:
        with pycolmap.Database.open(database[1]) as theirs:
            pycolmap.apply_rig_config(pycolmap.read_rig_config(rig), theirs)
    rayweld.colmap("sequential_matcher", *database)
    rayweld.colmap("mapper", *database, "--image_path", shot[0], "--output_path", tmp_path)
    model = checked(tmp_path / "0", shot[1])
    with pycolmap.Database.open(database[1]) as theirs:
        assert [each.rig_id for each in theirs.read_all_rigs()] == list(model.rigs)
        for frame in theirs.read_all_frames():
            assert frame.data_ids == model.frames[frame.frame_id].data_ids


def test_pycolmap_maps_the_rig_that_the_stand_in_stored(cpu, shot, tmp_path):
    database = extract(cpu, shot[0], tmp_path)
    configure(cpu, database, stereo.write_colmap_rig(tmp_path / "rig.json"))
    cpu.colmap("exhaustive_matcher", *database)
    options = {"ba_refine_sensor_from_rig": False, "random_seed": 1, "num_threads": 1}
    model = pycolmap.incremental_mapping(database[1], shot[0], tmp_path, options)[0]
    assert (model.num_rigs(), model.num_reg_frames()) == (1, 6)
    assert stereo.scale_of(model, shot[1]) == pytest.approx(1, abs=0.02)


def test_the_stand_in_takes_a_rig_from_a_model_without_one(cpu, shot, tmp_path):
    database = extract(cpu, shot[0], tmp_path)
    cpu.colmap("exhaustive_matcher", *database)
    cpu.colmap("mapper", *database, "--image_path", shot[0], "--output_path", tmp_path)
    given = ("cam_from_rig_rotation", "cam_from_rig_translation", "camera_params")
    rig = stereo.write_colmap_rig(tmp_path / "rig.json", (*given, "camera_model_name"))
    configure(cpu, database, rig, "--input_path", tmp_path / "0", "--output_path", tmp_path / "rig")
    model = pycolmap.Reconstruction(tmp_path / "rig")
    assert model.num_reg_frames() == 6
    found = stereo.right_from_left(model).translation / stereo.scale_of(model, shot[1])
    # The error of each guessed focal length moves its camera along its axis.
    assert found[:2] == pytest.approx(RIGHT_FROM_LEFT.translation[:2], abs=0.02)
