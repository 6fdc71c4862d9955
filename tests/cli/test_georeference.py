"""The fixes are made from the true cameras with pycolmap's geodesy."""

import json
import subprocess
import sys

import numpy as np
import pycolmap
import pytest
from poses import mean_error_px
from surveys import EARTH, centres, geotag, on_map, rtk_xmp, true_fixes, write_list


@pytest.mark.parametrize(
    ("kind", "ground"), [("JPEG", (-33.4, -70.6, 500)), ("TIFF", (-16.8, -179.999, -400))]
)
def test_the_model_lands_on_the_map_despite_a_wrong_fix(job, capture, kind, ground):
    fixes = true_fixes(capture, ground)
    wrong = fixes.copy()
    wrong[2, 0] += 0.001  # 110 m.
    geotag(job.photos, wrong, kind)
    fit = job.run("--georeference")["georeference"]
    assert (fit["fixes"], fit["outliers"]) == (6, ["0002.jpg"])
    assert "5 of 6 GPS positions" in job.messages

    origin = [fit["origin"][key] for key in ("latitude", "longitude", "altitude")]
    expected = np.array(EARTH.ellipsoid_to_enu(fixes, *origin))
    errors = np.linalg.norm(centres(job.out / "sparse/0") - expected, axis=1)
    assert errors.max() < 1  # A pixel covers 0.7 m of the ground.
    assert fit["residual_m"] == pytest.approx(np.sqrt(np.mean(np.delete(errors, 2) ** 2)), abs=1e-3)
    model = pycolmap.Reconstruction(job.out / "sparse/0")
    assert mean_error_px(model) < 0.5
    lowest = np.percentile([point.xyz[2] for point in model.points3D.values()], 20)
    assert lowest + origin[2] == pytest.approx(ground[2], abs=6)


def test_too_few_fixes_fail_but_leave_a_model(job, capture):
    geotag(
        job.photos, [*true_fixes(capture, (50, 10, 0))[:2], (0, 0, 0)]
    )  # No signal for the third.
    assert "2 of the 6 placed photos have a GPS" in job.run("--georeference", status=1)["error"]
    assert len(centres(job.out / "sparse/0")) == 6


def test_one_stale_fix_for_all_photos_is_refused(job):
    geotag(job.photos, [(50, 10, 100)] * 6)
    assert "too close together" in job.run("--georeference", status=1)["error"]


@pytest.mark.parametrize(("kind", "altitude"), [("JPEG", -400), ("TIFF", -400), ("JPEG", 400)])
def test_exif_3_has_its_own_codes_for_above_and_below_the_sea(job, capture, kind, altitude):
    fixes = true_fixes(capture, (31.5, 35.5, altitude))
    geotag(job.photos, fixes, kind, above=2)
    found = job.run("--georeference")["georeference"]["origin"]["altitude"]
    assert np.sign(fixes[:, 2]).tolist() == [np.sign(altitude)] * 6
    assert fixes[:, 2].min() - 1 < found < fixes[:, 2].max() + 1


def test_transforms_keep_the_georeferenced_axes(job, capture):
    geotag(job.photos, true_fixes(capture, (50, 10, 0)))
    assert job.run("--georeference", "--undistort")["frame"] == "georeferenced"
    frames = json.loads((job.out / "transforms.json").read_text())["frames"]
    found = [np.array(frame["transform_matrix"])[:3, 3] for frame in frames]
    np.testing.assert_allclose(found, centres(job.out / "sparse/0"), atol=1e-6)


def test_a_missing_hemisphere_is_refused_or_doubted(job, capture):
    for ground, status in [((-33, 151, 0), 1), ((33, 151, 0), 0)]:
        geotag(job.photos, true_fixes(capture, ground), change={1: None, 3: None})
        report = job.run("--georeference", status=status)
        assert report["verdict"] == ("failed" if status else "doubtful")
        assert "which hemisphere" in job.messages


