"""`densify` in the room of room.py, whose walls are known, with pycolmap and trimesh as readers."""

import json
import shutil
import subprocess
import sys
import time

import cv2
import laspy
import numpy as np
import pycolmap
import pyproj
import pytest
import rasterio
import room
import surveys
import trimesh
from PIL import Image

CAMERA = room.camera_of("SIMPLE_RADIAL", 240, 180, [170, 120, 90, -0.05])
POSES = room.walk(6, turn_deg=-4, shake_deg=2)
LEFT_OUT = 2


def write_model(folder, poses, world=None):
    model = pycolmap.Reconstruction()
    model.add_camera_with_trivial_rig(CAMERA)
    for i, (name, pose) in enumerate(poses.items()):
        model.add_image_with_trivial_frame(pycolmap.Image(name, camera_id=1, image_id=i + 1), pose)
    if world:
        model.transform(world)
    folder.mkdir(exist_ok=True)
    model.write(folder)
    return folder


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """The model, the photos and their poses. Every other photo is darker."""
    folder = tmp_path_factory.mktemp("room")
    poses = POSES[:LEFT_OUT] + POSES[LEFT_OUT + 1 :]
    truth = room.shoot(
        folder / "photos", CAMERA, poses, retouch=lambda image, i: image - 16 * (i % 2)
    )
    return write_model(folder / "model", truth), folder / "photos", truth


@pytest.fixture(scope="module")
def meshed(rayweld, scene, tmp_path_factory):
    out = tmp_path_factory.mktemp("meshed")
    return out, rayweld.json("densify", *scene[:2], out, "--mesh")


def from_walls(points):
    return np.abs(np.abs(points) - room.HALF_SIDES).min(1)


def read_map(path):
    *shape, values = path.read_bytes().split(b"&", 3)
    width, height, channels = map(int, shape)
    return np.frombuffer(values, "<f4").reshape(channels, height, width)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*.*")}


def test_the_maps_lie_on_the_walls_and_face_the_camera(meshed):
    image = pycolmap.Reconstruction(meshed[0] / "sparse/0").images[3]
    assert image.camera.model.name == "PINHOLE"
    depths, normals = (
        read_map(meshed[0] / f"stereo/{kind}_maps/{image.name}.geometric.bin")
        for kind in ("depth", "normal")
    )
    known, rays = depths[0] > 0, room.rays_of(image.camera)
    points = image.cam_from_world().inverse() * (rays / rays[..., 2:] * depths[0, ..., None])[known]
    turned = normals[:, known].T @ image.cam_from_world().rotation.matrix()
    assert known.mean() > 0.7  # The rest is in one other photo, or in none.
    assert np.quantile(from_walls(points), 0.95) < 0.02
    assert np.median(np.abs(turned).max(1)) > 0.99
    assert (np.einsum("ij,ij->i", turned, points) < 0).mean() > 0.95


def test_the_cloud_and_the_mesh_lie_on_the_walls(meshed):
    out, report = meshed
    cloud, mesh = (trimesh.load(out / name, process=False) for name in ("fused.ply", "mesh.ply"))
    assert (report["views"], report["points"]) == (5, len(cloud.vertices))
    assert report["triangles"] == len(mesh.faces) > 5000
    assert np.quantile(from_walls(cloud.vertices), 0.99) < 0.03
    assert np.quantile(from_walls(mesh.vertices), 0.99) < 0.04
    assert mesh.is_winding_consistent
    assert (np.einsum("ij,ij->i", mesh.face_normals, mesh.triangles_center) < 0).mean() > 0.99


def test_the_textured_mesh_looks_like_a_photo_that_was_left_out(meshed):
    loaded = trimesh.load(meshed[0] / "mesh.glb", process=False)
    (mesh,) = loaded.geometry.values()
    # The room has gravity along +y.
    np.testing.assert_allclose(
        loaded.to_geometry().vertices, mesh.vertices * [1, -1, -1], atol=1e-6
    )
    atlas = np.array(mesh.visual.material.baseColorTexture.convert("L"), float)
    u, v = mesh.visual.uv[mesh.faces].mean(1).T
    painted = atlas[((1 - v) * atlas.shape[0]).astype(int), (u * atlas.shape[1]).astype(int)]
    rays = POSES[LEFT_OUT] * mesh.triangles_center
    errors = painted - room.render(rays[None], POSES[LEFT_OUT])[0]
    assert np.median(np.abs(errors - np.median(errors))) < 5  # The walls' deviation is 40.
    # The step of 16 levels between the photos does not show.
    columns = np.array_split(errors[np.argsort(rays[:, 0] / rays[:, 2])], 12)
    assert np.ptp([np.median(column) for column in columns]) < 6


