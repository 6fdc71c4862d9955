"""Blur and conversion."""

from __future__ import annotations

import math
from typing import Literal

from . import _core, _pixels
from ._arrays import Array, NumPy, accept, accept_beside
from ._errors import ArgumentError
from ._pixels import DEFAULT_FORMATS, FORMATS, TO_CHANNELS_FIRST, TO_CHANNELS_LAST, Layout
from ._sessions import SHARED

# Above this many samples, a wide blur on few cores can keep Ctrl-C waiting.
_LONG_SAMPLES = 4_000_000


def _check_out(
    library: NumPy, out: Array, image: Array, shape: tuple[int, ...], type_name: str
) -> None:
    if accept_beside(out, "out", library, image, "image") is not out or not library.is_writable(
        out
    ):
        raise ArgumentError("out cannot be written in place; pass a plain, writable array")
    if tuple(out.shape) != shape or library.type_name(out) != type_name:
        raise ArgumentError(
            f"out is {tuple(out.shape)} of {library.type_name(out)}; pass {shape} of {type_name}"
        )


def _empty(library: NumPy, like: Array, shape: tuple[int, ...], kind: str, planar: bool) -> Array:
    """An array of this (H, W) or (H, W, C) shape, with its channels in planes or side by side."""
    if not planar:
        return library.empty(like, shape, kind)
    return library.permute(library.empty(like, (shape[2], *shape[:2]), kind), TO_CHANNELS_LAST)


def gaussian_blur(
    image: Array,
    sigma_px: float | None = None,
    *,
    taps: int | None = None,
    border: Literal["replicate", "reflect"] = "replicate",
    layout: Layout | None = None,
    out: Array | None = None,
    device: str | None = None,
) -> Array:
    """Blur an image, and return one of the same shape, type and library.

    Args:
        image: (H, W), (H, W, C) or (C, H, W), with 1 to 4 channels of uint8, uint16 or float32.
        sigma_px: From 0, which copies, to 250. By default it follows from `taps`, as in OpenCV.
        taps: The kernel's odd width. By default, enough to reach 3 sigma to each side.
        border: "replicate" is a a | a b c, and "reflect" is c b | a b c.
        layout: "hwc" or "chw", for a shape that could be either. By default, the first that fits.
        out: Where to put the result. It must not overlap `image`.
        device: Where to run. By default, where `image` is.
    """
    library, image = accept(image, "image")
    kind = library.type_name(image)
    grey = DEFAULT_FORMATS.get((kind, 1))
    if grey is None:
        raise ArgumentError(f"image is of type {kind}; pass uint8, uint16 or float32")
    is_first = _pixels.is_channels_first(image.shape, layout)
    source = _pixels.channels_last(library, image, is_first)
    shape = tuple(source.shape)
    format = DEFAULT_FORMATS.get((kind, shape[2] if len(shape) == 3 else 1))
    planar = format in (None, "yuyv")
    if planar or not _pixels.is_interleaved(library, source):
        if len(shape) == 3 and _pixels.is_planar(library, source):
            planar = True
        else:
            copy = _empty(library, image, shape, kind, planar)
            library.assign(copy, source)
            source = copy

    wanted = None
    if out is not None:
        _check_out(library, out, image, tuple(image.shape), kind)
        wanted = _pixels.channels_last(library, out, is_first)
    fits = _pixels.is_planar if planar else _pixels.is_interleaved
    if wanted is not None and fits(library, wanted):
        target = wanted
    else:
        target = _empty(library, image, shape, kind, planar)

    parts = [(source, target)]
    if planar and format == "rgb24":
        format = "rgb_planar"
    elif planar:
        format, parts = grey, [(source[:, :, c], target[:, :, c]) for c in range(shape[2])]
    lent = [(library.lend(part), library.lend(result)) for part, result in parts]
    options = {"sigma_px": sigma_px, "taps": taps, "border": border}

    def blur(session: _core.Session) -> None:
        for part, result in lent:
            _core.blur(session, part, result, format or grey, options)

    stream = library.stream(image)
    SHARED.run(blur, device, stream, is_long=not stream and math.prod(shape) > _LONG_SAMPLES)
    if out is not None:
        if target is not wanted:
            library.assign(wanted, target)
        return out
    if target.ndim < image.ndim:
        return target.reshape(image.shape)
    return library.permute(target, TO_CHANNELS_FIRST) if is_first else target


def convert(
    image: Array,
    to: str,
    *,
    format: str | None = None,
    yuv: Literal["bt601_limited", "bt601_full", "bt709_limited", "bt709_full"] = "bt601_limited",
    layout: Layout | None = None,
    out: Array | None = None,
    device: str | None = None,
) -> Array:
    """Convert an image to another pixel format. White is 255, 65535 or 1.0.

    Args:
        image: (H, W), (H, W, C) or (C, H, W). For nv12, (H * 3 / 2, W); for yuyv, (H, W, 2).
        to: grey8, grey16 or grey_float, which give (H, W); rgb24, bgr24, rgbx, bgrx, rgb_float or
            rgbx_float, which give (H, W, C); or rgb_planar, which gives (3, H, W).
        format: That of `image`: one of those, nv12 or yuyv. By default grey, RGB or RGBX.
        yuv: The encoding of an nv12 or yuyv image.
        layout: "hwc" or "chw", for a shape that could be either.
        out: Where to put the result. It must not overlap `image`.
        device: Where to run. By default, where `image` is.
    """
    library, image = accept(image, "image")
    source, source_format = _pixels.readable(library, image, format, layout)
    if not isinstance(to, str) or to not in FORMATS or to in ("nv12", "yuyv"):
        choices = ", ".join(name for name in FORMATS if name not in ("nv12", "yuyv"))
        raise ArgumentError(f"to is {to!r}; pass one of {choices}")
    kind, channels = FORMATS[to]
    height, width = source.shape[:2]
    if format == "nv12":
        height = height // 3 * 2
    planar = to == "rgb_planar"
    shape = (height, width) if channels == 1 else (height, width, channels)
    public_shape = (channels, height, width) if planar else shape

    if out is None:
        out = library.empty(image, public_shape, kind)
        target = wanted = _pixels.channels_last(library, out, planar) if planar else out
    else:
        _check_out(library, out, image, public_shape, kind)
        target = wanted = _pixels.channels_last(library, out, planar)
        if not (_pixels.is_planar if planar else _pixels.is_interleaved)(library, wanted):
            target = _empty(library, image, shape, kind, planar)
    lent, result = library.lend(source), library.lend(target)
    SHARED.run(
        lambda session: _core.convert(session, lent, source_format, result, to, {"yuv": yuv}),
        device,
        library.stream(image),
        is_long=False,
    )
    if target is not wanted:
        library.assign(wanted, target)
    return out
