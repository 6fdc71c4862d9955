"""End-to-end tests of the rayweld program, on each device that works here."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


class Program:
    def __init__(self, device):
        self.path = os.environ.get("RAYWELD_PROGRAM", str(ROOT / "build/bin/rayweld"))
        self.device = device

    def command(self, *words):
        return [self.path, *map(str, words), "--device", self.device]

    def run(self, *words, status=0):
        result = subprocess.run(
            self.command(*words), capture_output=True, errors="surrogateescape", timeout=600
        )
        assert result.returncode == status, result.stderr
        return result

    def json(self, *words, status=0):
        return json.loads(self.run(*words, "--json", status=status).stdout)


@pytest.fixture(scope="session")
def cpu():
    return Program("cpu")


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def rayweld(request, cpu):
    if request.param == "cuda" and (problem := cpu.json("info").get("gpu_problem")):
        (pytest.fail if "RAYWELD_REQUIRE_CUDA" in os.environ else pytest.skip)(problem)
    return Program(request.param)


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("SHARED", ROOT.parent / "shared"))
    if not (folder / "tools").is_dir():
        pytest.skip(f"there is no {folder}; set SHARED")
    return folder
