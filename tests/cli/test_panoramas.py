"""360° photos and video, from their recognition to the views that trainers take."""

import json
import shutil
import subprocess
import sys

import cv2
import numpy as np
import pycolmap
import pytest
import room
from PIL import Image
from poses import mean_error_px

WIDTH, HEIGHT = 1024, 512
SPHERE = room.camera_of("EQUIRECTANGULAR", WIDTH, HEIGHT)
FEW = ("--max-features", 1500)
FACES = ("front", "right", "back", "left", "up", "down")


def gpano(height=HEIGHT):
    """XMP for so many rows of the sphere."""
    tags = {
        "ProjectionType": "equirectangular",
        **{"FullPanoWidthPixels": WIDTH, "FullPanoHeightPixels": HEIGHT},
        **{"CroppedAreaImageWidthPixels": WIDTH, "CroppedAreaImageHeightPixels": height},
        **{"CroppedAreaLeftPixels": 0, "CroppedAreaTopPixels": (HEIGHT - height) // 2},
    }
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:GPano="http://ns.google.com/photos/1.0/panorama/" '
        + " ".join(f'GPano:{name}="{value}"' for name, value in tags.items())
        + "/></rdf:RDF></x:xmpmeta>"
    ).encode()


def operator_shape(sway=0):
    """A person beside a pole."""
    shape = np.zeros((HEIGHT, WIDTH), np.uint8)
    cv2.ellipse(shape, (300 + sway, HEIGHT), (90, 190), 0, 0, 360, 255, -1)
    shape[-25:] = 255
    return shape > 0


def with_operator(image, index):
    sway = 2 * (index % 3 - 1)
    clothes = np.roll(cv2.resize(room.texture(9), (WIDTH, HEIGHT)), sway, 1) - 70
    return np.where(operator_shape(sway), clothes.clip(0, 255), image).astype(np.uint8)


def with_bad_seam(image, _):
    """As from two lenses with their own exposure."""
    return (image * np.linspace(1, 0.6, WIDTH)).astype(np.uint8)


def mapped(rayweld, photos, out, truth, *flags, folder="sparse/0"):
    assert rayweld.json("reconstruct", photos, out, *FEW, *flags)["verdict"] == "sound"
    model = pycolmap.Reconstruction(out / folder)
    centres, turns_deg = room.pose_errors(model, truth)
    assert centres < 0.01
    assert turns_deg < 0.15
    return model


def lenses_of(model):
    return sorted(camera.model_name for camera in model.cameras.values())


def observed_pixels(model):
    images = model.images.values()
    return np.array([seen.xy for image in images for seen in image.get_observation_points2D()])


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    """Six panoramas without any metadata, and their poses."""
    folder = tmp_path_factory.mktemp("walk")
    return folder, room.shoot(folder, SPHERE, room.walk(6, turn_deg=35))


@pytest.fixture(scope="module")
def carried(tmp_path_factory):
    folder = tmp_path_factory.mktemp("carried")
    return folder, room.shoot(folder, SPHERE, room.walk(8), retouch=with_operator, xmp=gpano())


def test_features_are_kept_at_the_seam_and_the_poles(rayweld, walk, tmp_path):
    model = mapped(rayweld, walk[0], tmp_path, walk[1])
    assert lenses_of(model) == ["EQUIRECTANGULAR"]
    assert model.cameras[1].params.tolist() == [WIDTH, HEIGHT]
    x, y = observed_pixels(model).T
    # Each has a good part of its share of the sphere. Floor and ceiling are near, and change most.
    assert (np.minimum(x, WIDTH - x) < 4).mean() > 0.5 * 8 / WIDTH
    for from_pole in (y, HEIGHT - y):
        assert (from_pole < HEIGHT / 12).mean() > 0.25 * (1 - np.cos(np.pi / 12)) / 2
    errors = [point.error for point in model.points3D.values()]
    assert max(errors) < 2
    assert np.mean(errors) < 0.3


