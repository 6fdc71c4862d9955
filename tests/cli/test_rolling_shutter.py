"""A rolling shutter, in photos that room.py renders band by band."""

import numpy as np
import pycolmap
import pytest
import room
from PIL import Image

FEW = ("--max-features", 1000)
INTERVAL_S = 0.25
FIRST_S = 1_700_000_000
BAND_ROWS = 4


def pose_at(seconds):
    """Of a camera that sways as it is carried along a curve."""
    along = seconds - 1.4
    centre = np.array([along, 0.1 * np.sin(2 * along), 0.4 * along**2 - 0.5])
    turn = pycolmap.Rotation3d([0.12 * np.sin(2 * seconds), 0.4 * along, 0.1 * np.cos(2 * seconds)])
    return pycolmap.Rigid3d(turn, -(turn.matrix() @ centre))


def shoot(folder, readout_s, count=12):
    rays = room.rays_of(room.camera_of("SIMPLE_PINHOLE"))
    bands = np.split(rays, len(rays) // BAND_ROWS)
    delays = readout_s * ((np.arange(len(bands)) + 0.5) / len(bands) - 0.5)
    truth = {}
    for seconds in INTERVAL_S * np.arange(count):
        name = f"{FIRST_S + seconds:.2f}.png"
        poses = map(pose_at, seconds + delays)
        Image.fromarray(np.vstack([*map(room.render, bands, poses)])).save(folder / name)
        truth[name] = pose_at(seconds)
    return folder, truth


@pytest.fixture(scope="module")
def still(tmp_path_factory):
    return shoot(tmp_path_factory.mktemp("global"), 0)


@pytest.fixture(scope="module")
def rolling(tmp_path_factory):
    return shoot(tmp_path_factory.mktemp("rolling"), 0.06)


def reconstruct(program, shot, out, *flags):
    report = program.json("reconstruct", shot[0], out, *FEW, *flags)
    return report, np.array(room.pose_errors(pycolmap.Reconstruction(out / "sparse/0"), shot[1]))


@pytest.mark.parametrize("given", [(), ("--readout-ms", 60)])
def test_it_removes_half_of_the_error_that_the_shutter_adds(
    rayweld, still, rolling, tmp_path, given
):
    _, floor = reconstruct(rayweld, still, tmp_path / "a")
    _, plain = reconstruct(rayweld, rolling, tmp_path / "b")
    report, mended = reconstruct(rayweld, rolling, tmp_path / "c", "--rolling-shutter", *given)
    assert (plain > 2 * floor).all()
    assert (mended - floor < (plain - floor) / 2).all()
    shutter = report["rolling_shutter"]
    assert not shutter["readout_assumed"]
    assert shutter["cameras"][0]["readout_ms"] == pytest.approx(60, abs=1e-9 if given else 12)
    assert len(shutter["velocities"]) == 12


def test_a_global_shutter_gives_the_same_bytes(rayweld, still, tmp_path):
    reconstruct(rayweld, still, tmp_path / "a")
    report, _ = reconstruct(rayweld, still, tmp_path / "b", "--rolling-shutter")
    assert report["rolling_shutter"] == {"found": False}
    for path in (tmp_path / "a/sparse/0").iterdir():
        assert path.read_bytes() == (tmp_path / "b/sparse/0" / path.name).read_bytes()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--readout-ms", 30), "needs --rolling-shutter"),
        (("--rolling-shutter", "--readout-ms", 0.03), "pass 0.5 to 1000 milliseconds"),
        (("--rolling-shutter", "--readout-ms", "30,20"), "2 readout times for 1 cameras"),
    ],
)
def test_a_wrong_readout_is_refused(cpu, still, tmp_path, flags, words):
    assert words in cpu.run("reconstruct", still[0], tmp_path, *FEW, *flags, status=2).stderr
