"""Control points are marked by projecting them into the true cameras with pycolmap."""

import laspy
import numpy as np
import pycolmap
import pyproj
import pytest
from poses import mean_error_px
from surveys import EARTH, centres, control_rows, geotag, on_map, rtk_xmp, true_fixes, write_list

GROUND = (34.41, -119.88, 30)
POINTS = {
    "a": (-2.5, -2.5, 0),
    "b": (2.5, -2.5, 0.2),
    "c": (2.5, 2.5, 0),
    "d": (-2.5, 2.5, 1),
    "e": (0, -1.5, 0),
    "f": (1.5, 0, 0.5),
    "CHK-g": (-1, 1, 0),
}
UTM = "EPSG:32611"
FOOT_M = 1200 / 3937
# The cameras are 250 m from the points, where a pixel covers 0.7 m.
CAMERAS_M = 2


@pytest.fixture
def rows(capture):
    return control_rows(capture, POINTS, GROUND, UTM)


def names(points):
    return [point["name"] for point in points]


def test_wrong_marks_and_coordinates_are_named_and_left_out(job, capture, rows, tmp_path):
    for row in rows:
        row[0] += 90 * (row[-1] == "e")
        row[2] += 3 * (row[-1] == "CHK-g")
    rows[2][3] += 25
    report = job.run("--gcp", write_list(tmp_path / "gcp.txt", "WGS84 UTM 11N", rows))
    fit = report["georeference"]
    assert (report["verdict"], report["frame"], fit["crs"]) == ("doubtful", "georeferenced", UTM)
    assert [(entry["name"], entry["image"]) for entry in fit["rejected"]] == [
        ("a", "0002.jpg"),
        ("e", None),
    ]
    assert [warning["code"] for warning in report["warnings"]] == ["wrong_control_point"] * 2
    assert (names(fit["control"]), names(fit["check"])) == ([*"abcdf"], ["CHK-g"])
    assert np.abs([point["error_m"] for point in fit["control"]]).max() < 0.3
    np.testing.assert_allclose(fit["check"][0]["error_m"], [0, 0, -3], atol=0.3)
    cameras = on_map(true_fixes(capture, GROUND), UTM)
    assert np.abs(centres(job.out / "sparse/0") + fit["offset"] - cameras).max() < CAMERAS_M
    assert mean_error_px(pycolmap.Reconstruction(job.out / "sparse/0")) < 0.5


