"""Decoding on a card's JPEG engines. Elsewhere the flag must change nothing."""

import io

import pytest
from PIL import Image, ImageFilter


def resave(path, change=lambda image: image, **options):
    change(Image.open(path).convert("RGB")).save(path, **{"quality": 95, **options})


def test_every_kind_of_file_ends_as_it_does_on_the_host(job):
    resave(job.photos / "0001.jpg", progressive=True)
    resave(job.photos / "0002.jpg", subsampling="4:4:4", restart_marker_rows=1)
    resave(job.photos / "0003.jpg", lambda image: image.crop((0, 0, 399, 299)), subsampling="4:2:2")
    whole = (job.photos / "0004.jpg").read_bytes()
    preview = io.BytesIO()
    Image.new("RGB", (64, 64)).save(preview, "JPEG")
    (job.photos / "0004.jpg").write_bytes(whole + preview.getvalue())
    (job.photos / "0004b.jpg").write_bytes(whole[: len(whole) // 2])
    (job.photos / "0004c.jpg").write_bytes(whole)
    resave(
        job.photos / "0004c.jpg",
        lambda image: image.filter(ImageFilter.GaussianBlur(12)).rotate(180).transpose(0),
    )

    expected = job.run("--gpu-jpeg", "no")
    found = job.run("--gpu-jpeg", "yes")

    assert (expected["registered"], expected["decoded_on_gpu"]) == (6, 0)
    assert [photo["name"] for photo in expected["skipped"]] == ["0004b.jpg"]
    for key in ("registered", "skipped", "unregistered"):
        assert found[key] == expected[key]
    assert found["points"] == pytest.approx(expected["points"], rel=0.05)
    if found["decoded_on_gpu"] == 0:
        pytest.skip("there is no JPEG engine, or no nvJPEG")
    assert found["decoded_on_gpu"] == 6  # All but the progressive and the truncated one.
