import contextlib
import inspect

import numpy as np
import pytest

import rayweld

GREY = np.zeros((8, 8), np.uint8)
ROWS = np.zeros((3, 128), np.uint8)
POINTS = np.random.default_rng(7).uniform(0, 100, (9, 2))


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda: rayweld.gaussian_blur(GREY, -1), ValueError, "sigma_px is -1"),
        (lambda: rayweld.gaussian_blur(GREY, "wide"), TypeError, "sigma_px is 'wide'"),
        (lambda: rayweld.gaussian_blur(GREY, taps=2**40), TypeError, "taps is 1099511627776"),
        (lambda: rayweld.gaussian_blur(GREY, 1, border="wrap"), ValueError, "border is 'wrap'"),
        (lambda: rayweld.gaussian_blur(GREY / 2, 1), ValueError, "image is of type float64"),
        (lambda: rayweld.gaussian_blur("a.jpg", 1), TypeError, "image is of type str"),
        (lambda: rayweld.gaussian_blur(GREY[0], 1), ValueError, r"image has the shape \(8,\)"),
        (lambda: rayweld.gaussian_blur(GREY, 1, out=GREY[1:]), ValueError, r"out is \(7, 8\)"),
        (lambda: rayweld.gaussian_blur(GREY, 1, device="tpu"), ValueError, "device is 'tpu'"),
        (
            lambda: rayweld.gaussian_blur(GREY, 1, device="cuda:99"),
            rayweld.DeviceError,
            "cuda|CUDA",
        ),
        (lambda: rayweld.convert(GREY, "nv12"), ValueError, "to is 'nv12'"),
        (lambda: rayweld.convert(GREY, "rgb24", format="nv12"), ValueError, "image has 8 rows"),
        (lambda: rayweld.convert(GREY, "rgbx", format="bgr24"), ValueError, "format is bgr24"),
        (lambda: rayweld.extract_sift(GREY, mask=GREY[1:]), ValueError, "mask is 8x7"),
        (lambda: rayweld.SiftExtractor(max_features=0), ValueError, "max_features is 0"),
        (lambda: rayweld.SiftExtractor(nfeatures=9), TypeError, "nfeatures.*max_features"),
        (lambda: rayweld.match(ROWS, ROWS / 2), ValueError, "second is .* of float64"),
        (lambda: rayweld.find_homography(POINTS, POINTS[1:]), ValueError, "second has 8 points"),
        (
            lambda: rayweld.find_essential(POINTS, POINTS, np.ones((3, 3))),
            ValueError,
            "first_camera",
        ),
        (lambda: rayweld.solve_cg(np.eye(2), [1, 2]), TypeError, "matrix is of type ndarray"),
        (lambda: rayweld.bundle_adjust("a.txt"), TypeError, "problem is of type str"),
        (lambda: rayweld.read_bal("missing.txt"), rayweld.ReadError, "missing.txt"),
        (lambda: rayweld.read_colmap(None), TypeError, "folder is None"),
        (lambda: rayweld.reconstruct("missing"), OSError, "missing"),
        (lambda: rayweld.reconstruct(".", pairs="all"), ValueError, "pairs is all"),
        (lambda: rayweld.reconstruct(".", f"{__file__}/out"), rayweld.WriteError, "/out"),
        (lambda: rayweld.set_limits(threads=0), ValueError, "threads is 0"),
    ],
)
def test_an_error_names_its_argument(call, kind, message):
    with pytest.raises(kind, match=message):
        call()


def test_a_memory_limit_holds_until_it_is_lifted():
    image = np.zeros((500, 500), np.uint8)
    rayweld.set_limits(memory_limit_bytes=100_000)
    try:
        with pytest.raises(rayweld.OutOfMemoryError, match="out of memory"):
            rayweld.extract_sift(image)
    finally:
        rayweld.set_limits()
    assert len(rayweld.extract_sift(image)) == 0


def test_no_argument_crashes_the_interpreter(texture):
    odd = [
        None,
        -1,
        0,
        2**31 - 1,
        2**70,
        1e-30,
        1e30,
        np.nan,
        np.inf,
        "",
        "\udce9",
        b"\0",
        object(),
    ]
    odd += [[], [[1], [1, 2]], np.zeros(()), np.zeros((2,) * 4), np.zeros((4, 4), ">u2"), ROWS]
    odd += [np.full((40, 40), value, np.float32) for value in (np.nan, np.inf)]
    image = texture[:40, :40]
    ransac = rayweld.RansacOptions.__annotations__
    calls = [
        (rayweld.gaussian_blur, {"image": image, "sigma_px": 1}, ()),
        (rayweld.convert, {"image": image, "to": "grey8"}, ()),
        (rayweld.extract_sift, {"image": image}, rayweld.SiftOptions.__annotations__),
        (rayweld.match, {"first": ROWS, "second": ROWS}, ()),
        (rayweld.find_homography, {"first": POINTS, "second": POINTS}, ransac),
        (
            rayweld.find_essential,
            {"first": POINTS, "second": POINTS, "first_camera": np.eye(3)},
            (),
        ),
    ]
    for function, good, options in calls:
        for name in {*inspect.signature(function).parameters, *options} - {"options"}:
            for value in odd:
                with contextlib.suppress(rayweld.Error, TypeError, ValueError):
                    function(**{**good, name: value})
        assert function(**good) is not None
