"""The dense steps, on the flat ground of a rendered scene."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import rayweld
from rayweld import dense


@pytest.fixture(scope="module")
def ground(tmp_path_factory, package_path):
    """Undistorted by `densify`: the folder, its model and its images."""
    folder = tmp_path_factory.mktemp("ground")
    size = ["--photos", "4", "--width", "200", "--height", "150", "--flat"]
    subprocess.run(
        [sys.executable, "-m", "rayweld", "demo", folder, *size, "--render-only", "--quiet"],
        env={**os.environ, "PYTHONPATH": package_path},
        check=True,
    )
    result = dense.densify(rayweld.read_colmap(folder / "truth"), folder / "images", folder / "out")
    assert (result.views, result.failure) == (4, None)
    model = rayweld.read_colmap(folder / "out/sparse/0")
    return model, [np.array(Image.open(folder / "out/images" / view.name)) for view in model.views]


def test_each_step_works_where_the_images_are(place, ground, tmp_path):
    model, images = ground[0], [place.put(image) for image in ground[1]]
    masks = [np.full(image.shape[:2], 255, np.uint8) for image in ground[1]]
    masks[0][100:] = 0
    masks = [place.put(mask) for mask in masks]
    maps = dense.estimate_depth(model, images, masks=masks, device=place.device)
    assert not place.get(maps[0].depths)[100:].any()
    assert place.get(maps[1].normals)[100, 100] @ model.views[1].rotation[:, 2] > 0.9

    cloud = dense.fuse(model, images, maps, device=place.device)
    assert np.median(np.abs(cloud.points[:, 2]) / cloud.sizes) < 0.5
    mesh = dense.mesh_cloud(cloud, max_triangles=500)
    textured = dense.texture_mesh(mesh, model, images, masks=masks)
    assert len(textured.pages[0].triangles) == len(mesh.triangles) > 400
    assert textured.up == (0, 0, 1)

    dense.write_cloud(tmp_path / "cloud.ply", cloud)
    dense.write_mesh(tmp_path / "mesh.ply", mesh)
    dense.write_glb(tmp_path / "mesh.glb", textured)
    trimesh = pytest.importorskip("trimesh")
    np.testing.assert_array_equal(trimesh.load(tmp_path / "cloud.ply").vertices, cloud.points)
    for name in ("mesh.ply", "mesh.glb"):
        assert len(trimesh.load_mesh(tmp_path / name, process=False).faces) == len(mesh.triangles)


def test_wrong_arguments_are_named(ground, tmp_path):
    model, images = ground
    with pytest.raises(rayweld.ArgumentError, match="3 images for 4 views"):
        dense.estimate_depth(model, images[1:])
    with pytest.raises(rayweld.ArgumentError, match="in the views' order"):
        dense.estimate_depth(model, [image[:50] for image in images])
    with pytest.raises(TypeError, match="max_size"):
        dense.densify(model, tmp_path, tmp_path, max_size=100)
    corners = np.zeros((3, 3), np.uint8)
    with pytest.raises(rayweld.ArgumentError, match="names a vertex past"):
        dense.write_mesh(tmp_path / "a.ply", dense.Mesh(corners, corners, [[0, 1, 3]]))
