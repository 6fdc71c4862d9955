"""All of COLMAP's lens models, with pycolmap as the oracle."""

import numpy as np
import pycolmap
import pytest
import room
from PIL import Image
from poses import mean_error_px

MODELS = [*room.LENSES, "EQUIRECTANGULAR"]
FEW = ("--max-features", 800)
# One for each formula, but for the plain one that all other tests use.
FAMILIES = [
    *("FULL_OPENCV", "FOV", "SIMPLE_DIVISION", "EUCM", "SIMPLE_FISHEYE"),
    *("THIN_PRISM_FISHEYE", "RAD_TAN_THIN_PRISM_FISHEYE"),
]


def write_exact_model(folder, camera):
    """One view of 200 points, whose features are where pycolmap puts them."""
    random = np.random.default_rng(1)
    rays = camera.cam_ray_from_img(
        random.uniform(1, [camera.width - 1, camera.height - 1], (200, 2))
    )
    points = rays * random.uniform(1, 5, (200, 1))
    model = pycolmap.Reconstruction()
    model.add_camera_with_trivial_rig(camera)
    image = pycolmap.Image("00.jpg", camera.img_from_cam(points), camera_id=1, image_id=1)
    model.add_image_with_trivial_frame(image, pycolmap.Rigid3d())
    for index, point in enumerate(points):
        model.add_point3D(point, pycolmap.Track([pycolmap.TrackElement(1, index)]))
    folder.mkdir()
    model.write(folder)


def worst_ray_error_deg(found, true):
    """Of the angles from the axis, since a shifted principal point only turns the camera."""
    pixels = room.pixel_centres(true)[30:-30:20, 40:-40:20].reshape(-1, 2)
    angles = []
    for camera in (found, true):
        middle = camera.cam_ray_from_img(np.array([[true.width / 2, true.height / 2]]))[0]
        angles.append(np.arccos(np.minimum(camera.cam_ray_from_img(pixels) @ middle, 1)))
    return np.degrees(np.abs(angles[0] - angles[1]).max())


def test_these_are_all_of_pycolmaps_models():
    assert {*MODELS, "INVALID"} == set(pycolmap.CameraModelId.__members__)


@pytest.mark.parametrize("model", MODELS)
def test_points_project_as_in_pycolmap(rayweld, tmp_path, model):
    camera = room.camera_of(model)
    write_exact_model(tmp_path / "in", camera)
    flags = ("-o", tmp_path / "out", "--max-iterations", 0)
    assert rayweld.json("adjust", tmp_path / "in", *flags)["initial_cost"] < 1e-12
    written = pycolmap.Reconstruction(tmp_path / "out").cameras[1]
    assert written.model_name == model
    np.testing.assert_allclose(written.params, camera.params, rtol=1e-15)


@pytest.mark.parametrize("model", MODELS)
def test_undistortion_gives_what_a_pinhole_sees(rayweld, tmp_path, model):
    camera = room.camera_of(model, *((1024, 512) if model == "EQUIRECTANGULAR" else ()))
    write_exact_model(tmp_path / "in", camera)
    room.shoot(tmp_path / "photos", camera, [pycolmap.Rigid3d()])
    paths = ("--image_path", tmp_path / "photos", "--input_path", tmp_path / "in")
    rayweld.colmap("image_undistorter", *paths, "--output_path", tmp_path / "out")
    result = pycolmap.Reconstruction(tmp_path / "out/sparse")
    assert result.compute_num_observations() == 200
    assert mean_error_px(result) < 1e-6  # So the features were unprojected as pycolmap does it.
    for image in result.images.values():
        assert image.camera.model_name == "PINHOLE"
        expected = room.render(room.rays_of(image.camera), image.cam_from_world())
        found = np.asarray(Image.open(tmp_path / "out/images" / image.name).convert("L"))
        # JPEG twice, and the corners' blur. Half a pixel of shift gives over 5 levels.
        assert np.abs(found - expected.astype(float)).mean() < 3.5


@pytest.mark.parametrize("model", FAMILIES)
@pytest.mark.parametrize("is_given", [False, True], ids=["guessed", "given"])
def test_a_room_is_mapped(rayweld, tmp_path, model, is_given):
    camera = room.camera_of(model)
    truth = room.shoot(tmp_path / "in", camera, room.walk(7))
    given = ("--camera-params", camera.params_to_string()) if is_given else ()
    flags = ("--camera-model", model, *given, *FEW)
    assert rayweld.json("reconstruct", tmp_path / "in", tmp_path, *flags)["verdict"] == "sound"
    result = pycolmap.Reconstruction(tmp_path / "sparse/0")
    centres, turns_deg = room.pose_errors(result, truth)
    assert centres < 0.01
    assert turns_deg < 0.2
    (found,) = result.cameras.values()
    assert found.model_name == model
    assert worst_ray_error_deg(found, camera) < 0.3


