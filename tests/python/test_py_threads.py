"""Long calls leave the interpreter free, and work on a GPU follows the caller's stream."""

import signal
import threading
import time

import numpy as np
import pytest

import rayweld


def test_ctrl_c_interrupts_a_call_that_reports_no_progress():
    rows = np.random.default_rng(8).integers(0, 256, (16_000, 128), np.uint8)
    sent = []

    def interrupt():  # It runs only if the call has released the GIL.
        sent.append(time.monotonic())
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.03, interrupt)
    rayweld.set_limits(threads=1)
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            rayweld.match(rows, rows)
        assert time.monotonic() - sent[0] < 1
    finally:
        timer.cancel()
        rayweld.set_limits()
        signal.signal(signal.SIGINT, previous)
    assert any(thread.name.startswith("rayweld") for thread in threading.enumerate())
    assert rayweld.match(rows[:9], rows[:9]).indices.tolist() == [[i, i] for i in range(9)]


def test_an_exception_in_the_callback_cancels_the_job(village, tmp_path):
    def refuse(stage, done, total):
        assert threading.current_thread() is threading.main_thread()
        raise LookupError(stage)

    before = set(threading.enumerate())
    with pytest.raises(LookupError, match="extract"):
        rayweld.reconstruct(village / "images", tmp_path, device="cpu", progress=refuse)
    for thread in set(threading.enumerate()) - before:
        thread.join()
    assert not list(tmp_path.iterdir())


def test_work_follows_a_busy_torch_stream(torch, texture):
    source = torch.from_numpy(texture).cuda()
    expected = rayweld.gaussian_blur(source, 2)
    features = rayweld.extract_sift(expected)
    image = torch.zeros_like(source)
    stream = torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        rayweld.gaussian_blur(image, 2).clone()  # Setting up may wait for the card.
        torch.cuda._sleep(400_000_000)  # Cycles: a fifth of a second.
        image.copy_(source)
        blurred = rayweld.gaussian_blur(image, 2)
        assert not stream.query(), "the call waited for the stream"
        seen_by_torch = blurred.clone()
        found = rayweld.extract_sift(blurred)
    torch.cuda.synchronize()
    assert torch.equal(seen_by_torch, expected)
    assert torch.equal(found.descriptors, features.descriptors)


def test_a_result_outlives_its_cupy_stream(cupy, texture):
    expected = rayweld.extract_sift(texture, device="cuda").keypoints
    with cupy.cuda.Stream(non_blocking=True):
        features = rayweld.extract_sift(cupy.asarray(texture))
    rayweld.release_memory()
    np.testing.assert_array_equal(features.keypoints.get(), expected)


def test_arrays_on_different_devices_are_refused(torch):
    rows = torch.zeros((3, 128), dtype=torch.uint8)
    with pytest.raises(rayweld.ArgumentError, match="second and first differ"):
        rayweld.match(rows, rows.cuda())
    with pytest.raises(rayweld.ArgumentError, match="device is cpu"):
        rayweld.gaussian_blur(rows.cuda(), 1, device="cpu")
