import dataclasses
import io
import os
import shutil
import signal

import numpy as np
import pytest

import rayweld


def test_the_cameras_turn_as_the_true_ones(village, solved):
    truth = {view.name: view.rotation for view in rayweld.read_colmap(village / "truth").views}
    assert (solved.failure, solved.images, solved.pairs, solved.device) == (None, 6, 15, "cpu")
    first, *others = solved.model.views
    assert len(others) == 5
    for view in others:
        true_turn = truth[view.name] @ truth[first.name].T
        np.testing.assert_allclose(view.rotation @ first.rotation.T, true_turn, atol=0.02)
    assert {"points.ply", "report.html"} < {path.name for path in (village / "out").iterdir()}


@pytest.mark.parametrize("format", [None, "binary", "text"])
def test_pycolmap_reads_the_same_model(village, solved, tmp_path, format):
    pycolmap = pytest.importorskip("pycolmap")
    model, folder = solved.model, tmp_path if format else village / "out/sparse/0"
    if format:
        rayweld.write_colmap(folder, model, format=format)
    theirs = pycolmap.Reconstruction(folder)
    camera = model.cameras[0]
    shifted = np.add(camera.parameters, (0, 0.5, 0.5, 0))
    np.testing.assert_allclose(theirs.cameras[camera.id].params, shifted)
    for view in model.views:
        np.testing.assert_allclose(
            theirs.images[view.id].projection_center(), view.centre, atol=1e-9
        )
    for index in (0, -1):
        point = theirs.points3D[int(model.point_ids[index])]
        np.testing.assert_array_equal(point.xyz, model.points[index])
        np.testing.assert_array_equal(point.color, model.colours[index])
        track = [(model.views[view].id, feature) for view, feature in model.track(index)]
        assert [(e.image_id, e.point2D_idx) for e in point.track.elements] == track
    np.testing.assert_array_equal(rayweld.read_colmap(folder).observations, model.observations)


def test_progress_feeds_tqdm_and_a_store_is_reused(village, tmp_path):
    tqdm = pytest.importorskip("tqdm").tqdm
    bars = {}

    def show(stage, done, total):
        if stage not in bars:
            bars[stage] = tqdm(desc=stage, file=io.StringIO())
        bars[stage].total = total
        bars[stage].update(done - bars[stage].n)

    options = {"max_features": 300, "store": tmp_path}
    rayweld.reconstruct(village / "images", progress=show, **options)
    assert [(bars[s].n, bars[s].total) for s in ("extract", "match")] == [(6, 6), (15, 15)]
    again = rayweld.reconstruct(village / "images", **options)
    assert (again.reused_photos, again.reused_pairs) == (6, 15)


def test_a_failure_and_a_skipped_file_are_explained(village, tmp_path):
    shutil.copy(village / "images/0000.jpg", tmp_path)
    not_utf8 = os.fsdecode(b"caf\xe9.jpg")
    (tmp_path / not_utf8).write_bytes(b"no photo")
    result = rayweld.reconstruct(tmp_path, max_features=100)
    assert list(result.skipped) == [not_utf8]
    with pytest.raises(rayweld.Error) as raised:
        _ = result.model
    assert str(raised.value) == result.failure != ""


def test_a_broken_model_is_refused(solved, tmp_path):
    model = solved.model
    odd_camera = dataclasses.replace(model.cameras[0], parameters=np.ones(9))
    for field, value, message in [
        ("track_offsets", model.track_offsets[::-1], "track_offsets"),
        ("observations", model.observations + 10_000, "feature"),
        ("colours", model.colours[1:], "colours"),
        ("cameras", [], "camera"),
        ("cameras", [odd_camera], r"cameras\[0\].parameters"),
    ]:
        broken = dataclasses.replace(model, **{field: value})
        with pytest.raises(rayweld.ArgumentError, match=message):
            rayweld.bundle_adjust(broken)
        with pytest.raises(rayweld.ArgumentError, match=message):
            rayweld.write_colmap(tmp_path, broken)


def test_a_forked_child_does_not_keep_the_folder_locked(village, tmp_path):
    children = []

    def fork(*_):
        if not children:
            children.append(os.fork())
            if children == [0]:
                signal.pause()
                os._exit(0)

    options = {"device": "cpu", "max_features": 300}
    try:
        rayweld.reconstruct(village / "images", tmp_path, progress=fork, **options)
        assert rayweld.reconstruct(village / "images", tmp_path, **options).models
    finally:
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
    assert children
