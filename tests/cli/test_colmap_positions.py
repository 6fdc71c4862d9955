"""The commands of rayweld-colmap that use positions, against pycolmap and the true cameras."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pycolmap
import pytest
from scipy.spatial.transform import Rotation
from surveys import EARTH, centres, geotag, true_fixes, views, write_list

GROUND = (47.4, 8.5, 400)
MOVED = pycolmap.Sim3d(0.3, pycolmap.Rotation3d([1.0, -2, 0.5]), [3, 4, 5])


@pytest.fixture(scope="module")
def tagged(cpu, capture, tmp_path_factory):
    """`images` with GPS, their features in `features.db`, matches in `matched.db` and a `model`."""
    folder = tmp_path_factory.mktemp("tagged")
    geotag(
        shutil.copytree(capture / "images", folder / "images"),
        true_fixes(capture, GROUND),
        change={31: 0.5},
    )
    images = ("--image_path", folder / "images")
    cpu.colmap(
        "feature_extractor",
        "--database_path",
        folder / "features.db",
        *images,
        "--SiftExtraction.max_num_features",
        1500,
    )
    database = ("--database_path", shutil.copy(folder / "features.db", folder / "matched.db"))
    cpu.colmap("exhaustive_matcher", *database)
    cpu.colmap("mapper", *database, *images, "--output_path", folder)
    model = pycolmap.Reconstruction(folder / "0")
    model.transform(MOVED)
    (folder / "model").mkdir()
    model.write(folder / "model")
    return folder


def query(database, sql):
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize("is_from_colmap_4", [False, True])
def test_colmap_4_reads_the_extracted_priors(cpu, capture, tagged, tmp_path, is_from_colmap_4):
    if is_from_colmap_4:
        pycolmap.Database.open(tmp_path / "db").close()
    cpu.colmap(
        "feature_extractor",
        "--database_path",
        tmp_path / "db",
        "--image_path",
        tagged / "images",
        "--SiftExtraction.max_num_features",
        10,
    )
    with pycolmap.Database.open(tmp_path / "db") as database:
        priors = database.read_all_pose_priors()
    assert [prior.corr_data_id.id for prior in priors] == [1, 2, 3, 4, 5, 6]
    np.testing.assert_allclose(
        [prior.position for prior in priors], true_fixes(capture, GROUND), rtol=1e-6
    )
    assert priors[0].coordinate_system.name == "WGS84"
    assert priors[0].position_covariance.diagonal().tolist() == [0.25, 0.25, 1]


@pytest.mark.parametrize("layout", ["3.8", "3.13", "4.2"])
@pytest.mark.parametrize(
    "options",
    [{"max_num_neighbors": 2}, {"max_distance": 1, "min_num_neighbors": 1}, {"max_distance": 80}],
)
def test_the_spatial_matcher_tries_colmaps_pairs(rayweld, tagged, tmp_path, layout, options):
    theirs, ours = (shutil.copy(tagged / "features.db", tmp_path / name) for name in "ab")
    with pycolmap.Database.open(theirs) as database:
        pairs = pycolmap.SpatialPairGenerator(
            pycolmap.SpatialPairingOptions(**options), database
        ).all_pairs()
    if layout == "3.8":
        query(ours, "DROP TABLE pose_priors")
    if layout == "4.2":
        pycolmap.Database.open(ours).close()
    rayweld.colmap(
        "spatial_matcher",
        "--database_path",
        ours,
        *(f"--SpatialMatching.{name}={value}" for name, value in options.items()),
    )
    tried = {divmod(pair, 2**31 - 1) for (pair,) in query(ours, "SELECT pair_id FROM matches")}
    assert tried == {tuple(sorted(pair)) for pair in pairs}
    assert 0 < len(tried) < 15


def test_the_pose_prior_mapper_works_in_the_priors_frame(rayweld, capture, tagged, tmp_path):
    database = shutil.copy(tagged / "matched.db", tmp_path)
    words = (
        "pose_prior_mapper",
        "--database_path",
        database,
        "--image_path",
        tagged / "images",
        "--output_path",
        tmp_path,
    )
    fixes = true_fixes(capture, GROUND)
    rayweld.colmap(*words)
    assert np.abs(centres(tmp_path / "0") - EARTH.ellipsoid_to_enu(fixes, *fixes[0])).max() < 1

    places = Rotation.from_rotvec([2, 0, 1]).apply(centres(capture / "truth"))
    with pycolmap.Database.open(database) as stored:
        for prior, place in zip(stored.read_all_pose_priors(), places, strict=True):
            prior.position, prior.coordinate_system = place, "CARTESIAN"
            stored.update_pose_prior(prior)
    tight = [f"--prior_position_std_{axis}=1e-4" for axis in "xyz"]
    rayweld.colmap(
        *words,
        "--overwrite_priors_covariance=1",
        *tight,
        "--use_robust_loss_on_prior_position=1",
    )
    assert np.abs(centres(tmp_path / "0") - places).max() < 1e-3

    query(database, "DELETE FROM pose_priors WHERE corr_data_id > 2")
    assert "2 images have a position" in rayweld.colmap(*words, status=2)


def test_the_aligner_moves_a_model_to_a_list_despite_a_wrong_entry(cpu, capture, tagged, tmp_path):
    places = centres(capture / "truth")
    rows = [[f"{i:04}.jpg", *(place + 5 * (i == 1))] for i, place in enumerate(places)]
    words = (
        "model_aligner",
        "--input_path",
        tagged / "model",
        "--output_path",
        tmp_path / "out",
        "--ref_is_gps",
        0,
    )
    words += ("--ref_images_path", write_list(tmp_path / "list.txt", "", rows))
    assert "--alignment_max_error" in cpu.colmap(*words, status=2)
    cpu.colmap(*words, "--alignment_max_error", 0.2, "--min_common_images", 6, status=1)
    cpu.colmap(*words, "--alignment_max_error", 0.2, "--transform_path", tmp_path / "sim3.txt")
    found = centres(tmp_path / "out")
    right = [0, 2, 3, 4, 5]
    before = centres(tagged / "model")
    np.testing.assert_allclose(
        found, pycolmap.estimate_sim3d(before[right], places[right]) * before, atol=1e-9
    )
    scale, w, x, y, z, *shift = np.loadtxt(tmp_path / "sim3.txt")
    np.testing.assert_allclose(
        found, scale * Rotation.from_quat([x, y, z, w]).apply(before) + shift, atol=1e-9
    )


@pytest.mark.parametrize("kind", ["ecef", "enu", "enu-plane", "enu-plane-unscaled", "plane"])
def test_the_aligners_frames(cpu, capture, tagged, tmp_path, kind):
    words = (
        "--input_path",
        tagged / "model",
        "--output_path",
        tmp_path,
        "--database_path",
        tagged / "features.db",
    )
    cpu.colmap("model_aligner", *words, "--alignment_type", kind, "--alignment_max_error", 3)
    found, fixes = centres(tmp_path), true_fixes(capture, GROUND)
    points = np.array([point.xyz for point in pycolmap.Reconstruction(tmp_path).points3D.values()])
    local = np.array(EARTH.ellipsoid_to_enu(fixes, *fixes[0]))
    if kind in ("ecef", "enu"):
        assert (
            np.abs(found - (local if kind == "enu" else EARTH.ellipsoid_to_ecef(fixes))).max() < 1
        )
        return
    np.testing.assert_allclose(points.mean(0), 0, atol=1e-6)
    if kind == "plane":
        np.testing.assert_allclose(
            np.abs(np.linalg.svd(points, full_matrices=False)[2]), np.eye(3), atol=1e-6
        )
        assert found[0, 2] > 0
        return
    scale = np.linalg.norm(local[-1]) / np.linalg.norm(
        np.subtract(*centres(tagged / "model")[[0, -1]])
    )
    assert np.abs((found - found[0]) * (scale if "unscaled" in kind else 1) - local).max() < 1.5


@pytest.mark.parametrize("method", ["MANHATTAN-WORLD", "IMAGE-ORIENTATION"])
def test_the_orientation_aligner_puts_gravity_along_y(rayweld, capture, tagged, tmp_path, method):
    words = (
        "--input_path",
        tagged / "model",
        "--output_path",
        tmp_path,
        "--image_path",
        tagged / "images",
    )
    rayweld.colmap("model_orientation_aligner", *words, "--method", method)
    found, true = (
        views(path)[1][0].cam_from_world().rotation.matrix()
        for path in (tmp_path, capture / "truth")
    )
    assert np.degrees(np.arccos((found.T @ true @ [0, 0, -1])[1])) < 3
    np.testing.assert_allclose(
        *(np.linalg.norm(centres(path), axis=1) for path in (tmp_path, tagged / "model"))
    )
