"""A run that reuses features and matches must give the bytes of one that does not."""

import os
import signal
import struct
import subprocess
import time

import pytest
from PIL import Image

KEEP = ("--store", "yes")


def model_bytes(job):
    return [path.read_bytes() for path in sorted((job.out / "sparse/0").iterdir())]


def blocks(job, kind):
    return sorted((job.out / "store" / kind).glob("[0-9a-f]*.bin"))


def reused(job, *flags):
    """The photos and pairs that a run reuses, once its model is known to be a fresh run's."""
    assert "reused" not in job.run("--store", "no", *flags)
    fresh = model_bytes(job)
    counts = job.run(*flags)["reused"]
    assert model_bytes(job) == fresh
    return counts["photos"], counts["pairs"]


def test_a_short_run_keeps_nothing(job):
    assert "reused" not in job.run()
    assert not (job.out / "store").exists()


def test_added_renamed_and_changed_photos(job, tmp_path):
    (job.photos / "0003.jpg").rename(tmp_path / "0003.jpg")
    job.run(*KEEP)
    (tmp_path / "0003.jpg").rename(job.photos / "0003.jpg")
    (job.photos / "0005.jpg").rename(job.photos / "last.jpg")
    assert reused(job) == (5, 10)
    assert "Reused the features of 5 photos" in job.messages

    path = job.photos / "0001.jpg"
    before = path.stat()
    Image.open(path).copy().save(path, quality=50)
    os.truncate(path, before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert reused(job) == (5, 10)


def test_changed_masks_and_options(job, tmp_path):
    mask = Image.new("L", (400, 300), 255)
    mask.save(tmp_path / "0002.jpg.png")
    job.run(*KEEP, "--masks", tmp_path)
    mask.paste(0, (0, 0, 100, 100))
    mask.save(tmp_path / "0002.jpg.png")
    assert reused(job, "--masks", tmp_path, "--camera-model", "RADIAL") == (5, 10)
    earlier = blocks(job, "features") + blocks(job, "matches")
    assert reused(job, "--max-features", 700) == (0, 0)
    assert not any(path.exists() for path in earlier)


def test_features_of_the_other_back_end_are_not_used(job, cpu):
    if job.program.device == "cpu":
        pytest.skip("it takes two back ends")
    cpu.run(*job.words(*KEEP))
    assert reused(job)[0] == 0


def last_record_cut(block):
    return block[:-1]


def last_record_changed(block):
    return block[:-1] + bytes([block[-1] ^ 1])


def from_a_later_version(block):
    return block[:8] + struct.pack("<I", 2) + block[12:]


@pytest.mark.parametrize(
    ("damage", "loses_all"),
    [(last_record_cut, False), (last_record_changed, False), (from_a_later_version, True)],
)
def test_damage_costs_only_time(job, damage, loses_all):
    job.run(*KEEP)
    fresh = model_bytes(job)
    features, matches = blocks(job, "features"), blocks(job, "matches")
    for path in features + matches:
        path.write_bytes(damage(path.read_bytes()))
    (job.out / "store/features" / f"{'0' * 32}.bin").write_bytes(
        b"RAYWELDB\1\0\0\0\xff\xff\xff\xff"
    )
    left = {"photos": 6 - len(features), "pairs": 15 - len(matches)}
    assert job.run(*KEEP)["reused"] == (dict.fromkeys(left, 0) if loses_all else left)
    assert model_bytes(job) == fresh
    assert job.run()["reused"] == {"photos": 6, "pairs": 15}


def test_blocks_of_separate_processes_combine(job, tmp_path):
    for half in ("012", "345"):
        (tmp_path / half).mkdir()
        for digit in half:
            (tmp_path / half / f"000{digit}.jpg").symlink_to(job.photos / f"000{digit}.jpg")
        out = tmp_path / f"{half} out"
        job.program.run("reconstruct", tmp_path / half, out, "--max-features", 800, *KEEP)
        for path in out.glob("store/*/*"):
            os.renames(path, job.out / path.relative_to(out))
    assert reused(job) == (6, 6)


def test_a_killed_run_resumes(job):
    process = subprocess.Popen(job.program.command(*job.words(*KEEP, "--quiet")))
    while not blocks(job, "features") and process.poll() is None:
        time.sleep(0.001)
    process.kill()
    assert process.wait() in (-signal.SIGKILL, 0)  # A GPU may finish first.
    half_written = job.out / "store/features/.rayweld-1-00000000.bin"
    half_written.write_bytes(blocks(job, "features")[0].read_bytes()[:100])
    (mine := job.out / "store/features/notes.txt").write_text("mine")
    assert reused(job)[0] > 0
    assert not half_written.exists()
    assert mine.exists()
