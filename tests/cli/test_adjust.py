"""`rayweld adjust`, judged by NumPy, SciPy and pycolmap."""

import bz2
import csv
import gzip
import json
import subprocess
import sys
import xml.etree.ElementTree as ET

import numpy as np
import pycolmap
import pytest
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

CAMERAS, POINTS = 6, 40
LINKS = np.array([(c, p) for p in range(POINTS) for c in range(CAMERAS) if (c + p) % 5])


def project(values):
    cameras = values[: 9 * CAMERAS].reshape(-1, 9)[LINKS[:, 0]]
    points = values[9 * CAMERAS :].reshape(-1, 3)[LINKS[:, 1]]
    local = Rotation.from_rotvec(cameras[:, :3]).apply(points) + cameras[:, 3:6]
    plane = -local[:, :2] / local[:, 2:]
    r2 = np.sum(plane**2, axis=1, keepdims=True)
    return cameras[:, 6:7] * (1 + r2 * (cameras[:, 7:8] + r2 * cameras[:, 8:9])) * plane


class Problem:
    """A small BAL problem with noise, and with a few outliers if asked."""

    def __init__(self, path, outliers=False):
        random = np.random.default_rng(3)
        cameras = random.normal(
            [0, 0, 0, 0, 0, -5, 800, 0, 0], [0.4] * 6 + [9, 0.05, 0], (CAMERAS, 9)
        )
        truth = np.append(cameras, random.uniform(-1.5, 1.5, 3 * POINTS))
        self.pixels = project(truth) + random.normal(0, 0.4, (len(LINKS), 2))
        if outliers:
            self.pixels[::31] += 25
        self.start = truth + random.normal(0, 0.01, len(truth))
        self.path = path
        self.save()

    def save(self):
        lines = [f"{CAMERAS} {POINTS} {len(LINKS)}"]
        lines += [f"{c} {p} {x} {y}" for (c, p), (x, y) in zip(LINKS, self.pixels, strict=True)]
        self.path.write_text("\n".join([*lines, *map(str, self.start), ""]))

    def squares(self, values):
        return np.sum((project(values) - self.pixels) ** 2, axis=1)


def values_in(path):
    return np.array(path.read_text().split()[3 + 4 * len(LINKS) :], float)


@pytest.fixture
def problem(tmp_path):
    return Problem(tmp_path / "problem.txt")


LOSSES = {
    "squared": lambda s: s,
    "huber": lambda s: np.where(s < 1, s, 2 * np.sqrt(s) - 1),
    "cauchy": np.log1p,
}


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("flags", [[], ["--linear-solver", "cg"], ["--fp64"]])
def test_ends_where_scipy_finds_nothing_lower(rayweld, tmp_path, loss, flags):
    problem = Problem(tmp_path / "problem.txt", outliers=loss != "squared")
    out = tmp_path / "out.txt"
    limits = ["--tolerance", 1e-9, "--max-iterations", 500]
    result = rayweld.json("adjust", problem.path, "-o", out, "--loss", loss, *limits, *flags)

    def residuals(values):
        errors = project(values) - problem.pixels
        squares = problem.squares(values) + 1e-20
        return (errors * np.sqrt(LOSSES[loss](squares) / squares)[:, None]).ravel()

    assert result["initial_cost"] == pytest.approx(np.sum(residuals(problem.start) ** 2) / 2)
    assert result["final_cost"] == pytest.approx(np.sum(residuals(values_in(out)) ** 2) / 2)
    lowest = least_squares(residuals, values_in(out), x_scale="jac", max_nfev=6).cost
    assert result["final_cost"] == pytest.approx(lowest, rel=1e-3)
    assert result["final_cost"] < 0.6 * result["initial_cost"]
    assert (result["iterations"][0]["cg_iterations"] > 0) == ("cg" in flags)


def test_what_is_fixed_keeps_its_bits(rayweld, problem, tmp_path):
    out = tmp_path / "out.txt"
    fixed = ["--fix-cameras", "1,3-4", "--fix-points", "7", "--fix-intrinsics", "k2"]
    rayweld.run("adjust", problem.path, "-o", out, *fixed)
    kept = np.zeros((CAMERAS, 9), bool)
    kept[[1, 3, 4], :6] = kept[:, 8] = True
    expected = np.append(kept, np.repeat(np.arange(POINTS) == 7, 3))
    assert np.array_equal(values_in(out) == problem.start, expected)


def test_shares_intrinsics_and_heeds_priors(rayweld, problem, tmp_path):
    out = tmp_path / "out.txt"
    rayweld.run("adjust", problem.path, "-o", out, "--intrinsics", "shared")
    assert len(np.unique(values_in(out)[: 9 * CAMERAS].reshape(-1, 9)[:, 6:], axis=0)) == 1
    rayweld.run("adjust", problem.path, "-o", out, "--prior", "f=0.001")
    focals = slice(6, 9 * CAMERAS, 9)
    assert values_in(out)[focals] == pytest.approx(problem.start[focals], abs=0.01)


def test_compresses_plots_and_reports_limits(cpu, problem, tmp_path):
    plot = tmp_path / "cost.svg"
    for name in ("out.txt", "out.txt.gz", "out.txt.bz2"):
        flags = ["--max-iterations", 2, "--plot", plot]
        result = cpu.json("adjust", problem.path, "-o", tmp_path / name, *flags)
    assert result["termination"] == "iteration_limit"
    assert len(ET.parse(plot).findall("{*}circle")) == 2
    plain = (tmp_path / "out.txt").read_bytes()
    assert gzip.decompress((tmp_path / "out.txt.gz").read_bytes()) == plain
    assert bz2.decompress((tmp_path / "out.txt.bz2").read_bytes()) == plain
    again = cpu.json("adjust", tmp_path / name, "-o", tmp_path / "b", "--max-seconds", 0)
    assert again["termination"] == "time_limit"
    assert again["initial_cost"] == pytest.approx(result["final_cost"])