def test_trainers_find_the_depths_and_the_cloud(meshed):
    """The files are read as gaussian-splatting and nerfstudio read them."""
    out = meshed[0]
    depths = read_map(out / "stereo/depth_maps/02.jpg.geometric.bin")[0, ::2, ::2]
    fit = json.loads((out / "sparse/0/depth_params.json").read_text())["02"]
    inverse = cv2.imread(str(out / "depths/02.png"), -1) / 2**16 * fit["scale"] + fit["offset"]
    np.testing.assert_allclose((inverse * depths)[depths > 0], 1, rtol=2e-3)
    assert (inverse > 0).mean() > (depths > 0).mean()
    assert np.median(from_walls(trimesh.load(out / "sparse/0/points3D.ply").vertices)) < 0.01

    transforms = json.loads((out / "transforms.json").read_text())
    frame = next(each for each in transforms["frames"] if each["file_path"] == "images/02.jpg")
    np.testing.assert_allclose(np.load(out / frame["depth_file_path"]) * 1e-3, depths, rtol=1e-6)
    start = trimesh.load(out / transforms["ply_file_path"]).vertices
    assert len(start) == meshed[1]["points"]
    assert np.median(from_walls(start @ np.array(transforms["applied_transform"])[:, :3])) < 0.01


@pytest.mark.parametrize("crs", [None, "EPSG:32633", "+proj=tmerc +lon_0=14 +ellps=WGS84"])
def test_a_georeferenced_model_gives_rasters_and_las(cpu, capture, proj, tmp_path, crs):
    photos, ground = shutil.copytree(capture / "images", tmp_path / "photos"), (50, 13, 100)
    surveys.geotag(photos, surveys.true_fixes(capture, ground))
    flags = ("--georeference", *(("--crs", crs) if crs else ()), "--dense", "--max-size", 200)
    cpu.run("reconstruct", photos, tmp_path / "out", "--max-features", 800, *flags)
    out, crs = tmp_path / "out/dense", pyproj.CRS(crs or "EPSG:32633")
    cloud = laspy.read(out / "fused.las")
    assert cloud.header.parse_crs().equals(crs)
    assert np.quantile(cloud.z, 0.1) == pytest.approx(ground[2], abs=2)
    middle = surveys.on_map(np.array([ground], float), crs)[0]
    assert np.median(cloud.xyz[:, :2], axis=0) == pytest.approx(middle[:2], abs=80)
    with rasterio.open(out / "height.tif") as heights, rasterio.open(out / "ortho.tif") as ortho:
        assert pyproj.CRS(heights.crs.to_wkt()).equals(crs)
        assert (ortho.crs, ortho.transform) == (heights.crs, heights.transform)
        np.testing.assert_array_equal(ortho.dataset_mask(), heights.dataset_mask())
        places = cloud.xyz[::20]
        found, colours = (np.array([*each.sample(places[:, :2])]) for each in (heights, ortho))
    on_top = np.abs(found[:, 0] - places[:, 2]) < 1
    assert on_top.mean() > 0.5
    assert np.median(np.abs(colours[:, 0] - cloud.red[::20] / 257)[on_top]) < 8


@pytest.mark.parametrize("kind", ["geometric", "photometric"])
def test_the_stand_in_works_in_pycolmaps_workspace(rayweld, scene, tmp_path, kind):
    pycolmap.undistort_images(tmp_path, *scene[:2])
    workspace = ("--workspace_path", tmp_path, "--workspace_format", "COLMAP")
    checks = ("--PatchMatchStereo.geom_consistency", int(kind == "geometric"))
    rayweld.colmap("patch_match_stereo", *workspace, *checks)
    cloud = tmp_path / "fused.ply"
    rayweld.colmap("stereo_fusion", *workspace, "--input_type", kind, "--output_path", cloud)
    for mesher, source in (("poisson_mesher", cloud), ("delaunay_mesher", tmp_path)):
        rayweld.colmap(mesher, "--input_path", source, "--output_path", tmp_path / "mesh.ply")
        mesh = trimesh.load(tmp_path / "mesh.ply")
        assert (mesh.area > 8, np.quantile(from_walls(mesh.vertices), 0.99) < 0.05) == (True, True)
    cloud.write_bytes(cloud.read_bytes()[:5000])
    paths = ("--input_path", cloud, "--output_path", tmp_path / "mesh.ply")
    assert "fused.ply" in rayweld.colmap("poisson_mesher", *paths, status=2)


def test_the_automatic_reconstructor_goes_through_to_the_mesh(rayweld, scene, tmp_path):
    paths = ("--workspace_path", tmp_path, "--image_path", scene[1])
    rayweld.colmap("automatic_reconstructor", *paths, "--single_camera", 1, "--quality", "low")
    assert pycolmap.Reconstruction(tmp_path / "sparse/0").num_reg_images() == 5
    assert len(trimesh.load(tmp_path / "dense/0/meshed-poisson.ply").faces) > 2000


