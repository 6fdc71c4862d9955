"""Calibrations as OpenCV, ROS and Kalibr save them. OpenCV writes its own, and projects."""

import cv2
import numpy as np
import pycolmap
import pytest
import room

FEW = ("--max-features", 800)
K = np.array([[330.0, 0, 240.5], [0, 332, 178.5], [0, 0, 1]])
RADTAN = [-0.12, 0.03, 0.001, -0.002]
ROS = f"""image_width: 480
image_height: 360
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: {K.ravel().tolist()}
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: {[*RADTAN, 0.0]}
"""
KALIBR = f"""cam0:
  cam_overlaps: []
  camera_model: pinhole
  distortion_coeffs: {RADTAN}
  distortion_model: radtan
  intrinsics: [330, 332, 240.5, 178.5]
  resolution: [480, 360]
  rostopic: /camera/image_raw
"""


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("calibrated")
    room.shoot(folder, room.camera_of("OPENCV"), room.walk(5))
    return folder


def save_with_opencv(path, coefficients, **others):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    values = {"camera_matrix": K, "distortion_coefficients": np.array([coefficients], float)}
    for key, value in ({"image_width": 480, "image_height": 360} | values | others).items():
        storage.write(key, value)
    storage.release()
    return path


def fixed_camera(program, photos, path):
    out = path.parent / "out"
    program.run("reconstruct", photos, out, *FEW, "--calibration", path, "--fix-intrinsics")
    (camera,) = pycolmap.Reconstruction(out / "sparse/0").cameras.values()
    return camera


@pytest.mark.parametrize(
    "data",
    [
        ROS.encode(),
        ROS.replace("\n", "\r\n").encode("utf-8-sig"),
        ROS.encode("utf-16"),
        KALIBR.encode(),
    ],
    ids=["ros", "bom", "utf-16", "kalibr"],
)
def test_a_fixed_calibration_keeps_its_bits(rayweld, photos, tmp_path, data):
    (tmp_path / "camera.yaml").write_bytes(data)
    camera = fixed_camera(rayweld, photos, tmp_path / "camera.yaml")
    assert (camera.model.name, list(camera.params)) == ("OPENCV", room.LENSES["OPENCV"])


@pytest.mark.parametrize(
    ("coefficients", "is_fisheye"),
    [
        ([*RADTAN, 0.004], False),
        ([-0.02, 0.03, 0.001, -0.002, 0.001, 0.1, 0.01, 0.002], False),
        ([0.21, 0.06, 0.01, 0.002], True),
    ],
)
def test_the_lens_projects_as_opencv_does(cpu, photos, tmp_path, coefficients, is_fisheye):
    path = save_with_opencv(tmp_path / "camera.yml", coefficients, fisheye_model=int(is_fisheye))
    points = np.random.default_rng(1).uniform([-0.6, -0.5, 1], [0.6, 0.5, 2], (50, 3))
    project = (cv2.fisheye if is_fisheye else cv2).projectPoints
    pixels, _ = project(points[None], np.zeros(3), np.zeros(3), K, np.array(coefficients))
    found = fixed_camera(cpu, photos, path).img_from_cam(points)
    np.testing.assert_allclose(found, pixels.reshape(-1, 2) + 0.5, atol=1e-9)


def test_a_calibration_is_otherwise_a_start(rayweld, photos, tmp_path):
    (tmp_path / "camera.yaml").write_text(ROS.replace("330.0", "340").replace("332.0", "342"))
    rayweld.run("reconstruct", photos, tmp_path, *FEW, "--calibration", tmp_path / "camera.yaml")
    parameters = pycolmap.Reconstruction(tmp_path / "sparse/0").cameras[1].params
    assert parameters[:2] == pytest.approx([330, 332], abs=7)
    assert list(parameters[2:4]) == [241, 179]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "it is empty"),
        ("<?xml version='1.0'?><opencv_storage/>", "write it as YAML"),
        (ROS.replace("1.0]", "1.0"), "is not YAML"),
        (ROS.replace("camera_matrix", "matrix"), "no camera_matrix"),
        (ROS.replace("330.0, 0.0", "330.0, 9"), "skew"),
        (ROS.replace("330.0", ".nan"), "finite numbers"),
        (ROS.replace("plumb_bob", "double_sphere"), "double_sphere is not supported"),
        (ROS.replace("-0.002, 0.0", "0, 0, 0, 0, 0, 0.1"), "calibrate with fewer"),
        (ROS.replace("width: 480", "width: 960"), "its calibration is for 960x360"),
        (KALIBR.replace("pinhole", "ds"), "no lens for the camera model ds"),
        ("#" * 4_000_001, "over 4000000 bytes"),
    ],
    ids=range(11),
)
def test_a_wrong_file_is_refused_by_name(cpu, photos, tmp_path, text, words):
    path = tmp_path / "camera.yaml"
    path.write_text(text)
    result = cpu.run("reconstruct", photos, tmp_path / "out", *FEW, "--calibration", path, status=2)
    assert str(path) in result.stderr
    assert words in result.stderr


def test_there_must_be_intrinsics_to_fix(cpu, photos, tmp_path):
    result = cpu.run("reconstruct", photos, tmp_path, "--fix-intrinsics", status=2)
    assert "no intrinsics to fix" in result.stderr


def test_each_folder_can_have_its_own_camera(rayweld, tmp_path):
    poses = room.walk(10)
    for folder, focal, own in (("left", 330, poses[::2]), ("right", 338, poses[1::2])):
        camera = room.camera_of("SIMPLE_PINHOLE", params=[focal, 240, 180])
        room.shoot(tmp_path / "photos" / folder, camera, own)
    rayweld.run("reconstruct", tmp_path / "photos", tmp_path, *FEW, "--camera-per-folder")
    model = pycolmap.Reconstruction(tmp_path / "sparse/0")
    focals = {image.name[:4]: image.camera.params[0] for image in model.images.values()}
    assert model.num_cameras() == 2
    assert focals == pytest.approx({"left": 330, "righ": 338}, abs=2)
