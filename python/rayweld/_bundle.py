"""Bundle adjustment."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, Literal, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._models import BalProblem, Model, model_from_fields, packed_bal, packed_model
from ._sessions import SHARED, Progress

if TYPE_CHECKING:
    from typing_extensions import Unpack

Problem = TypeVar("Problem", Model, BalProblem)


class BundleOptions(TypedDict, total=False):
    """The keyword options of `bundle_adjust`, with their defaults.

    In a BAL problem a camera is also a view, and its parameters are the focal length, k1 and k2.

    Attributes:
        loss: "squared", "huber" or "cauchy", as in Ceres.
        loss_scale_px: 1.
        refine_focal_length: True.
        refine_principal_point: False.
        refine_distortion: True.
        share_intrinsics: False. Cameras of one lens and size get one set of intrinsics.
        fixed_views: Indices of views that keep their poses. A boolean mask is refused.
        fixed_points: Indices of points that stay.
        fixed_intrinsics: Pairs of a camera's index and a parameter's.
        priors: Tuples of a camera's index, a parameter's, a mean and a deviation.
        max_iterations: 100.
        cost_tolerance: 1e-6. Stop when a step lowers the cost by less than this part of it.
        max_seconds: None.
        linear_solver: "auto", "cholesky" or "cg".
        precision: "mixed" keeps Jacobians in single precision, and "double" does not.
    """

    loss: Literal["squared", "huber", "cauchy"]
    loss_scale_px: float
    refine_focal_length: bool
    refine_principal_point: bool
    refine_distortion: bool
    share_intrinsics: bool
    fixed_views: Sequence[int]
    fixed_points: Sequence[int]
    fixed_intrinsics: Sequence[tuple[int, int]]
    priors: Sequence[tuple[int, int, float, float]]
    max_iterations: int
    cost_tolerance: float
    max_seconds: float | None
    linear_solver: Literal["auto", "cholesky", "cg"]
    precision: Literal["mixed", "double"]


class RigBundleOptions(BundleOptions, total=False):
    """The further options of `bundle_adjust`, for a `Model`.

    Attributes:
        position_priors: Tuples of a view's index, where its camera is believed to stand, and a
            deviation along each axis.
        point_priors: The same for points.
        refined_rig_cameras: Indices of cameras whose pose in their rig is refined.
        refine_velocities: False. For the views that have one.
        velocity_priors: Tuples of a view's index, a velocity as in `View`, and an angular and a
            linear deviation.
    """

    position_priors: Sequence[tuple[int, Sequence[float], Sequence[float]]]
    point_priors: Sequence[tuple[int, Sequence[float], Sequence[float]]]
    refined_rig_cameras: Sequence[int]
    refine_velocities: bool
    velocity_priors: Sequence[tuple[int, Sequence[Sequence[float]], float, float]]


@dataclass(eq=False)
class BundleResult(Generic[Problem]):
    """An adjusted problem. A cost is half the sum of all observations' losses."""

    problem: Problem
    initial_cost: float
    final_cost: float
    termination: Literal["converged", "iteration_limit", "time_limit", "non_finite_cost"]
    costs: NDArray[np.float64]
    """The lowest so far, at each iteration."""
    seconds: NDArray[np.float64]
    """Since the start, at each iteration."""
    non_finite_observation: int | None
    """The first one at fault, with "non_finite_cost"."""


def bundle_adjust(
    problem: Problem,
    *,
    device: str = "auto",
    progress: Progress | None = None,
    **options: Unpack[RigBundleOptions],
) -> BundleResult[Problem]:
    """Minimise the reprojection error by Levenberg-Marquardt, and return an adjusted copy.

    Args:
        problem: A `Model` or a `BalProblem`.
        device: "auto", "cpu", "cuda" or "cuda:N".
        progress: Called on this thread with a stage's name, how much is done, and its total.
        **options: See `BundleOptions` and `rayweld.rigs.RigBundleOptions`.
    """
    if isinstance(problem, BalProblem):
        bal = packed_bal(problem)
        fields, *summary = SHARED.run(
            lambda session: _core.adjust_bal(session, bal, options), device, progress=progress
        )
        return BundleResult(BalProblem(*fields), *summary)
    if isinstance(problem, Model):
        model = packed_model(problem)
        fields, *summary = SHARED.run(
            lambda session: _core.adjust_model(session, model, options), device, progress=progress
        )
        return BundleResult(model_from_fields(fields), *summary)
    raise TypeError(f"problem is of type {type(problem).__name__}; pass a Model or a BalProblem")