@pytest.fixture(scope="module")
def circles(tmp_path_factory):
    """A fisheye of 210° in a black square. pycolmap has no rays past 90°."""
    folder = tmp_path_factory.mktemp("circles")
    camera = room.camera_of("SIMPLE_FISHEYE", 560, 560, [150, 280, 280])
    offsets = (room.pixel_centres(camera) - 280) / 150
    angles = np.linalg.norm(offsets, axis=-1, keepdims=True)
    rays = np.concatenate([offsets * np.sin(angles) / angles, np.cos(angles)], -1)
    rays[angles[..., 0] > np.radians(105)] = np.nan
    return folder, room.shoot(folder, camera, room.walk(7), rays)


@pytest.mark.parametrize(
    "flags",
    [
        (),
        ("--camera-model", "OPENCV_FISHEYE"),
        ("--camera-model", "SIMPLE_FISHEYE", "--camera-params", "150,280,280"),
    ],
    ids=["auto", "guessed", "given"],
)
def test_a_fisheye_uses_what_lies_behind_it(rayweld, circles, tmp_path, flags):
    photos, truth = circles
    report = rayweld.json("reconstruct", photos, tmp_path, "--undistort", *flags, *FEW)
    assert report["verdict"] == "sound"
    result = pycolmap.Reconstruction(tmp_path / "distorted/sparse/0")
    centres, turns_deg = room.pose_errors(result, truth)
    assert centres < 0.01
    assert turns_deg < 0.2
    assert result.cameras[1].focal_length_x == pytest.approx(150, rel=0.01)
    image = result.images[4]
    points = [result.points3D[seen.point3D_id].xyz for seen in image.get_observation_points2D()]
    assert ((image.cam_from_world() * np.array(points))[:, 2] < 0).sum() > 10
    assert (np.asarray(Image.open(tmp_path / "images/03.jpg")) < 10).mean() < 1e-3  # No surround.


@pytest.mark.parametrize(
    ("model", "mirrored"),
    [("SIMPLE_DIVISION", "DIVISION"), ("RADIAL_FISHEYE", "OPENCV_FISHEYE"), ("EUCM", "EUCM")],
)
def test_mirrored_photos_keep_their_kind_of_lens(cpu, tmp_path, model, mirrored):
    exif = Image.Exif()
    exif[274] = 2
    mirror = {"retouch": lambda image, _: image[:, ::-1], "exif": exif}
    room.shoot(tmp_path / "in", room.camera_of(model), room.walk(5), **mirror)
    cpu.run("reconstruct", tmp_path / "in", tmp_path, "--camera-model", model, *FEW)
    result = pycolmap.Reconstruction(tmp_path / "sparse/0")
    assert result.cameras[1].model_name == mirrored
    assert result.cameras[1].params[0] < 0
    assert result.num_reg_images() == 5
    assert mean_error_px(result) < 0.3


@pytest.mark.parametrize(
    ("model", "params", "complaint"),
    [
        ("FOV", "360,360,200,150,53", "omega is 53"),
        ("EUCM", "360,360,200,150,1.1,0.6", "alpha is 1.1"),
        ("EUCM", "360,360,200,150,0.6,0", "beta 0"),
        ("EQUIRECTANGULAR", "800,400", "not its width and height"),
        ("EQUIRECTANGULAR", "0,400", "a side of the panorama is 0"),
        ("FULL_OPENCV", "360,360,200,150,0,0,0,0", "OPENCV_FISHEYE"),
        ("SIMPLE_DIVISION", "360,360,200,150", "they fit PINHOLE"),
    ],
)
def test_an_impossible_calibration_is_refused(cpu, capture, tmp_path, model, params, complaint):
    flags = ("--camera-model", model, "--camera-params", params)
    assert (
        complaint in cpu.run("reconstruct", capture / "images", tmp_path, *flags, status=2).stderr
    )


def test_a_rational_calibration_may_have_large_terms_that_cancel(cpu, tmp_path):
    """As OpenCV's calibrations often do."""
    params = [330, 330, 240, 180, 20, 15, 0, 0, 1, 20.3, 21, 5]
    camera = room.camera_of("FULL_OPENCV", params=params)
    truth = room.shoot(tmp_path / "in", camera, room.walk(5))
    flags = ("--camera-model", "FULL_OPENCV", "--camera-params", camera.params_to_string(), *FEW)
    cpu.run("reconstruct", tmp_path / "in", tmp_path, *flags)
    assert room.pose_errors(pycolmap.Reconstruction(tmp_path / "sparse/0"), truth)[0] < 0.01


@pytest.mark.parametrize("model", ["EUCM", "RADIAL_FISHEYE"])
def test_the_stand_in_maps_with_a_wide_lens(rayweld, tmp_path, model):
    truth = room.shoot(tmp_path / "in", room.camera_of(model), room.walk(7))
    database, photos = ("--database_path", tmp_path / "db"), ("--image_path", tmp_path / "in")
    flags = ("--ImageReader.camera_model", model, "--SiftExtraction.max_num_features", 800)
    rayweld.colmap("feature_extractor", *database, *photos, *flags)
    rayweld.colmap("exhaustive_matcher", *database)
    rayweld.colmap("mapper", *database, *photos, "--output_path", tmp_path / "sparse")
    centres, turns_deg = room.pose_errors(pycolmap.Reconstruction(tmp_path / "sparse/0"), truth)
    assert centres < 0.01
    assert turns_deg < 0.2
