"""From a model to depth maps, a dense cloud and a textured mesh: as one job, or step by step.

The steps take a model of pinhole cameras, and an image of its camera's size for each view.
"""

from __future__ import annotations

import json
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict

from . import _core, _pixels
from ._arrays import Array, accept, accept_beside
from ._errors import ArgumentError
from ._models import FilePath, Model, packed_model
from ._sessions import SHARED, Progress
from ._surfaces import (
    Mesh,
    PointCloud,
    TexturedMesh,
    TexturePage,
    cloud_from_fields,
    packed_cloud,
    packed_mesh,
    read_cloud,
    write_cloud,
    write_glb,
    write_mesh,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "DenseOptions",
    "DenseResult",
    "DepthMap",
    "Mesh",
    "PointCloud",
    "TexturePage",
    "TexturedMesh",
    "densify",
    "estimate_depth",
    "fuse",
    "mesh_cloud",
    "read_cloud",
    "texture_mesh",
    "write_cloud",
    "write_glb",
    "write_mesh",
]


class DenseOptions(TypedDict, total=False):
    """The keyword options of `densify`, with their defaults.

    Attributes:
        max_side_px: 2000. Larger photos are shrunk.
        mesh: False. Also writes mesh.ply and mesh.glb.
        max_triangles: None.
        masks: None. A folder of NAME.png files; black is left out.
        mask: None. One for all photos, beside their own.
        seed: 0.
        store: Whether unfinished maps are kept, to resume from. By default, in a long run.
    """

    max_side_px: int
    mesh: bool
    max_triangles: int | None
    masks: FilePath | None
    mask: FilePath | None
    seed: int
    store: bool | None


@dataclass(eq=False)
class DenseResult:
    """What `densify` wrote."""

    views: int
    points: int
    triangles: int
    failure: str | None
    """Why there is no surface, and what to try."""
    report: dict[str, Any]
    """As `rayweld densify --json` prints it."""


@dataclass(eq=False)
class DepthMap:
    """Arrays of the images' library and device. Both are 0 where the depth is not known."""

    depths: Array
    """(H, W) of float32: z in the camera's frame."""
    normals: Array
    """(H, W, 3): unit vectors in that frame, which face the camera."""


def densify(
    model: Model,
    photos: FilePath,
    out: FilePath,
    *,
    device: str = "auto",
    progress: Progress | None = None,
    **options: Unpack[DenseOptions],
) -> DenseResult:
    """Write what `rayweld densify` does. The model may have any lenses, and need have no points."""
    packed = packed_model(model)
    text, notices = SHARED.run(
        lambda session: _core.densify(session, packed, photos, out, options),
        device,
        progress=progress,
    )
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    report = json.loads(text)
    return DenseResult(
        report["views"], report["points"], report["triangles"], report.get("error"), report
    )


class _Lender:
    """Lends arrays that are all of the first image's library and device."""

    def __init__(self, images: Sequence[Array]) -> None:
        if len(images) == 0:
            raise ArgumentError("there are no images; pass one for each view")
        self.library, self.first = accept(images[0], "images[0]")
        self.stream = self.library.stream(self.first)

    def __call__(self, arrays: Sequence[Array], name: str) -> list[tuple[object, str]]:
        lent = []
        for i, given in enumerate(arrays):
            array = accept_beside(given, f"{name}[{i}]", self.library, self.first, "images[0]")
            source, format = _pixels.readable(self.library, array, None, None)
            lent.append((self.library.lend(source), format))
        return lent

    def maps(self, maps: Sequence[DepthMap]) -> list[tuple[object, str]]:
        return self([part for each in maps for part in (each.depths, each.normals)], "maps")


def estimate_depth(
    model: Model,
    images: Sequence[Array],
    *,
    masks: Sequence[Array] = (),
    seed: int = 0,
    device: str | None = None,
    progress: Progress | None = None,
) -> list[DepthMap]:
    """A depth and a normal map for each view, by PatchMatch stereo.

    Args:
        model: It need have no points.
        images: Grey or RGB, in the order of the views.
        masks: None, or (H, W) of uint8 for each view. Zero gets no depth.
        seed: The same seed and device give the same maps.
        device: Where to run. By default, where the images are.
        progress: Called on this thread with a stage's name, how much is done, and its total.
    """
    packed, lend = packed_model(model), _Lender(images)
    lent, lent_masks = lend(images, "images"), lend(masks, "masks")
    maps = []
    for image in images:
        size = _pixels.channels_last(
            lend.library, image, _pixels.is_channels_first(image.shape, None)
        ).shape[:2]
        shapes = (tuple(size), (*size, 3))
        maps.append(
            DepthMap(*(lend.library.empty(lend.first, shape, "float32") for shape in shapes))
        )
    outputs = lend.maps(maps)
    SHARED.run(
        lambda session: _core.estimate_depth(session, packed, lent, lent_masks, outputs, seed),
        device,
        lend.stream,
        progress=progress,
    )
    return maps


def fuse(
    model: Model,
    images: Sequence[Array],
    maps: Sequence[DepthMap],
    *,
    device: str | None = None,
    progress: Progress | None = None,
) -> PointCloud:
    """The points that three views agree on, or two where no more overlap."""
    packed, lend = packed_model(model), _Lender(images)
    lent, lent_maps = lend(images, "images"), lend.maps(maps)
    fields = SHARED.run(
        lambda session: _core.fuse(session, packed, lent, lent_maps),
        device,
        lend.stream,
        progress=progress,
    )
    return cloud_from_fields(*fields)


def mesh_cloud(cloud: PointCloud, *, max_triangles: int | None = None) -> Mesh:
    """The surface through the points, which is open where there are none. It runs on the host."""
    packed = packed_cloud(cloud)
    vertices, colours, triangles, origin = SHARED.run(
        lambda session: _core.mesh(session, packed, max_triangles), "cpu"
    )
    return Mesh(vertices, colours, triangles, tuple(origin))


def texture_mesh(
    mesh: Mesh, model: Model, images: Sequence[Array], *, masks: Sequence[Array] = ()
) -> TexturedMesh:
    """Paint each triangle from a view that sees it well, and level the seams."""
    surface, packed, lend = packed_mesh(mesh), packed_model(model), _Lender(images)
    lent, lent_masks = lend(images, "images"), lend(masks, "masks")
    pages, origin, up = SHARED.run(
        lambda session: _core.texture(session, surface, packed, lent, lent_masks), None, lend.stream
    )
    return TexturedMesh(
        [TexturePage(atlas.reshape(height, -1, 3), *rest) for height, atlas, *rest in pages],
        tuple(origin),
        tuple(up),
    )
