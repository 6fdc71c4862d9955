"""Dense clouds and meshes, as NumPy arrays, and their files."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import host_rows
from ._errors import ArgumentError
from ._models import FilePath
from ._sessions import SHARED

# The library's DensePoint.
_POINT = np.dtype(
    [
        ("points", "f4", 3),
        ("normals", "f4", 3),
        ("sizes", "f4"),
        ("colours", "u1", 3),
        ("views", "u1"),
    ]
)


@dataclass(eq=False)
class PointCloud:
    """Points with normals. Add `origin` to them to get the model's frame."""

    points: NDArray[np.float32]
    """(N, 3)"""
    normals: NDArray[np.float32]
    """(N, 3), facing the cameras."""
    sizes: NDArray[np.float32]
    """(N,): the side of a pixel on the surface, or more if it is noisy."""
    colours: NDArray[np.uint8]
    """(N, 3)"""
    views: NDArray[np.uint8]
    """(N,): how many agree on each."""
    origin: tuple[float, ...] = (0, 0, 0)


@dataclass(eq=False)
class Mesh:
    """Triangles, anticlockwise as the cameras saw them."""

    vertices: NDArray[np.float32]
    """(V, 3)"""
    colours: NDArray[np.uint8]
    """(V, 3)"""
    triangles: NDArray[np.uint32]
    """(T, 3)"""
    origin: tuple[float, ...] = (0, 0, 0)


@dataclass(eq=False)
class TexturePage:
    """The triangles that share one picture."""

    atlas: NDArray[np.uint8]
    """(H, W, 3)"""
    vertices: NDArray[np.float32]
    texture_coordinates: NDArray[np.float32]
    """(V, 2), from 0 to 1, from the top-left corner."""
    triangles: NDArray[np.uint32]


@dataclass(eq=False)
class TexturedMesh:
    """A mesh in pages. `up` is against gravity, in the model's frame."""

    pages: list[TexturePage]
    origin: tuple[float, ...] = (0, 0, 0)
    up: tuple[float, ...] = (0, 1, 0)


def cloud_from_fields(origin: list[float], records: NDArray[np.uint8]) -> PointCloud:
    points: Any = records.reshape(-1).view(_POINT)
    return PointCloud(**{name: points[name] for name in points.dtype.names}, origin=tuple(origin))


def packed_cloud(cloud: PointCloud) -> tuple[object, ...]:
    records: Any = np.empty(len(cloud.points), _POINT)
    for name in records.dtype.names:
        values = getattr(cloud, name)
        if np.shape(values) != records[name].shape:
            raise ArgumentError(f"{name} is {np.shape(values)}; pass {records[name].shape}")
        records[name] = values
    return cloud.origin, records.view(np.uint8)


def packed_mesh(mesh: Mesh) -> tuple[object, ...]:
    return (
        mesh.origin,
        host_rows(mesh.vertices, "vertices", "float32", 3),
        host_rows(mesh.colours, "colours", "uint8", 3),
        host_rows(mesh.triangles, "triangles", "uint32", 3),
    )


def read_cloud(path: FilePath) -> PointCloud:
    """Read a binary PLY file with normals. The points' sizes come from their spacing."""
    return cloud_from_fields(*SHARED.run(lambda _: _core.read_cloud(path), "cpu"))


def write_cloud(path: FilePath, cloud: PointCloud) -> None:
    """Write a PLY file as COLMAP's fused.ply is."""
    packed = packed_cloud(cloud)
    SHARED.run(lambda _: _core.write_cloud(path, packed), "cpu")


def write_mesh(path: FilePath, mesh: Mesh) -> None:
    """Write a PLY file with the vertices' colours."""
    packed = packed_mesh(mesh)
    SHARED.run(lambda _: _core.write_mesh(path, packed), "cpu")


def write_glb(path: FilePath, mesh: TexturedMesh) -> None:
    """Write binary glTF. The vertices keep their numbers, and their node turns `up` to +y."""
    pages = [
        (
            *page.atlas.shape[1::-1],
            host_rows(page.atlas.reshape(-1), "atlas", "uint8"),
            host_rows(page.vertices, "vertices", "float32", 3),
            host_rows(page.texture_coordinates, "texture_coordinates", "float32", 2),
            host_rows(page.triangles, "triangles", "uint32", 3),
        )
        for page in mesh.pages
    ]
    SHARED.run(lambda _: _core.write_glb(path, pages, mesh.origin, mesh.up), "cpu")
