import numpy as np
import pytest

import rayweld


def exact_blur(image, sigma, mode="edge"):
    radius = int(np.ceil(3 * sigma))
    weights = np.exp(-((np.arange(-radius, radius + 1) / sigma) ** 2) / 2)
    result = image.astype(np.float64)
    for axis in (0, 1):
        result = np.apply_along_axis(
            lambda line: np.convolve(np.pad(line, radius, mode), weights / weights.sum(), "valid"),
            axis,
            result,
        )
    return result


def noise(shape, dtype=np.uint8):
    return np.random.default_rng(0).integers(0, 256, shape).astype(dtype)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_blur_is_a_gaussian(place, dtype, channels):
    if dtype == np.uint16 and place.library == "torch" and channels > (1,):
        pytest.skip("PyTorch has few operations on uint16")
    image = noise((19, 33, *channels), dtype)
    blurred = place.get(rayweld.gaussian_blur(place.put(image), 1.5, device=place.device))
    assert (blurred.shape, blurred.dtype) == (image.shape, image.dtype)
    assert np.abs(blurred - exact_blur(image, 1.5)).max() <= (1e-3 if dtype == np.float32 else 1)


def test_blur_takes_its_border_and_taps():
    image = noise((9, 12), np.float32)
    reflected = rayweld.gaussian_blur(image, 1, border="reflect")
    np.testing.assert_allclose(reflected, exact_blur(image, 1, "reflect"), atol=1e-3)
    dot = np.pad(np.full((1, 1), 16, np.float32), 1)
    assert rayweld.gaussian_blur(dot, taps=3).tolist() == [[1, 2, 1], [2, 4, 2], [1, 2, 1]]


def views(place, image):
    """Each has the values of `image`; the flag says whether its channels come first."""
    padded = place.put(np.pad(image, ((2, 3), (5, 1), (0, 0))))
    planes = place.put(np.ascontiguousarray(image.transpose(2, 0, 1)))
    yield padded[2:-3, 5:-1], False
    yield planes, True
    yield place.permute(planes, 1, 2, 0), False
    yield place.permute(padded, 2, 0, 1)[:, 2:-3, 5:-1], True
    yield place.put(np.pad(image.transpose(2, 0, 1), ((0, 0), (1, 1), (3, 0))))[:, 1:-1, 3:], True
    yield place.put(image.repeat(2, 1))[:, ::2], False
    yield place.permute(place.put(np.ascontiguousarray(image.swapaxes(0, 1))), 1, 0, 2), False
    if place.library != "torch":
        yield place.put(image[::-1, :, ::-1].copy())[::-1, :, ::-1], False


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_views_give_the_results_of_a_packed_copy(place, texture, dtype):
    image = texture[:97, :131] if dtype == np.uint8 else texture[:97, :131] / np.float32(255)

    def results(array, channels_first):
        blurred = place.get(rayweld.gaussian_blur(array, 2, device=place.device))
        features = rayweld.extract_sift(array, device=place.device)
        return (
            blurred.transpose(1, 2, 0) if channels_first else blurred,
            place.get(rayweld.convert(array, "grey8", device=place.device)),
            place.get(features.keypoints),
            place.get(features.descriptors),
        )

    expected = results(place.put(np.ascontiguousarray(image)), False)
    assert len(expected[2]) > 20
    for view, channels_first in views(place, image):
        for found, wanted in zip(results(view, channels_first), expected, strict=True):
            np.testing.assert_array_equal(found, wanted)


def test_a_result_lands_in_a_view_and_spares_the_rest(place):
    image = noise((10, 12, 3))
    for columns in (slice(3, 15), slice(0, 24, 2)):
        canvas = place.put(np.full((14, 24, 3), 7, np.uint8))
        out = canvas[2:12, columns]
        assert rayweld.gaussian_blur(place.put(image), 0, out=out, device=place.device) is out
        expected = np.full((14, 24, 3), 7, np.uint8)
        expected[2:12, columns] = image
        np.testing.assert_array_equal(place.get(canvas), expected)
        rayweld.convert(place.put(image), "bgr24", out=out, device=place.device)
        expected[2:12, columns] = image[..., ::-1]
        np.testing.assert_array_equal(place.get(canvas), expected)


def test_crops_and_planes_are_not_copied():
    # The library refuses overlap, which it can only see in the caller's own memory.
    for image in (noise((20, 30, 3))[2:, 3:], noise((3, 20, 30))[:, 2:, 3:]):
        with pytest.raises(rayweld.ArgumentError, match="overlaps"):
            rayweld.gaussian_blur(image, 1, out=image)


def test_conversions(place):
    image = noise((6, 8, 3))

    def convert(array, to, **options):
        return place.get(rayweld.convert(place.put(array), to, device=place.device, **options))

    luma = image @ [0.299, 0.587, 0.114]
    assert np.abs(convert(image, "grey8") - luma).max() <= 1
    assert np.abs(convert(image[..., ::-1], "grey8", format="bgr24") - luma).max() <= 1
    np.testing.assert_array_equal(convert(image, "rgb_planar"), image.transpose(2, 0, 1))
    np.testing.assert_allclose(convert(image, "rgb_float"), image / 255, atol=1e-6)
    assert (convert(image, "rgbx")[..., 3] == 255).all()
    white = np.vstack([np.full((6, 8), 235, np.uint8), np.full((3, 8), 128, np.uint8)])
    np.testing.assert_array_equal(convert(white, "rgb24", format="nv12"), np.full((6, 8, 3), 255))
    assert (convert(white, "rgb24", format="nv12", yuv="bt601_full") == 235).all()
    assert (convert(np.full((6, 8, 2), (16, 128), np.uint8), "grey8", format="yuyv") == 0).all()


def test_layout_settles_a_shape_that_could_be_either():
    planes = noise((3, 8, 4))
    found = rayweld.gaussian_blur(planes, 1, layout="chw").transpose(1, 2, 0)
    assert np.abs(found - exact_blur(planes.transpose(1, 2, 0), 1)).max() <= 1


@pytest.mark.parametrize("shape", [(0, 0), (0, 5, 3), (5, 0), (1, 1), (1, 9, 3), (9, 1, 3)])
def test_the_smallest_images(place, shape):
    flat = place.put(np.full(shape, 9, np.uint8))
    blurred = place.get(rayweld.gaussian_blur(flat, 2, device=place.device))
    np.testing.assert_array_equal(blurred, np.full(shape, 9))
    assert rayweld.convert(flat, "rgb_planar", device=place.device).shape == (3, *shape[:2])
    features = rayweld.extract_sift(flat, device=place.device)
    assert place.get(features.descriptors).shape == (0, 128)


def test_read_only_misaligned_and_foreign_arrays():
    class Foreign:
        def __dlpack__(self, **options):
            return image.__dlpack__(**options)

        def __dlpack_device__(self):
            return image.__dlpack_device__()

    image = noise((5, 7), np.float32)
    misaligned = np.frombuffer(b"x" + image.tobytes(), np.float32, offset=1).reshape(5, 7)
    read_only = np.frombuffer(image.tobytes(), np.float32).reshape(5, 7)
    for given in (misaligned, read_only, Foreign()):
        np.testing.assert_array_equal(rayweld.gaussian_blur(given, 0), image)
    assert (rayweld.gaussian_blur(np.broadcast_to(np.uint8(4), (5, 7, 3)), 1) == 4).all()
