"""A file past a limit, or one whose header promises too much, is refused at little cost.

Each command runs under `ulimit`, with one second of processor time and 200 MB of data.
"""

import bz2
import gzip
import os
import shutil
import sqlite3
import struct
import subprocess
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from photo_kinds import png_of, saved
from PIL import Image

SIDE = 20_000  # Within the limits, and 1.2 GB in colour.
NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
EARLY, DAMAGED, PAST = "ends early", "again", "past the limits"


@pytest.fixture(scope="module")
def limited(cpu):
    if b"libasan" in Path(cpu.path).read_bytes():
        pytest.skip("AddressSanitizer does not start under a limit on memory")

    def run(*words, program="", status=2, seconds=1, kilobytes=195_312):
        script = f'ulimit -t {seconds} -d {kilobytes} && exec "$@"'
        threads = () if program else ("--threads", "2")
        command = ["bash", "-c", script, "-", cpu.path + program, *map(str, words), *threads]
        hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
        result = subprocess.run(command, capture_output=True, text=True, env=hidden)
        assert result.returncode == status, result.stderr
        return result.stderr

    return run


def write(path, head, size=0):
    """The zeros that fill it up to `size` take no room on the disk."""
    path.write_bytes(head)
    os.truncate(path, max(size, len(head)))
    return path


def jpeg(side, **options):
    data = saved(NOISE, "JPEG", **options)
    at = data.index(b"\xff\xc2" if options else b"\xff\xc0") + 5
    return data[:at] + struct.pack(">HH", side, side) + data[at + 4 :]


def bmp(side):
    return b"BM" + struct.pack("<8xIIiiHH24x", 54, 40, side, side, 1, 24)


def tiff(side, compression, strip_rows=None, tile=None):
    pixels = zlib.compress(NOISE.tobytes())
    layout = {273: 200, 278: strip_rows or side, 279: len(pixels)}
    if tile:
        layout = {322: tile, 323: tile, 324: 200, 325: len(pixels)}
    tags = {256: side, 257: side, 258: 8, 259: compression, 262: 2, 277: 3, **layout}
    fields = b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in sorted(tags))
    return (b"II*\0" + struct.pack("<IH", 8, len(tags)) + fields).ljust(200, b"\0") + pixels


def webp(side):
    data = saved(NOISE, "WEBP")
    return data[:26] + struct.pack("<HH", side, side) + data[30:]


ROWS = zlib.compress(bytes(3 * SIDE + 1) * 20, 0)  # Enough bytes to hold all rows, had they shrunk.
PHOTOS = {
    "short.jpg": (jpeg(SIDE), 0, EARLY),
    "longer.jpg": (jpeg(SIDE), 1_000_000, DAMAGED),
    "progressive.jpg": (jpeg(SIDE, progressive=True)[:1500], 1_000_000, EARLY),
    "short.png": (png_of(SIDE, SIDE, zlib.compress(bytes(99))), 0, EARLY),
    "longer.png": (png_of(SIDE, SIDE, ROWS), 0, DAMAGED),
    "interlaced.png": (png_of(SIDE, SIDE, ROWS, interlaced=True)[:-99], 0, EARLY),
    "short.ppm": (b"P6 %d %d 255 " % (SIDE, SIDE), 10**9, EARLY),
    "text.pgm": (b"P2 %d %d 255 1 2 3" % (SIDE, SIDE), 0, EARLY),
    "short.bmp": (bmp(SIDE), 10**9, EARLY),
    "plain.tif": (tiff(SIDE, 1), 0, DAMAGED),
    "one strip.tif": (tiff(SIDE, 8), 0, DAMAGED),
    "strips.tif": (tiff(SIDE, 8, strip_rows=8), 0, DAMAGED),
    "tile.tif": (tiff(64, 8, tile=32768), 0, DAMAGED),
    "lossy.webp": (webp(16_000), 0, EARLY),
    "chunk.webp": (b"RIFF\xff\xff\xff\x7fWEBP", 10**9, EARLY),
    "past.jpg": (jpeg(30_000), 10**9, PAST),
    "past.png": (png_of(30_000, 30_000, ROWS), 10**9, PAST),
    "past.ppm": (b"P6 30000 30000 255 ", 3 * 10**9, PAST),
    "past.bmp": (bmp(30_000), 3 * 10**9, PAST),
    "past.tif": (tiff(30_000, 8), 10**9, PAST),
    "wide.pgm": (b"P5 65536 1 255 ", 10**5, PAST),
}