def test_without_altitudes_gravity_gives_the_tilt(job, capture):
    noise = np.random.default_rng(1).normal(0, 1e-5, (6, 3))  # About a metre.
    geotag(job.photos, true_fixes(capture, (50, 10, 0)) + noise, change={5: None, 6: None})
    fit = job.run("--georeference", "--orient", "none")["georeference"]
    assert (fit["tilt_from"], fit["origin"]["altitude"]) == ("scene", None)
    assert "comes from gravity" in job.messages
    found, true = centres(job.out / "sparse/0"), 20 * centres(capture / "truth")
    assert np.abs(found - found.mean(0) - true + true.mean(0)).max() < 3


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_a_stated_accuracy_is_read_from_each_kind_of_file(job, capture, kind):
    """Positions become priors only if they are said to be accurate."""
    fixes = true_fixes(capture, (50, 10, 0))
    for stated in [{"change": {31: 0.05}}, {"xmp": rtk_xmp(0.05), "change": {31: 20.0}}]:
        geotag(job.photos, fixes, kind, **stated)
        assert job.run("--georeference")["georeference"]["adjusted"]


def test_the_store_keeps_what_xmp_says(job, capture, proj):
    geotag(job.photos, true_fixes(capture, (50, 10, 0)), xmp=rtk_xmp(0.05))
    fresh = job.run("--crs", "utm", "--store", "yes")
    files = [(job.out / name).read_bytes() for name in ("sparse/0/images.bin", "points.las")]
    again = job.run("--crs", "utm")
    assert again["reused"]["photos"] == 6
    assert again["georeference"] == fresh["georeference"]
    assert [
        (job.out / name).read_bytes() for name in ("sparse/0/images.bin", "points.las")
    ] == files
    job.run()
    assert not (job.out / "points.las").exists()


def test_gps_goes_onto_its_utm_zone(job, capture, proj):
    fixes = true_fixes(capture, (-70, 155.9, 400))  # Grid north is 2.7 degrees from true north.
    geotag(job.photos, fixes)
    fit = job.run("--crs", "utm")["georeference"]
    assert (fit["crs"], fit["adjusted"]) == ("EPSG:32756", False)
    assert (
        np.abs(centres(job.out / "sparse/0") + fit["offset"] - on_map(fixes, fit["crs"])).max() < 1
    )


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:32632"])
def test_a_list_of_positions_replaces_the_photos_own(job, capture, tmp_path, crs):
    fixes = true_fixes(capture, (50, 10, 100))
    geotag(job.photos, true_fixes(capture, (20, 30, 0)))
    places = on_map(fixes, crs)
    rows = [[f"{i:04}.JPG", *place, 0, 0, 0, 0.05, 0.1, "label"] for i, place in enumerate(places)]
    fit = job.run("--geo", write_list(tmp_path / "geo.txt", crs, rows[1:]))["georeference"]
    assert (fit["fixes"], fit["adjusted"]) == (5, True)
    if "crs" in fit:
        expected = places - fit["offset"]
    else:
        expected = EARTH.ellipsoid_to_enu(fixes, *fit["origin"].values())
    assert np.abs(centres(job.out / "sparse/0") - expected).max() < 1


def test_two_flights_with_a_jump_in_altitude_stay_level(rayweld, shared, tmp_path):
    tool = [sys.executable, shared / "tools/hard_cases.py", "two-flights", tmp_path / "case"]
    subprocess.run(tool, check=True, capture_output=True)
    words = ("reconstruct", tmp_path / "case/images", tmp_path / "out", "--max-features", 1500)
    fit = rayweld.json(*words, "--georeference")["georeference"]
    assert [flight["first"] for flight in fit["flights"]] == ["0000.jpg", "0006.jpg"]
    assert fit["flights"][1]["height_offset_m"] == pytest.approx(15, abs=1.5)
    points = np.array(
        [p.xyz for p in pycolmap.Reconstruction(tmp_path / "out/sparse/0").points3D.values()]
    )
    normal = np.linalg.svd(points - points.mean(0), full_matrices=False)[2][2]
    assert np.degrees(np.arccos(abs(normal[2]))) < min(2, 2 * fit["uncertainty_deg"])