@pytest.mark.parametrize(
    "respell",
    [
        lambda text: b"\xef\xbb\xbfRun 2\r\n# note\r\n" + text.replace("\n", "\r\n\r\n").encode(),
        lambda text: text.replace("\n", "\r").replace(" ", "\t").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_reads_files_as_people_save_them(cpu, problem, tmp_path, respell):
    problem.path.write_bytes(respell(problem.path.read_text()))
    result = cpu.json("adjust", problem.path, "-o", tmp_path / "out.txt")
    assert result["initial_cost"] == pytest.approx(problem.squares(problem.start).sum() / 2)


def test_refuses_bad_flags_and_writes_nothing(cpu, problem, tmp_path):
    out = tmp_path / "out.txt"
    for flags, words in (
        (["-o", problem.path], "would overwrite"),
        (["-o", out, "--fix-cameras", "9"], 'holds "9"'),
        (["-o", out, "--fix-intrinsics", "p1"], 'holds "p1"'),
        (["-o", out, "--prior", "f"], "deviations"),
        (["-o", out, "--plot", tmp_path / "cost.png"], ".svg"),
    ):
        assert words in cpu.run("adjust", problem.path, *flags, status=2).stderr
    assert not out.exists()


def test_every_variant_of_a_file_has_its_outcome(rayweld, shared, problem, tmp_path):
    tools, folder, out = shared / "tools", tmp_path / "variants", tmp_path / "out.txt"
    subprocess.run([sys.executable, tools / "bal_variants.py", problem.path, folder], check=True)
    optimum = rayweld.json("adjust", problem.path, "-o", out)["final_cost"]
    scored = subprocess.check_output([sys.executable, tools / "bal_cost.py", out, "--json"])
    assert json.loads(scored)["cost"] == pytest.approx(optimum)
    for row in csv.DictReader((folder / "manifest.tsv").open(encoding="utf-8"), delimiter="\t"):
        path = folder / row["path"]
        out.unlink(missing_ok=True)
        if row["expect"] == "reject":
            status = 1 if path.stem == "zero_depth" else 2
            error = rayweld.json("adjust", path, "-o", out, status=status)["error"]
            assert path.name in error
            assert not row["line"] or f"line {row['line']}:" in error
            assert not out.exists()
            continue
        result = rayweld.json("adjust", path, "-o", out)
        expected = pytest.approx(float(row["initial_cost"]), rel=float(row["rel_tolerance"]))
        assert result["initial_cost"] == expected, path
        assert result["final_cost"] <= result["initial_cost"], path
        assert np.isfinite(np.array(out.read_text().split(), float)).all(), path
        if row["expect"] == "same" or "same optimum" in row["note"]:
            assert result["final_cost"] == pytest.approx(optimum, rel=1e-3), path


def synthetic_model(folder, lens, parameters):
    pycolmap.set_random_seed(1)
    options = pycolmap.SyntheticDatasetOptions(num_rigs=1, num_frames_per_rig=6, num_points3D=60)
    options.camera_model_id = getattr(pycolmap.CameraModelId, lens)
    options.camera_params = parameters
    model = pycolmap.synthesize_dataset(options)
    for point in model.points3D.values():
        point.xyz = point.xyz + 0.01 * np.sin(1000 * point.xyz)
    folder.mkdir()
    model.write(folder)
    return model


@pytest.mark.parametrize("lens", ["OPENCV", "OPENCV_FISHEYE"])
def test_adjusts_a_colmap_model_and_keeps_its_ids(rayweld, tmp_path, lens):
    before = synthetic_model(tmp_path / "in", lens, [900, 910, 512, 384, 0.1, 0.02, 0.01, -0.01])
    rayweld.run("adjust", tmp_path / "in", "-o", tmp_path / "out", "--intrinsics", "per-image")
    after = pycolmap.Reconstruction(tmp_path / "out")
    for model in (before, after):
        model.update_point_3d_errors()
    assert before.compute_mean_reprojection_error() > 0.5
    assert after.compute_mean_reprojection_error() < 1e-3
    assert set(after.points3D) == set(before.points3D)
    assert {i: v.name for i, v in after.images.items()} == {
        i: v.name for i, v in before.images.items()
    }
    assert len(after.cameras) == 6


def test_refuses_another_lens_by_name(cpu, tmp_path):
    (tmp_path / "cameras.txt").write_text("1 OMNI 1024 768 900 910 512 384 0.1\n")
    for name in ("images.txt", "points3D.txt"):
        (tmp_path / name).touch()
    assert "OMNI" in cpu.run("adjust", tmp_path, "-o", tmp_path / "out", status=2).stderr


@pytest.mark.parametrize("seed", [5, 8])
def test_a_start_with_badly_zoomed_cameras_reaches_the_optimum(rayweld, shared, tmp_path, seed):
    sys.path.append(str(shared / "tools"))
    import make_bal

    spec = make_bal.Spec(240, 12000, 66000, "landmark")
    make_bal.write_bal(tmp_path / "in.txt", make_bal.generate(spec, seed)[0])
    words = ("adjust", tmp_path / "in.txt", "-o", tmp_path / "out.txt", "--max-iterations", 10)
    mean, deviation = make_bal.expected_optimum(spec, noise=0.5)
    assert rayweld.json(*words)["final_cost"] < mean + 4 * deviation