@pytest.mark.parametrize("name", PHOTOS)
def test_a_photo(limited, tmp_path, name):
    head, size, cause = PHOTOS[name]
    message = limited("blur", write(tmp_path / name, head, size), tmp_path / "out.png")
    assert f"{name}: " in message
    assert cause in message


def test_packed_text_in_a_png_is_not_unpacked(limited, tmp_path):
    notes = [b"zTXt" + b"note\0\0" + zlib.compress(b"a" * 7_000_000)] * 500
    write(tmp_path / "a.png", png_of(1, 1, zlib.compress(b"\0abc"), extra=notes))
    limited("blur", tmp_path / "a.png", tmp_path / "out.ppm", status=0)
    assert (tmp_path / "out.ppm").read_bytes().endswith(b"abc")


SPACES = b" " * 10_000_000
DIGITS = np.random.default_rng(0).choice(np.frombuffer(b"12345678 ", np.uint8), 1_200_000).tobytes()
PROBLEMS = {
    "counts.txt": (lambda: b"900000000 900000000 900000000\n", 10**9, EARLY),
    "past.txt": (lambda: b"2 2 1000000001\n", 10**10, "from 1 to 1000000000"),
    "long.txt": (lambda: b"1 1 1\n", 10**9, "longer than its header"),
    "counts.gz": (lambda: gzip.compress(b"9 9 900000000\n" + DIGITS, 1) * 20, 0, EARLY),
    "counts.bz2": (lambda: bz2.compress(b"9 9 900000000\n" + DIGITS, 1) * 20, 0, EARLY),
    "bomb.gz": (
        lambda: gzip.compress(b"9 9 4000000\n") + gzip.compress(SPACES) * 999,
        0,
        "50 times",
    ),
    "bomb.bz2": (lambda: bz2.compress(b"9 9 900000\n") + bz2.compress(SPACES) * 999, 0, "50 times"),
}


@pytest.mark.parametrize("name", PROBLEMS)
def test_a_problem(limited, tmp_path, name):
    make, size, cause = PROBLEMS[name]
    message = limited("adjust", write(tmp_path / name, make(), size), "-o", tmp_path / "out.txt")
    assert f"{name}: " in message
    assert cause in message


MANY = struct.pack("<Q", 2**40)
CAMERA = struct.pack("<QIiQQ3d", 1, 1, 0, 64, 48, 50, 32, 24)
IMAGE = struct.pack("<QI7dI2s", 1, 1, 1, 0, 0, 0, 0, 0, 0, 1, b"a")
POINT = struct.pack("<QQ3d3Bd", 1, 1, 0, 0, 1, 0, 0, 0, 0)


