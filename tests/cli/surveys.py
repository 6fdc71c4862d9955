"""Made-up surveys of a rendered capture. The geodesy is pycolmap's, and the maps are pyproj's."""

import numpy as np
import pycolmap
import pyproj
from PIL import Image, PngImagePlugin

EARTH = pycolmap.GPSTransform(pycolmap.GPSTransformEllipsoid.WGS84)
METRES_PER_UNIT = 20
pyproj.network.set_network_enabled(False)


def views(folder):
    model = pycolmap.Reconstruction(folder)
    return model, sorted(model.images.values(), key=lambda image: image.name)


def centres(folder):
    return np.array([image.projection_center() for image in views(folder)[1]])


def true_fixes(capture, ground):
    return np.array(EARTH.enu_to_ellipsoid(METRES_PER_UNIT * centres(capture / "truth"), *ground))


def on_map(fixes, crs, height_unit_m=1):
    convert = pyproj.Transformer.from_crs("EPSG:4326", pyproj.CRS(crs).to_2d(), always_xy=True)
    return np.column_stack(
        [*convert.transform(fixes[:, 1], fixes[:, 0]), fixes[:, 2] / height_unit_m]
    )


def sexagesimal(degrees):
    minutes, seconds = divmod(abs(degrees) * 3600, 60)
    return (*divmod(minutes, 60), round(seconds, 6))


def geotag(photos, fixes, kind="JPEG", above=0, change=None, xmp=None):
    """`change` replaces GPS tags, or takes out those that it sets to None."""
    for path, fix in zip(sorted(photos.iterdir()), fixes, strict=False):
        latitude, longitude, altitude = map(float, fix)
        tags = {1: "NS"[latitude < 0], 2: sexagesimal(latitude)}
        tags |= {3: "EW"[longitude < 0], 4: sexagesimal(longitude)}
        tags |= {5: bytes([above + (altitude < 0)]), 6: round(abs(altitude), 4)} | (change or {})
        exif = Image.Exif()
        exif.get_ifd(0x8825).update(
            {tag: value for tag, value in tags.items() if value is not None}
        )
        options = {"quality": 95} if kind in ("JPEG", "WEBP") else {}
        if xmp and kind == "TIFF":
            exif[700] = xmp
        elif xmp and kind == "PNG":
            options["pnginfo"] = PngImagePlugin.PngInfo()
            options["pnginfo"].add_itxt("XML:com.adobe.xmp", xmp.decode())
        elif xmp:
            options["xmp"] = xmp
        Image.open(path).copy().save(path, kind, exif=exif.tobytes(), **options)


def rtk_xmp(deviation_m):
    stated = " ".join(f'drone-dji:RtkStd{axis}="{deviation_m}"' for axis in ("Lon", "Lat", "Hgt"))
    return f'<x:xmpmeta><rdf:Description drone-dji:RtkFlag="50" {stated}/></x:xmpmeta>'.encode()


def control_rows(capture, points, ground, crs, height_unit_m=1):
    """The lines of a gcp_list.txt, as lists, for named points in the capture's own frame."""
    _model, images = views(capture / "truth")
    fixes = EARTH.enu_to_ellipsoid(METRES_PER_UNIT * np.array([*points.values()], float), *ground)
    places = on_map(np.array(fixes), crs, height_unit_m).tolist()
    return [
        [*place, *(image.project_point(point) - 0.5).tolist(), image.name, name]
        for (name, point), place in zip(points.items(), places, strict=True)
        for image in images
    ]


def write_list(path, header, rows):
    path.write_text("\n".join([header, *(" ".join(map(str, row)) for row in rows)]) + "\n")
    return path
