"""The reason for each photo that is left out, and for a job that fails."""

import numpy as np
from PIL import Image, ImageFilter
from scipy.ndimage import uniform_filter1d


def kinds(report):
    left_out = report["skipped"] + report["unregistered"]
    return {photo["name"]: photo["reason"].partition(":")[0] for photo in left_out}


def save_noisy(pixels, path, seed=0):
    noise = np.random.default_rng(seed).normal(0, 1, np.shape(pixels)[:2])[..., None]
    Image.fromarray(np.clip(pixels + noise, 0, 255).round().astype(np.uint8)).save(path)


def wall():
    return np.broadcast_to(np.linspace(170, 190, 400)[:, None], (300, 400, 3))


def test_each_photo_has_its_own_reason(job):
    job.add_stranger("other", seed=1)
    photo = Image.open(job.photos / "0002.jpg")
    save_noisy(np.asarray(photo.filter(ImageFilter.GaussianBlur(10))), job.photos / "unfocused.jpg")
    save_noisy(uniform_filter1d(np.asarray(photo, float), 80, 1), job.photos / "shaken.jpg")
    save_noisy(wall(), job.photos / "wall.jpg")
    (job.photos / "empty.jpg").write_text("")
    assert kinds(job.run()) == {
        "empty.jpg": "unreadable",
        "other/0000.jpg": "no overlap",
        "shaken.jpg": "blurred",
        "unfocused.jpg": "blurred",
        "wall.jpg": "too little texture",
    }


def test_two_scenes_give_two_models(job):
    job.add_stranger("a smaller scene", seed=1, count=4)
    models = job.run()["models"]
    assert [(m["folder"], m["registered"]) for m in models] == [("sparse/0", 6), ("sparse/1", 4)]
    assert (job.out / "sparse/1/images.bin").exists()
    assert "2 separate scenes" in job.messages


def test_a_blank_wall_fails_with_advice(job):
    for seed, path in enumerate(job.photos.iterdir()):
        save_noisy(wall(), path, seed)
    report = job.run(status=1)
    assert set(kinds(report).values()) == {"too little texture"}
    assert "none of the 6 photos" in report["error"]
    assert "detailed" in report["error"]
    assert not (job.out / "sparse").exists()


def test_under_half_placed_fails_but_keeps_the_model(job):
    for seed, path in enumerate(sorted(job.photos.iterdir())[3:], 1):
        path.unlink()
        job.add_stranger(f"other {seed}", seed)
    assert job.run()["registered"] == 3
    job.add_stranger("one too many", seed=4)
    report = job.run(status=1)
    assert "4 of the 7 photos" in report["error"]
    assert "no overlap" in report["error"]
    assert report["registered"] == 3
