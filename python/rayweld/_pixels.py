"""Finds the pixel format under which the library can read an array as it lies in memory."""

from __future__ import annotations

from typing import Literal, TypeAlias

from ._arrays import Array, NumPy
from ._errors import ArgumentError

Layout: TypeAlias = Literal["hwc", "chw"]

FORMATS = {
    "grey8": ("uint8", 1),
    "grey16": ("uint16", 1),
    "grey_float": ("float32", 1),
    "rgb24": ("uint8", 3),
    "bgr24": ("uint8", 3),
    "rgb_planar": ("uint8", 3),
    "rgbx": ("uint8", 4),
    "bgrx": ("uint8", 4),
    "rgb_float": ("float32", 3),
    "rgbx_float": ("float32", 4),
    "nv12": ("uint8", 1),
    "yuyv": ("uint8", 2),
}
"""Each format's element type and channels. The first of a kind is the default."""

DEFAULT_FORMATS = {kind: name for name, kind in reversed(FORMATS.items())}

TO_CHANNELS_LAST = (1, 2, 0)
TO_CHANNELS_FIRST = (2, 0, 1)


def is_channels_first(shape: tuple[int, ...], layout: Layout | None) -> bool:
    if layout not in (None, "hwc", "chw"):
        raise ArgumentError(f"layout is {layout!r}; pass hwc or chw")
    if len(shape) == 2:
        return False
    if len(shape) == 3:
        if layout != "chw" and 1 <= shape[2] <= 4:
            return False
        if layout != "hwc" and 1 <= shape[0] <= 4:
            return True
    raise ArgumentError(
        f"image has the shape {tuple(shape)}; pass (H, W), or (H, W, C) or (C, H, W) with 1 to 4 "
        "channels"
    )


def channels_last(library: NumPy, array: Array, is_first: bool) -> Array:
    """A view of shape (H, W) for one channel, else (H, W, C)."""
    if is_first:
        array = library.permute(array, TO_CHANNELS_LAST)
    return array[:, :, 0] if array.shape[2:] == (1,) else array


def is_interleaved(library: NumPy, array: Array) -> bool:
    """Whether each row is packed, and the rows follow each other."""
    shape, strides = array.shape, library.strides(array)
    channels = shape[2] if len(shape) == 3 else 1
    return 0 in shape or (
        (channels == 1 or strides[2] == 1)
        and (shape[1] == 1 or strides[1] == channels)
        and (shape[0] == 1 or strides[0] >= shape[1] * channels)
    )


def is_planar(library: NumPy, array: Array) -> bool:
    """Whether each channel of an (H, W, C) view is an image, and these follow each other."""
    (height, width, _), (pitch, step, plane) = array.shape, library.strides(array)
    return bool(step == 1 and pitch >= width and plane >= height * pitch)


def readable(
    library: NumPy, image: Array, format: str | None, layout: Layout | None
) -> tuple[Array, str]:
    """A view of the image, or a packed copy if no format describes its strides; and its format."""
    if layout is None and format == "rgb_planar":
        layout = "chw"
    image = channels_last(library, image, is_channels_first(image.shape, layout))
    kind = (library.type_name(image), image.shape[2] if image.ndim == 3 else 1)
    if format is None:
        format = DEFAULT_FORMATS.get(kind)
        if format in (None, "yuyv"):
            raise ArgumentError(
                f"image has {kind[1]} channels of {kind[0]}; pass 1, 3 or 4 of uint8 or float32, "
                "or 1 of uint16"
            )
    elif not isinstance(format, str) or format not in FORMATS:
        raise ArgumentError(f"format is {format!r}; pass one of {', '.join(FORMATS)}")
    elif FORMATS[format] != kind:
        raise ArgumentError(
            f"format is {format} and image has {kind[1]} channels of {kind[0]}; "
            f"pass {FORMATS[format][1]} of {FORMATS[format][0]}"
        )
    assert format is not None
    if format == "rgb_planar":
        format = "rgb24"
    if is_interleaved(library, image):
        return image, format
    if format == "rgb24" and is_planar(library, image):
        return image, "rgb_planar"
    return library.packed(image, kind[0]), format
