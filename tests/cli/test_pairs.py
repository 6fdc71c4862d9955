"""Which photos are matched, and in how much memory."""

import pycolmap
import pytest
from PIL import Image


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_as_windows_saves_it(job, tmp_path, encoding):
    (job.photos / "day 1").mkdir()
    (job.photos / "0001.jpg").rename(job.photos / "day 1/a b.jpg")
    (job.photos / "broken.jpg").write_text("")
    lines = [
        "# The first three",
        "0000.jpg day 1/a b.jpg",
        "",
        ' "day 1\\a b.jpg"\t./0002.jpg ',
        "0002.jpg  0000.jpg",
        "0000.jpg 0002.jpg",
        "0003.jpg 0003.jpg",
        "0000.jpg broken.jpg",
    ]
    (tmp_path / "my pairs.txt").write_text("\r\n".join(lines), encoding)
    assert job.run("--pairs", tmp_path / "my pairs.txt")["pairs"] == 3
    images = pycolmap.Reconstruction(job.out / "sparse/0").images.values()
    assert {image.name for image in images} == {"0000.jpg", "day 1/a b.jpg", "0002.jpg"}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"0000.jpg 0001.jpg\r\n\r\n0000.jpg 1.jpg", 'pairs.txt: line 3 is "0000.jpg 1.jpg"'),
        (b"0000.jpg", "line 1"),
        (b"# none\n", "lists no pairs"),
        ("0000.jpg 0001.jpg".encode("utf-16")[:-1], "UTF-8"),
        (None, "auto, exhaustive, sequential"),
    ],
)
def test_a_bad_list_is_refused(job, tmp_path, text, words):
    if text:
        (tmp_path / "pairs.txt").write_bytes(text)
    assert words in job.run("--pairs", tmp_path / "pairs.txt", status=2)["error"]


def add_blanks(job, names):
    for name in names:
        Image.new("L", (16, 16)).save(job.photos / name)


def test_a_sequence_counts_as_people_do(job):
    # In byte order, more than ten blank frames would lie between 9 and 10, and 10 and 11.
    for number, path in enumerate(sorted(job.photos.iterdir()), 7):
        path.rename(job.photos / f"frame{number}.jpg")
    add_blanks(job, [f"frame{number}.png" for number in range(100, 124)])
    report = job.run("--pairs", "sequential", status=1)
    assert report["registered"] == 6
    assert report["pairs"] == sum(30 - gap for gap in [*range(1, 11), 16])
    assert job.run("--pairs", "exhaustive", status=1)["pairs"] == 30 * 29 // 2


def test_a_large_set_finds_photos_that_are_far_apart_in_it(job):
    add_blanks(job, [f"000{photo}_{i}.png" for photo in range(6) for i in range(17)])
    report = job.run(status=1)
    assert (report["images"], report["registered"]) == (108, 6)
    assert report["pairs"] == 107 + 106 + 105 + 15
    assert report["reused"] == {"photos": 0, "pairs": 0}  # It is long enough for a store.


def test_a_memory_limit_is_kept_and_changes_nothing(job):
    free = job.run()
    points = (job.out / "sparse/0/points3D.bin").read_bytes()
    assert job.run("--memory-limit", f"{free['device_mb'] * 1e6 / 2**20 + 0.1}MiB")["points"] > 300
    assert (job.out / "sparse/0/points3D.bin").read_bytes() == points
    error = job.run("--memory-limit", "0.5m", status=1)["error"]
    assert "6 photos of 800 features take 1 MB" in error


@pytest.mark.parametrize("size", ["6", "0G", "-1G", "G", "6X", "nanG"])
def test_a_bad_memory_limit_is_refused(cpu, size):
    assert "such as 6G" in cpu.run("info", f"--memory-limit={size}", status=2).stderr
