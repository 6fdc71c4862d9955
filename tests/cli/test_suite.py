"""One small capture of each kind in bench/suite.py."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench"))
import suite


@pytest.mark.parametrize("kind", suite.KINDS)
def test_each_kind_of_capture_comes_out_right(rayweld, kind, tmp_path):
    small = ("--photos", 9, "--width", 480, "--height", 360, "--max-features", 1200)
    assert (
        suite.run_rendered(rayweld.command("demo", *small), kind, 1, tmp_path)["outcome"] == "right"
    )


@pytest.mark.parametrize(
    ("status", "registered", "auc_5", "outcome"),
    [(0, 10, 95, "right"), (0, 6, 32, "partial"), (0, 10, 40, "wrong"), (1, 0, 0, "refused")],
)
def test_the_suite_tells_outcomes_apart(status, registered, auc_5, outcome):
    assert suite.judge(status, 10, registered, auc_5) == outcome
