import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def refill(folder, page, cases):
    (folder / "page.md").write_text(page)
    (folder / "cases.json").write_text(json.dumps({"benchmarks": cases}))
    script = [sys.executable, ROOT / "scripts/feature_tables.py"]
    subprocess.run([*script, "cases.json", "--page", "page.md"], cwd=folder, check=True)
    return (folder / "page.md").read_text()


def test_a_table_follows_the_times_and_the_prose_stays(tmp_path):
    cases = [
        {"name": f"gpu/match/{count}/iterations:1", "real_time": time, "time_unit": unit}
        for count, time, unit in ((2048, 39, "us"), (8192, 0.16, "ms"), (32768, 2.9, "ms"))
    ]
    page = "Before.\n\n<!-- table: matching -->\n| old |\n|---|\n\nAfter.\n"
    lines = refill(tmp_path, page, cases).splitlines()
    assert lines[:3] == ["Before.", "", "<!-- table: matching -->"]
    assert lines[5:] == [
        "| 2,048 by 2,048 | 0.039 | 0.260 | 0.078 | 2.0x |",
        "| 8,192 by 8,192 | 0.160 | 1.19 | 0.640 | 4.0x |",
        "| 32,768 by 32,768 | 2.90 | 13.3 | 8.70 | 3.0x |",
        "",
        "After.",
    ]


def test_cases_that_did_not_run_leave_the_real_page_alone(tmp_path):
    page = (ROOT / "docs/performance/features.md").read_text()
    assert refill(tmp_path, page, [{"name": "gpu/match/2048", "error_occurred": True}]) == page
