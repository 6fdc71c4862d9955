"""The feature examples, as built: the drop-in's two libraries and layouts, and the camera loop."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

BUILT = Path(__file__).resolve().parents[2] / "build/bin/rayweld"
FOLDER = Path(os.environ.get("RAYWELD_PROGRAM", BUILT)).parent


def run(name, *words, status=0, **variables):
    if not (FOLDER / name).is_file():
        pytest.skip(f"{name} was not built")
    command = [FOLDER / name, *map(str, words)]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)
    assert result.returncode == status, result.stderr
    return result.stdout.splitlines()


@pytest.fixture
def pair(tmp_path):
    wall = gaussian_filter(np.random.default_rng(0).normal(128, 300, (260, 340)), 2)
    wall = wall.clip(0, 255).astype(np.uint8)
    Image.fromarray(wall[:240, 16:336]).save(tmp_path / "left.pgm")
    Image.fromarray(wall[8:248, :320]).save(tmp_path / "right.pgm")
    return tmp_path / "left.pgm", tmp_path / "right.pgm"


@pytest.mark.parametrize("name", ["example-cudasift", "example-cudasift-managed"])
def test_a_cudasift_program_finds_a_shift_and_prints_no_times(name, pair):
    summary, *rows = run(name, *pair)
    assert summary.endswith("GPU" if "RAYWELD_REQUIRE_CUDA" in os.environ else "PU")
    assert np.loadtxt(rows) == pytest.approx(np.array([[1, 0, 16], [0, 1, -8], [0, 0, 1]]), abs=0.1)


def test_the_environment_turns_the_times_on(pair):
    lines = run("example-cudasift", *pair, CUDASIFT_VERBOSE="1")
    calls = [line.split()[0] for line in lines if line.endswith(" ms")]
    assert calls == 2 * ["Download", "ExtractSift"] + ["MatchSiftData", "FindHomography"]


def test_the_camera_loop_follows_the_pan():
    shifts = [line.split()[3:5] for line in run("example-camera-loop", 5)]
    assert np.array(shifts, float) == pytest.approx(np.tile([-3, 0], (4, 1)), abs=0.1)
