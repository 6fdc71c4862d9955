"""Conjugate gradients."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from . import _core
from ._arrays import Array, accept, accept_beside, host_rows
from ._errors import ArgumentError
from ._sessions import SHARED, Progress

_MAX_BLOCK_SIZE = 64


@dataclass(eq=False)
class CgResult:
    """The last iterate, and how the iteration ended."""

    x: Array
    """(N,) float64, in the library of `b` and on its device."""
    termination: Literal["converged", "iteration_limit", "breakdown"]
    """A breakdown means that the matrix is not positive definite, or a value is not finite."""
    iterations: int
    relative_residual: float
    """|b - A x| / |b|, computed afresh from x."""


def _compressed_rows(matrix: Any) -> tuple[Any, int]:
    """The matrix as CSR or BSR, and the size of its blocks."""
    if not hasattr(matrix, "tocsr"):
        raise TypeError(f"matrix is of type {type(matrix).__name__}; pass a SciPy sparse matrix")
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ArgumentError(f"matrix has the shape {matrix.shape}; pass a square one")
    if matrix.format == "bsr" and matrix.blocksize[0] == matrix.blocksize[1] <= _MAX_BLOCK_SIZE:
        return matrix, matrix.blocksize[0]
    return matrix.tocsr(), 1


def solve_cg(
    matrix: Any,
    b: Array,
    x0: Array | None = None,
    *,
    tolerance: float = 1e-8,
    max_iterations: int = 10_000,
    preconditioner: Literal["jacobi", "block_jacobi"] = "jacobi",
    block_sizes: Sequence[int] = (),
    device: str = "auto",
    progress: Progress | None = None,
) -> CgResult:
    """Solve `matrix @ x == b` by preconditioned conjugate gradients, in double precision.

    Args:
        matrix: A symmetric positive definite SciPy sparse matrix or array, with both triangles.
        b: (N,). If it is on a GPU, the work goes there.
        x0: A first guess, in the library of `b` and on its device. By default, zero.
        tolerance: On |b - A x| / |b|.
        max_iterations: When to give up.
        preconditioner: The diagonal, or the diagonal blocks.
        block_sizes: For "block_jacobi", each up to 64. By default, a BSR matrix's own.
        device: "auto", "cpu", "cuda" or "cuda:N".
        progress: Called on this thread with a stage's name, how much is done, and its total.
    """
    matrix, block_size = _compressed_rows(matrix)
    offsets = host_rows(matrix.indptr, "matrix.indptr", "int32")
    columns = host_rows(matrix.indices, "matrix.indices", "int32")
    values = host_rows(matrix.data.ravel(), "matrix", "float64")
    library, b = accept(b, "b")

    def lend(vector: Array, name: str) -> object:
        if tuple(vector.shape) != matrix.shape[:1]:
            raise ArgumentError(
                f"{name} has the shape {tuple(vector.shape)}; pass {matrix.shape[:1]}, "
                "an entry for each row"
            )
        return library.lend(library.packed(vector, "float64"))

    right_side = lend(b, "b")
    guess = None if x0 is None else lend(accept_beside(x0, "x0", library, b, "b"), "x0")
    options = {
        "tolerance": tolerance,
        "max_iterations": max_iterations,
        "preconditioner": preconditioner,
        "block_sizes": block_sizes,
    }
    x, *summary = SHARED.run(
        lambda session: _core.solve_cg(
            session, offsets, columns, values, block_size, right_side, guess, options
        ),
        device,
        library.stream(b),
        progress=progress,
    )
    return CgResult(library.adopt(x), *summary)
