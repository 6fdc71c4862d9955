"""One small file of each kind that people bring, with a manifest's row for each.

`expect` is `same` for a file that decodes to its `reference`, `reject` for a broken one, and
`no_features` or `bounded` for a sound one with an awkward picture.
"""

import io
import struct
import zlib

import numpy as np
from PIL import Image

T = Image.Transpose
STORED_FROM_UPRIGHT = {
    2: T.FLIP_LEFT_RIGHT,
    3: T.ROTATE_180,
    4: T.FLIP_TOP_BOTTOM,
    5: T.TRANSPOSE,
    6: T.ROTATE_90,
    7: T.TRANSVERSE,
    8: T.ROTATE_270,
}


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def png_of(width, height, packed_rows, depth=8, interlaced=False, extra=()):
    """An RGB file, with `extra` chunks before its pixels."""
    header = struct.pack(">II5B", width, height, depth, 2, 0, 0, interlaced)
    chunks = [b"IHDR" + header, *extra, b"IDAT" + packed_rows, b"IEND"]
    framed = (struct.pack(f">I{len(c)}sI", len(c) - 4, c, zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def deep_interlaced_png(photo):
    a = (np.asarray(photo, np.uint16) * 257).astype(">u2")
    passes = (a[::8, ::8], a[::8, 4::8], a[4::8, ::4], a[::4, 2::4], a[2::4, ::2], a[::2, 1::2])
    rows = b"".join(b"\0" + row.tobytes() for each in (*passes, a[1::2]) for row in each)
    return png_of(*photo.size, zlib.compress(rows), depth=16, interlaced=True)


def sound_files(photo):
    """Yields a name, its bytes, and what differs from a lossless colour file."""
    grey, lossy = photo.convert("L"), {"max_mean_error": 4}

    def jpeg(image, kind="JPEG", **options):
        return saved(image, kind, quality=95, subsampling=0, **options)

    yield "fa\u00e7ade (1).JPG", jpeg(photo, restart_marker_rows=1) + b"a clip", lossy
    yield "progressive.png", jpeg(photo, progressive=True), lossy
    yield "cmyk.jpeg", jpeg(photo.convert("CMYK")), lossy
    yield "two.mpo", jpeg(photo, "MPO", save_all=True, append_images=[grey]), lossy
    yield "grey.jpg", jpeg(grey), {**lossy, "reference": "grey.pgm"}
    for code in (2, 6):
        exif = Image.Exif()
        exif[274] = code
        stored = photo.transpose(STORED_FROM_UPRIGHT[code])
        size = {"width": stored.width, "height": stored.height}
        yield f"turned_{code}.jpg", jpeg(stored, exif=exif), {**lossy, **size, "orientation": code}
    yield "deep.png", deep_interlaced_png(photo), {}
    cutout = photo.convert("RGBA")
    cutout.putalpha(Image.new("L", (photo.width // 2, photo.height), 255).crop((0, 0, *photo.size)))
    yield "alpha_cutout.png", saved(cutout, "PNG"), {}
    yield "alpha_cutout.bmp", saved(cutout, "BMP"), {}
    yield (
        "spare_byte.bmp",
        saved(Image.merge("RGBA", (*photo.split(), grey.point([0] * 256))), "BMP"),
        {},
    )
    yield "plain.tif", saved(photo, "TIFF"), {}
    yield "lossless.webp", saved(photo, "WEBP", lossless=True, method=0), {}
    yield "crlf.ppm", b"P6\r\n# 2\r\n%d %d\r\n255\r\n" % photo.size + photo.tobytes(), {}


def write_kinds(photo, folder):
    rows = []

    def add(path, data, expect, size=photo.size, **rest):
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_bytes(data)
        usual = {"orientation": 1, "reference": "colour.ppm", "max_mean_error": 0}
        sides = {"width": size[0], "height": size[1]}
        rows.append({"path": path, "expect": expect, **usual, **sides, **rest})

    photo.save(folder / "colour.ppm")
    photo.convert("L").save(folder / "grey.pgm")
    for name, data, rest in sound_files(photo):
        add(f"ordinary/{name}", data, "same", **rest)
        if name.startswith(("fa", "progressive", "deep", "spare", "plain", "lossless", "crlf")):
            add(f"broken/cut {name}", data[: len(data) // 2], "reject")
    add("broken/empty.jpg", b"", "reject")
    add("broken/page.jpg", b"<html>404</html>", "reject")
    add("broken/huge.png", png_of(90_000, 90_000, b""), "reject")
    for size, expect in (((1, 1), "no_features"), ((1, 900), "no_features"), ((17, 9), "bounded")):
        add("degenerate/{}x{}.png".format(*size), saved(photo.resize(size), "PNG"), expect, size)
    add("degenerate/flat.png", saved(Image.new("L", photo.size, 99), "PNG"), "no_features")
    return rows
