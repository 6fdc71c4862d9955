"""Tests of the Python package, with each array library and on each device that works here."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import rayweld

# On every system, this makes Ray use loopback and not probe for an outside address. Ray reads it
# once, in whichever test imports it first.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"


def need_gpu():
    if not rayweld.gpus():
        (pytest.fail if "RAYWELD_REQUIRE_CUDA" in os.environ else pytest.skip)("there is no GPU")


class Place:
    """An array library, where its arrays lie, and the `device` to ask for."""

    def __init__(self, name):
        self.library, _, where = name.partition("-")
        if where != "cpu":
            need_gpu()
        self.module = pytest.importorskip(self.library)
        self.where = where
        self.device = where if self.library == "numpy" else None

    def put(self, array):
        if self.library == "torch":
            return self.module.from_numpy(np.array(array)).to(self.where)
        return self.module.array(array)

    def get(self, array):
        """Also checks that the array is of this library and lies here."""
        assert type(array).__module__.partition(".")[0] == self.library
        if self.library == "torch":
            assert array.device.type == self.where
            return array.cpu().numpy()
        return array.get() if self.library == "cupy" else array

    def permute(self, array, *axes):
        return array.permute(axes) if self.library == "torch" else array.transpose(axes)


@pytest.fixture(params=["numpy-cpu", "numpy-cuda", "torch-cpu", "torch-cuda", "cupy-cuda"])
def place(request):
    return Place(request.param)


@pytest.fixture
def torch():
    need_gpu()
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    need_gpu()
    return pytest.importorskip("cupy")


@pytest.fixture(scope="session")
def texture():
    """240x320 RGB, with blobs of several sizes."""
    noise = np.random.default_rng(1).normal(size=(3, 240, 320))
    frequency = np.hypot(np.fft.fftfreq(240)[:, None], np.fft.fftfreq(320))
    smooth = np.fft.ifft2(np.fft.fft2(noise) * np.exp(-frequency / 0.04)).real
    levels = np.clip(128 + 45 * smooth / smooth.std(), 0, 255)
    return np.ascontiguousarray(levels.transpose(1, 2, 0), np.uint8)


@pytest.fixture(scope="session")
def package_path():
    """What another Python needs on its path to import this same package."""
    here = str(Path(rayweld.__file__).parents[1])
    return os.pathsep.join(filter(None, [here, os.environ.get("PYTHONPATH")]))


@pytest.fixture(scope="session")
def village(tmp_path_factory, package_path):
    """Six photos in `images`, and their cameras in `truth`."""
    folder = tmp_path_factory.mktemp("village")
    size = ["--photos", "6", "--width", "400", "--height", "300"]
    subprocess.run(
        [sys.executable, "-m", "rayweld", "demo", folder, *size, "--render-only", "--quiet"],
        env={**os.environ, "PYTHONPATH": package_path},
        check=True,
    )
    return folder


@pytest.fixture(scope="session")
def solved(village):
    """The village, reconstructed on the CPU into `out`."""
    return rayweld.reconstruct(village / "images", village / "out", device="cpu", max_features=800)
