"""The wide lenses and panoramas, from Python."""

import sys
from pathlib import Path

import numpy as np
import pytest

import rayweld

pycolmap = pytest.importorskip("pycolmap")
sys.path.append(str(Path(__file__).parents[1] / "cli"))
room = pytest.importorskip("room")


@pytest.mark.parametrize(
    ("lens", "size", "options"),
    [
        ("EQUIRECTANGULAR", (800, 400), {}),
        ("EUCM", (480, 360), {"lens": "EUCM"}),
        ("FOV", (480, 360), {"lens": "FOV", "camera_parameters": [220, 221, 240.5, 178.5, 0.9]}),
    ],
)
def test_arrays_give_a_model_that_pycolmap_reads(tmp_path, lens, size, options):
    poses, rays = room.walk(6), room.rays_of(room.camera_of(lens, *size))
    photos = [room.render(rays, pose) for pose in poses]
    model = rayweld.reconstruct(photos, max_features=800, **options).model
    (camera,) = model.cameras
    assert camera.lens == lens

    rayweld.write_colmap(tmp_path, model)
    theirs = pycolmap.Reconstruction(tmp_path)
    truth = {view.name: pose for view, pose in zip(model.views, poses, strict=True)}
    assert room.pose_errors(theirs, truth)[0] < 0.01
    shift = np.zeros(len(camera.parameters))
    shift[theirs.cameras[1].principal_point_idxs()] = 0.5
    np.testing.assert_allclose(theirs.cameras[1].params, camera.parameters + shift)
