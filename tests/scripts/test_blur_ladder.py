import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from PIL import Image

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/blur_ladder.py"


def test_the_table_the_chart_and_the_race_follow_the_times(tmp_path):
    cases = [
        {"name": "gpu/blur3/rgb24/4k/iterations:1", "real_time": 250, "time_unit": "us"},
        {"name": "gpu/blur3/rgb24/4k_with_transfers", "real_time": 1.5, "time_unit": "ms"},
        {"name": "cpu/blur3/rgb24/4k", "real_time": 1, "time_unit": "ms"},
        {"name": "peer/npp/blur3/rgb24/4k", "error_occurred": True},
    ]
    results = {"context": {"gpu": "Some card", "threads": "4"}, "benchmarks": cases}
    (tmp_path / "cases.json").write_text(json.dumps(results))
    command = [sys.executable, SCRIPT, "cases.json", "--chart", "a.svg", "--race", "a.gif"]
    rows = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()[2:]
    assert rows == ["| CPU: rayweld | 1,000 | 1,000 |", "| rayweld | 250 | 1,500 |"]
    assert "Some card" in (tmp_path / "a.svg").read_text()

    with Image.open(tmp_path / "a.gif") as race:
        race.seek(20)
        done = np.asarray(race.convert("L"))[44:] > 100
    assert abs(done[:, -9].sum() - 4 * done[:, 9].sum()) < 9
    assert 28 <= done[:, 9].sum() <= 33  # A sixth of 180 rows.