def test_the_model_is_upright(rayweld, walk, tmp_path):
    image = mapped(rayweld, walk[0], tmp_path, walk[1]).images[1]
    down = image.cam_from_world().rotation.matrix()[:, 1]
    assert down @ walk[1][image.name].rotation.matrix()[:, 1] > np.cos(np.radians(1.5))


def test_a_bad_seam_is_recognised_by_the_matches(rayweld, tmp_path):
    truth = room.shoot(tmp_path / "in", SPHERE, room.walk(5), retouch=with_bad_seam)
    assert lenses_of(mapped(rayweld, tmp_path / "in", tmp_path, truth)) == ["EQUIRECTANGULAR"]


@pytest.mark.parametrize("focal", [260, 500])
def test_an_ordinary_photo_of_that_shape_stays_a_pinhole(rayweld, tmp_path, focal):
    camera = room.camera_of("SIMPLE_PINHOLE", 640, 320, [focal, 320, 160])
    truth = room.shoot(tmp_path / "in", camera, room.walk(6))
    assert lenses_of(mapped(rayweld, tmp_path / "in", tmp_path, truth)) == ["SIMPLE_RADIAL"]


def test_a_squeezed_panorama_is_mapped_if_its_model_is_named(rayweld, tmp_path):
    truth = room.shoot(tmp_path / "in", room.camera_of("EQUIRECTANGULAR", 960, 540), room.walk(5))
    model = mapped(rayweld, tmp_path / "in", tmp_path, truth, "--camera-model", "equirectangular")
    assert model.cameras[1].params.tolist() == [960, 540]


@pytest.mark.parametrize("tagged_height", [300, HEIGHT], ids=["says so", "stale tags"])
def test_a_part_of_a_panorama_is_left_out(cpu, walk, tmp_path, tagged_height):
    photos = shutil.copytree(walk[0], tmp_path / "in")
    part = Image.open(photos / "05.jpg").crop((0, 106, WIDTH, 406))
    part.save(photos / "05.jpg", xmp=gpano(tagged_height))
    report = cpu.json("reconstruct", photos, tmp_path, *FEW)
    assert report["registered"] == 5
    assert "a part of a panorama" in report["skipped"][0]["reason"]


def test_an_unstitched_frame_is_refused(cpu, tmp_path):
    """Its two circles fit the sphere well enough for a bent model."""
    circle = room.camera_of("SIMPLE_FISHEYE", 400, 400, [200 / np.radians(89), 200, 200])
    front = room.rays_of(circle)
    front[np.linalg.norm(room.pixel_centres(circle) - 200, axis=-1) > 200] = np.nan
    room.shoot(tmp_path / "in", None, room.walk(3), np.hstack([front, front * [-1, 1, -1]]))
    assert "unstitched" in cpu.run("reconstruct", tmp_path / "in", tmp_path, status=2).stderr


def test_a_strip_of_a_fisheye_is_no_panorama(rayweld, tmp_path):
    camera = room.camera_of("SIMPLE_FISHEYE", 640, 320, [240, 320, 160])
    truth = room.shoot(tmp_path / "in", camera, room.walk(7))
    assert lenses_of(mapped(rayweld, tmp_path / "in", tmp_path, truth)) == ["OPENCV_FISHEYE"]


def test_panoramas_and_photos_give_one_model(rayweld, walk, tmp_path):
    photos = shutil.copytree(walk[0], tmp_path / "in")
    camera = room.camera_of("SIMPLE_PINHOLE", 400, 300, [260, 200, 150])
    back = pycolmap.Rigid3d(pycolmap.Rotation3d(), [0, 0.2, 0.4])
    truth = walk[1] | room.shoot(photos, camera, [back * p for p in room.walk(5)], prefix="p")
    model = mapped(rayweld, photos, tmp_path, truth, "--undistort", folder="distorted/sparse/0")
    assert lenses_of(model) == ["EQUIRECTANGULAR", "SIMPLE_RADIAL"]
    views = pycolmap.Reconstruction(tmp_path / "sparse/0")
    assert views.num_reg_images() == 6 * 6 + 5 == len(list((tmp_path / "masks").iterdir()))
    assert mean_error_px(views) < 0.5