def test_pycolmap_fuses_our_maps(cpu, capture, tmp_path):
    flags = ("--max-features", 800, "--dense", "--max-size", 200)
    report = cpu.json("reconstruct", capture / "images", tmp_path, *flags)
    assert json.loads((tmp_path / "report.json").read_text())["dense"] == report["dense"]
    pycolmap.stereo_fusion(tmp_path / "theirs.ply", tmp_path / "dense", output_type="ply")
    theirs, ours = (trimesh.load(tmp_path / name) for name in ("theirs.ply", "dense/fused.ply"))
    assert len(theirs.vertices) > 1000
    assert np.median(ours.kdtree.query(theirs.vertices)[0]) < 0.005 * ours.scale
    again = cpu.run("reconstruct", capture / "images", tmp_path, "--max-features", 800)
    assert "dense is of an earlier model" in again.stderr


def test_map_coordinates_lose_nothing(rayweld, scene, tmp_path):
    shift = np.array([5e5, 4e6, 100])
    far = write_model(tmp_path / "far", scene[2], pycolmap.Sim3d(1, pycolmap.Rotation3d(), shift))
    rayweld.run("densify", far, scene[1], tmp_path, "--max-size", 120, "--mesh")
    for name in ("fused.ply", "mesh.ply"):
        assert np.median(from_walls(trimesh.load(tmp_path / name).vertices - shift)) < 0.02


def test_a_second_run_obeys_a_mask_and_replaces_the_first(rayweld, scene, meshed, tmp_path):
    out = shutil.copytree(meshed[0], tmp_path / "out")
    mask = np.full((180, 240), 255, np.uint8)
    mask[:90] = 0
    Image.fromarray(mask).save(tmp_path / "mask.png")
    rayweld.run("densify", *scene[:2], out, "--mask", tmp_path / "mask.png", "--max-size", 120)
    depths = read_map(out / "stereo/depth_maps/02.jpg.geometric.bin")[0]
    assert (depths[:44].any(), (depths[48:] > 0).mean() > 0.6) == (False, True)
    assert list(out.glob("mesh.*")) == []


def test_a_killed_run_resumes_past_damage_with_the_same_bytes(cpu, scene, tmp_path):
    words = ("densify", *scene[:2], tmp_path / "out", "--store", "yes")
    with subprocess.Popen(cpu.command(*words, "--threads", 1, "--quiet")) as process:
        while process.poll() is None and len(saved := sorted(tmp_path.rglob("0-*.planes"))) < 2:
            time.sleep(0.005)
        process.kill()
    saved[0].write_bytes(saved[0].read_bytes()[::-1])
    assert cpu.json(*words)["reused_maps"] >= 6
    cpu.run("densify", *scene[:2], tmp_path / "fresh")
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")


def test_what_cannot_work_is_named(cpu, scene, tmp_path):
    def complaint(model, *flags):
        return cpu.run("densify", model, photos, tmp_path / "out", *flags, status=2).stderr

    model, photos, truth = scene
    assert "needs --mesh" in complaint(model, "--max-triangles", 5)
    assert "pass 32 to" in complaint(model, "--max-size", 0)
    assert "a single view" in complaint(write_model(tmp_path / "one", {"00.jpg": POSES[0]}))
    still = write_model(tmp_path / "still", dict.fromkeys(truth, POSES[0]))
    assert "no baseline" in complaint(still)
    photos = shutil.copytree(photos, tmp_path / "photos")
    Image.new("RGB", (120, 90)).save(photos / "03.jpg")
    assert "03.jpg: the photo is 120x90 and its camera 240x180" in complaint(model)
    (photos / "01.jpg").unlink()
    assert "01.jpg" in complaint(model)
    assert contents(tmp_path / "out") == {}


def test_plain_photos_are_a_failure(cpu, scene, tmp_path):
    for name in scene[2]:
        Image.new("L", (240, 180), 90).save(tmp_path / name)
    report = cpu.json("densify", scene[0], tmp_path, tmp_path / "out", "--mesh", status=1)
    assert (report["points"], "agree on no surface" in report["error"]) == (0, True)


def test_real_photos_of_unequal_exposure(rayweld, shared, tmp_path):
    folder = shared / "data/depth/terrace"
    rayweld.run("densify", folder / "truth", folder / "images", tmp_path)
    tool = [sys.executable, shared / "tools/depth_error.py", tmp_path, folder, "--tolerance=0.02"]
    assert json.loads(subprocess.check_output(tool))["f_score"] > 60