@pytest.mark.parametrize(
    ("listed", "wanted", "result"),
    [
        ("EPSG:4326", None, UTM),
        ("EPSG:2229", None, "EPSG:2229"),  # California's zone 5, in US survey feet.
        ("EPSG:2229+6360", "EPSG:26911", "EPSG:26911"),
        ("+proj=tmerc +lon_0=-119 +k=0.9 +ellps=WGS84", None, None),
    ],
)
def test_coordinate_systems(job, capture, tmp_path, proj, listed, wanted, result):
    result = result or listed
    unit_m = FOOT_M if "2229" in result else 1
    rows = control_rows(capture, POINTS, GROUND, listed, FOOT_M if "2229" in listed else 1)
    flags = (
        "--gcp",
        write_list(tmp_path / "gcp.txt", listed, rows),
        *(("--crs", wanted) if wanted else ()),
    )
    report = job.run(*flags)
    fit = report["georeference"]
    assert (report["verdict"], fit["crs"], fit["unit_m"]) == (
        "sound",
        result,
        pytest.approx(unit_m),
    )
    assert np.abs(fit["check"][0]["error_m"]).max() < 0.3

    # Heights in the model share the map's scale, and those in the cloud do not.
    scale = 0.9 if "tmerc" in result else 1
    assert bool(fit["notices"]) == (scale != 1)
    cameras = (on_map(true_fixes(capture, GROUND), result, unit_m) - fit["offset"]) * [1, 1, scale]
    assert np.abs(centres(job.out / "sparse/0") - cameras).max() * unit_m < CAMERAS_M
    cloud = laspy.read(job.out / "points.las")
    assert (str(cloud.header.version), cloud.header.point_format.id) == ("1.4", 7)
    assert cloud.header.parse_crs().equals(pyproj.CRS(result))
    model = pycolmap.Reconstruction(job.out / "sparse/0")
    points = [point for _, point in sorted(model.points3D.items())]
    expected = np.array([point.xyz for point in points]) / [1, 1, scale] + fit["offset"]
    np.testing.assert_allclose(cloud.xyz, expected, rtol=0, atol=0.1)
    np.testing.assert_allclose(
        [cloud.header.mins, cloud.header.maxs], [cloud.xyz.min(0), cloud.xyz.max(0)], rtol=1e-14
    )
    assert (cloud.green // 257).tolist() == [point.color[1] for point in points]


def test_a_list_as_people_save_it_gives_the_same_result(job, rows, tmp_path):
    clean = job.run("--gcp", write_list(tmp_path / "gcp.txt", UTM, rows))["georeference"]
    lines = [
        "",
        "+proj=utm +zone=11 +ellps=WGS84 +datum=WGS84 +units=m +no_defs\t\t",
        "# Notes",
        "",
    ]
    lines += [
        "\t".join(map(str, [*row[:5], f"C:\\photos\\{row[5].upper()}", row[6], "extra"]))
        for row in rows
    ]
    for encoding in ("utf-8-sig", "utf-16"):
        (tmp_path / "gcp.txt").write_bytes("\r\n".join(lines).encode(encoding))
        assert job.run("--gcp", tmp_path / "gcp.txt")["georeference"] == clean


@pytest.mark.parametrize(
    ("header", "change", "said"),
    [
        (UTM, lambda rows: rows[:12], "2 control points have"),
        (UTM, lambda rows: [[row[0], row[0], 0, *row[3:]] for row in rows], "along one line"),
        (UTM, lambda rows: [rows[0], ["1,5", *rows[1][1:]]], 'line 3: X is "1,5"'),
        (UTM, lambda rows: [[*row[:5], "IMG_1.jpg"] for row in rows], "none of the photos"),
        ("", lambda rows: rows, "is not a coordinate system"),
        ("EPSG:4326", lambda rows: rows, "lies outside EPSG:4326"),
    ],
)
def test_a_list_that_cannot_work_is_refused_at_once(job, rows, tmp_path, header, change, said):
    path = write_list(tmp_path / "gcp.txt", header, change(rows))
    messages = job.program.run(*job.words("--gcp", path), status=2).stderr
    assert f"{path}: " in messages
    assert said in messages


def test_a_crs_must_be_a_known_projection(job, proj):
    for crs, said in [("EPSG:4326", "not a map projection"), ("EPSG:1", "does not know")]:
        assert said in job.program.run(*job.words("--crs", crs), status=2).stderr


def test_without_proj_what_needs_no_conversion_works(job, capture, rows, tmp_path, monkeypatch):
    degrees = write_list(
        tmp_path / "degrees.txt", "EPSG:4326", control_rows(capture, POINTS, GROUND, "EPSG:4326")
    )
    cameras = on_map(true_fixes(capture, GROUND), UTM)
    monkeypatch.setenv("PROJ_DATA", str(tmp_path))
    path = write_list(tmp_path / "gcp.txt", "WGS84 UTM 11N", rows)
    fit = job.run("--gcp", path, "--crs", "utm")["georeference"]
    assert (fit["crs"], fit["origin"], len(fit["control"])) == (UTM, None, 6)
    assert "without PROJ" in job.messages
    assert np.abs(centres(job.out / "sparse/0") + fit["offset"] - cameras).max() < CAMERAS_M
    assert laspy.read(job.out / "points.las").header.parse_crs() is None

    origin = job.run("--gcp", degrees)["georeference"]["origin"].values()
    expected = EARTH.ellipsoid_to_enu(true_fixes(capture, GROUND), *origin)
    assert np.abs(centres(job.out / "sparse/0") - expected).max() < CAMERAS_M
    for flags in [("--crs", "utm"), ("--gcp", path, "--crs", "EPSG:2229")]:
        assert "needs PROJ" in job.program.run(*job.words(*flags), status=2).stderr


def test_rtk_is_checked_by_points_or_joins_them(job, capture, rows, tmp_path, proj):
    # Its altitudes are on the ellipsoid, and those of the points above the sea.
    geotag(job.photos, true_fixes(capture, GROUND) - [0, 0, 35], xmp=rtk_xmp(0.02))
    report = job.run("--gcp", write_list(tmp_path / "gcp.txt", UTM, rows[-6:]))
    assert report["georeference"]["check"][0]["error_m"][2] == pytest.approx(-35, abs=CAMERAS_M)
    assert "check point CHK-g" in report["warnings"][0]["message"]

    fit = job.run("--gcp", write_list(tmp_path / "gcp.txt", UTM, rows), "--georeference")[
        "georeference"
    ]
    assert (fit["fixes"], len(fit["control"])) == (6, 6)
    assert np.abs(fit["check"][0]["error_m"]).max() < 0.3


def test_a_calibration_stays_fixed(job, rows, tmp_path):
    lens = (
        "--camera-model",
        "SIMPLE_RADIAL",
        "--camera-params",
        "360,200,150,-0.05",
        "--fix-intrinsics",
    )
    job.run("--gcp", write_list(tmp_path / "gcp.txt", UTM, rows), *lens)
    assert pycolmap.Reconstruction(job.out / "sparse/0").cameras[1].params.tolist() == [
        360,
        200,
        150,
        -0.05,
    ]