def test_turning_on_the_spot_gives_no_model(rayweld, tmp_path):
    turns = [pycolmap.Rigid3d(pose.rotation, [0, 0, 0]) for pose in room.walk(5, turn_deg=25)]
    room.shoot(tmp_path / "in", SPHERE, turns)
    report = rayweld.json("reconstruct", tmp_path / "in", tmp_path, *FEW, status=1)
    assert report["verdict"] == "failed"
    assert "pan" in report["unregistered"][0]["reason"]


def test_a_mask_keeps_features_out(rayweld, walk, tmp_path):
    mask = np.full((HEIGHT, WIDTH), 255, np.uint8)
    mask[400:], mask[:, :100] = 0, 0
    Image.fromarray(mask).save(tmp_path / "mask.png")
    flags = ("--mask", tmp_path / "mask.png", "--undistort")
    model = mapped(rayweld, walk[0], tmp_path / "out", walk[1], *flags, folder="distorted/sparse/0")
    x, y = np.array([seen.xy for seen in model.images[1].points2D]).T
    assert y.max() < 402
    assert not ((x > 2) & (x < 98)).any()
    down = np.asarray(Image.open(tmp_path / "out/masks/00_down.jpg.png"))
    assert down[len(down) // 2, len(down) // 3] == 0
    assert np.asarray(Image.open(tmp_path / "out/masks/00_front.jpg.png"))[:-30].all()


def test_the_store_tells_the_rules_for_panoramas_apart(rayweld, walk, tmp_path):
    def run(*flags):
        words = ("reconstruct", walk[0], tmp_path, "--store", "yes", *FEW)
        result = subprocess.run(rayweld.command(*words, *flags, "--json"), capture_output=True)
        return json.loads(result.stdout)["reused"]["photos"]

    assert (run("--camera-model", "RADIAL"), run("--orient", "none")) == (0, 0)
    first = (tmp_path / "sparse/0/images.bin").read_bytes()
    assert run("--orient", "none") == 6
    assert (tmp_path / "sparse/0/images.bin").read_bytes() == first


def test_trainers_get_pinhole_views_without_the_operator(rayweld, carried, tmp_path):
    photos, truth = carried
    flags = ("--undistort", "--downscale", 4)
    model = mapped(rayweld, photos, tmp_path, truth, *flags, folder="distorted/sparse/0")
    x, y = observed_pixels(model).astype(int).T
    assert operator_shape()[y.clip(0, HEIGHT - 1), x % WIDTH].mean() < 0.002

    views = pycolmap.Reconstruction(tmp_path / "sparse/0")
    assert lenses_of(views) == ["PINHOLE"]
    assert mean_error_px(views) < 0.5
    assert views.compute_num_observations() == model.compute_num_observations()
    frames = json.loads((tmp_path / "transforms.json").read_text())["frames"]
    assert [frame["mask_path"] for frame in frames] == [
        f"masks/{i:02}_{face}.jpg.png" for i in range(8) for face in FACES
    ]
    panorama = model.find_image_with_name("03.jpg").cam_from_world()
    hidden = []
    for face in FACES:
        view = views.find_image_with_name(f"03_{face}.jpg")
        turn = (view.cam_from_world() * panorama.inverse()).rotation.matrix()
        x, y = SPHERE.img_from_cam(room.rays_of(view.camera).reshape(-1, 3) @ turn).astype(int).T
        is_operator = operator_shape()[y.clip(0, HEIGHT - 1), x % WIDTH]
        is_kept = np.asarray(Image.open(tmp_path / f"masks/{view.name}.png")).ravel() > 0
        assert not (is_kept & is_operator).any()
        hidden.extend(~is_kept[~is_operator])
        assert Image.open(tmp_path / "images_4" / view.name).width * 4 == view.camera.width
    assert np.mean(hidden) < 0.05


def test_a_straight_walk_without_an_operator_masks_nothing(rayweld, tmp_path):
    """The edges of the blank floor and ceiling keep their place in every panorama."""
    poses = [pycolmap.Rigid3d(pycolmap.Rotation3d(), [x, 0, 1.5]) for x in np.linspace(-1, 1, 8)]
    room.shoot(tmp_path / "in", SPHERE, poses, blank=(2, 3))
    rayweld.run("reconstruct", tmp_path / "in", tmp_path, "--undistort", *FEW)
    masks = [np.asarray(Image.open(tmp_path / f"masks/03_{face}.jpg.png")) for face in FACES]
    assert np.all(masks)


def test_a_video(rayweld, ffmpeg, tmp_path):
    poses, rays = room.walk(24, turn_deg=1, shake_deg=0.5), room.rays_of(SPHERE)
    frames = np.array([with_operator(room.render(rays, p), i) for i, p in enumerate(poses)])
    ffmpeg.encode(frames[..., None].repeat(3, -1), tmp_path / "clip.mp4", "-preset", "ultrafast")
    report = rayweld.json("reconstruct", tmp_path / "clip.mp4", tmp_path, "--frames", 8, *FEW)
    model = pycolmap.Reconstruction(tmp_path / "sparse/0")
    assert report["verdict"] == "sound"
    assert lenses_of(model) == ["EQUIRECTANGULAR"]
    truth = {path.name: poses[int(path.stem[6:])] for path in (tmp_path / "images").iterdir()}
    assert len(truth) == 8
    assert room.pose_errors(model, truth)[0] < 0.01


@pytest.mark.parametrize("flags", [(), ("--ImageReader.camera_model", "EQUIRECTANGULAR")])
def test_the_stand_in(rayweld, carried, tmp_path, flags):
    database, photos = ("--database_path", tmp_path / "db"), ("--image_path", carried[0])
    few = ("--SiftExtraction.max_num_features", 1500)
    rayweld.colmap("feature_extractor", *database, *photos, *few, *flags)
    rayweld.colmap("exhaustive_matcher", *database)
    rayweld.colmap("mapper", *database, *photos, "--output_path", tmp_path / "sparse")
    model = pycolmap.Reconstruction(tmp_path / "sparse/0")
    assert lenses_of(model) == ["EQUIRECTANGULAR"]
    assert room.pose_errors(model, carried[1])[0] < 0.01
    paths = ("--input_path", tmp_path / "sparse/0", "--output_path", tmp_path / "dense")
    rayweld.colmap("image_undistorter", *photos, *paths)
    assert pycolmap.Reconstruction(tmp_path / "dense/sparse").num_reg_images() == 8 * 6
    assert not np.asarray(Image.open(tmp_path / "dense/masks/00_down.jpg.png")).all()


def test_a_real_flat(rayweld, shared, tmp_path):
    flat = shared / "data/captures/flat-360"
    if not flat.is_dir():
        pytest.skip(f"there is no {flat}")
    assert (
        rayweld.json("reconstruct", flat / "images", tmp_path, "--undistort")["verdict"] == "sound"
    )
    tool = (sys.executable, shared / "tools/pose_error.py")
    output = subprocess.check_output([*tool, tmp_path / "distorted/sparse/0", flat / "reference"])
    scores = json.loads(output.splitlines()[-1])
    assert scores["registered"] == 11
    assert scores["centre_error_pct"] <= 1
    masks = {
        face: np.asarray(Image.open(tmp_path / f"masks/R0010215_{face}.jpg.png")) for face in FACES
    }
    down = masks.pop("down")
    assert down[len(down) // 2, len(down) // 2] == 0  # The tripod's head.
    assert 0.6 < (down > 0).mean() < 0.85
    assert np.mean(list(masks.values())) > 0.995 * 255