@pytest.mark.parametrize(
    ("name", "head"),
    [
        *((name, MANY) for name in ("cameras", "images", "points3D", "rigs", "frames")),
        ("images", IMAGE + MANY),
        ("points3D", POINT + MANY),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_a_model(limited, tmp_path, name, head):
    for each, data in {"cameras": CAMERA, "images": IMAGE + bytes(8), "points3D": bytes(8)}.items():
        write(tmp_path / f"{each}.bin", data)
    write(tmp_path / f"{name}.bin", head, 50_000_000)
    paths = ("--input_path", tmp_path, "--output_path", tmp_path / "out", "--output_type", "TXT")
    assert f"{name}.bin: the file ends early" in limited(
        "model_converter", *paths, program="-colmap"
    )


@pytest.fixture(scope="module")
def database(cpu, capture, tmp_path_factory):
    path = tmp_path_factory.mktemp("database") / "sound.db"
    few = ("--image_path", capture / "images", "--SiftExtraction.max_num_features", "200")
    for words in (("feature_extractor", *few), ("exhaustive_matcher",)):
        subprocess.run([cpu.path + "-colmap", *words, "--database_path", path], check=True)
    return path


@pytest.mark.parametrize(
    "change",
    [
        "keypoints SET rows = 300000000",
        "keypoints SET rows = rows + 4294967296",
        "keypoints SET rows = 1, cols = 2, data = x'0000c07f0000c07f'",
        "two_view_geometries SET rows = 300000000",
        "cameras SET width = -1",
        "cameras SET params = zeroblob(32)",
    ],
)
def test_a_database(limited, database, tmp_path, change):
    copy = shutil.copy(database, tmp_path / "damaged.db")
    with closing(sqlite3.connect(copy)) as connection, connection:
        connection.execute(f"UPDATE {change}")
    paths = ("--database_path", copy, "--image_path", tmp_path, "--output_path", tmp_path / "out")
    message = limited("mapper", *paths, program="-colmap")
    assert "damaged.db: " in message
    assert "make the database again" in message


def test_blocks_of_the_store_are_passed_over(limited, tmp_path):
    store = tmp_path / "out/store/features"
    store.mkdir(parents=True)
    write(store / f"{1:032x}.bin", b"RAYWELDB" + struct.pack("<II", 1, 2**32 - 1), 10**9)
    write(store / f"{2:032x}.bin", b"RAYWELDB" + struct.pack("<II16xQ8x", 1, 1, 2**40), 10**9)
    (tmp_path / "in").mkdir()
    write(tmp_path / "in/empty.jpg", b"")
    assert "none of its 1 files" in limited("reconstruct", tmp_path / "in", tmp_path / "out")


def test_too_many_photos(limited, tmp_path):
    for name in ("day", "all"):
        (tmp_path / name).mkdir()
    for i in range(501):
        (tmp_path / f"day/{i}.jpg").touch()
        (tmp_path / f"all/{i}").symlink_to(tmp_path / "day")
    assert "over 250000 photos" in limited("reconstruct", tmp_path / "all", tmp_path / "out")


def test_too_many_features(limited, capture, tmp_path):
    words = ("reconstruct", capture / "images", tmp_path, "--max-features", 400_000_000)
    assert "2^31" in limited(*words)


@pytest.mark.parametrize("side", [7000, 10_000, SIDE])
def test_running_out_of_memory_is_an_error(limited, tmp_path, side):
    (tmp_path / "in").mkdir()
    photo = write(tmp_path / "in/a.pgm", b"P5 %d %d 255 " % (side, side), side**2 + 99)
    full = ("--SiftExtraction.max_image_size", side, "--database_path", tmp_path / "a.db")
    for program, *words in (
        ("", "blur", photo, tmp_path / "a.png", "--compare", tmp_path / "b.png"),
        ("", "extract", photo.parent, "-o", tmp_path / "out"),
        ("", "reconstruct", photo.parent, tmp_path / "out"),
        ("-colmap", "feature_extractor", "--image_path", photo.parent, *full),
    ):
        assert "out of memory" in limited(*words, program=program, status=1, seconds=60)


def test_no_room_for_a_thread_is_an_error(limited, capture, tmp_path):
    paths = ("--image_path", capture / "images", "--database_path", tmp_path / "a.db")
    for program, *words in (
        ("", "extract", capture / "images", "-o", tmp_path),
        ("-colmap", "feature_extractor", *paths),
    ):
        assert "out of memory" in limited(*words, program=program, status=1, kilobytes=6000)
