"""Photos or a video to cameras and points."""

from __future__ import annotations

import html
import json
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from . import _core
from ._arrays import Array
from ._errors import Error
from ._inputs import job_input
from ._models import FilePath, Model, model_from_fields
from ._sessions import SHARED, Progress
from .job import Cause, Failure, JobOptions, ModelWarning, Verdict

if TYPE_CHECKING:
    from typing_extensions import Unpack


@dataclass
class Georeference:
    """A model's place on the map.

    Without a `crs`, its axes are metres east, north and up from the origin given here.
    """

    failure: str | None
    """Why the model was left as it was."""
    latitude_deg: float
    longitude_deg: float
    altitude_m: float | None
    fixes: int
    outliers: list[str]
    """The photos whose positions were too far off to be used."""
    residual_m: float
    uncertainty_deg: float
    scale_uncertainty: float = field(default=0.0, init=False)
    """A share of every length."""
    tilt_from: str = field(default="positions", init=False)
    """Or gravity, as the "scene" or the "gimbal" shows it."""
    crs: str | None = field(default=None, init=False)
    offset: tuple[float, ...] | None = field(default=None, init=False)
    """Add it to the model to get the `crs`."""
    control: dict[str, tuple[float, ...]] = field(default_factory=dict, init=False)
    """For each control point that was fitted, its error in metres along x, y and z."""
    check: dict[str, tuple[float, ...]] = field(default_factory=dict, init=False)
    """The same for each check point."""


@dataclass(eq=False)
class Reconstruction:
    """What became of the photos."""

    models: list[Model]
    """One for each scene, the one with most photos first."""
    georeferences: list[Georeference]
    """One for each model, if they were asked for."""
    seconds: dict[str, float]
    """By stage."""
    failure: str | None
    """What went wrong and what to try, if the job failed."""
    images: int
    """How many photos could be read."""
    pairs: int
    """How many pairs were matched."""
    skipped: dict[str, str]
    """The files that could not be read, and why."""
    unregistered: dict[str, str]
    """The photos that could not be placed, and why."""
    reused_photos: int
    """How many photos' features came from the store."""
    reused_pairs: int
    device: str
    failure_cause: Failure | None = field(default=None, init=False)
    causes: dict[str, Cause] = field(default_factory=dict, init=False)
    """For each name in `skipped` and `unregistered`."""
    verdict: Verdict = field(default="failed", init=False)
    """It is "sound" if every check passed, and "doubtful" if part of a model may be wrong."""
    warnings: list[ModelWarning] = field(default_factory=list, init=False)
    """What may be wrong, in which photos, and what to do."""
    notices: list[str] = field(default_factory=list, init=False)
    """Such as of a damaged video. They do not change the verdict."""
    report: dict[str, Any] = field(default_factory=dict, init=False, repr=False)
    """As in report.json."""

    @property
    def model(self) -> Model:
        """The largest model. Raises `Error` with the cause if there is none."""
        if not self.models:
            raise Error(self.failure)
        return self.models[0]

    def _repr_html_(self) -> str | None:
        if self.verdict == "failed":
            return None
        items = "".join(f"<li>{html.escape(warning.message)}</li>" for warning in self.warnings)
        return f"<p>Verdict: <b>{self.verdict}</b></p><ul>{items}</ul>{self.model._repr_html_()}"

    def __repr__(self) -> str:
        placed = len(self.models[0].views) if self.models else 0
        lines = [f"Reconstruction: {self.verdict}, {placed} of {self.images} photos in the model"]
        lines += [warning.message for warning in self.warnings]
        if self.verdict == "failed":
            lines.append(str(self.failure))
        return "\n  ".join(lines)


def issue_warnings(result: Reconstruction) -> None:
    """On behalf of the caller's caller."""
    doubts = result.warnings if result.verdict == "doubtful" else []
    for text in [f"the model is doubtful: {doubt.message}" for doubt in doubts] + result.notices:
        warnings.warn(text, stacklevel=3)


def _add_reported(fit: Georeference, reported: dict[str, Any]) -> None:
    fit.scale_uncertainty, fit.tilt_from = reported["scale_uncertainty"], reported["tilt_from"]
    if "crs" in reported:
        fit.crs, fit.offset = reported["crs"], tuple(reported["offset"])
    fit.control = {point["name"]: tuple(point["error_m"]) for point in reported["control"]}
    fit.check = {point["name"]: tuple(point["error_m"]) for point in reported["check"]}


def _from_fields(fields: tuple[Any, ...]) -> Reconstruction:
    models, fits, failure, causes, notices, doubts, verdict, report, *rest = fields
    result = Reconstruction(
        [model_from_fields(model) for model in models], [Georeference(*fit) for fit in fits], *rest
    )
    result.failure_cause = None if failure is None else Failure(failure)
    result.causes = {name: Cause(cause) for name, cause in causes.items()}
    result.verdict = verdict
    result.warnings = [ModelWarning(*doubt) for doubt in doubts]
    result.notices = notices
    result.report = json.loads(report)
    for index, fit in enumerate(result.georeferences):
        if fit.failure is None:
            _add_reported(fit, result.report["models"][index]["georeference"])
    return result


def reconstruct(
    photos: FilePath | Iterable[FilePath] | Iterable[Array],
    out: FilePath | None = None,
    *,
    device: str = "auto",
    progress: Progress | None = None,
    **options: Unpack[JobOptions],
) -> Reconstruction:
    """Turn overlapping photos into cameras and points, as `rayweld reconstruct` does.

    Photos that give no model are a `failure` in the result, not an exception.

    Args:
        photos: A folder, which is searched with its subfolders; a video; a list of folders,
            videos and photos, which give one model; or a list of grey or RGB arrays, which are
            named 000000.png and so on.
        out: The output folder. By default nothing is kept. A file there that rayweld did not
            write, and that is in the way, raises `WriteError`.
        device: "auto", "cpu", "cuda" or "cuda:N".
        progress: Called on this thread with a stage's name, how much is done, and its total, or
            0 if that is not known. A stage's count only rises, and no stage comes back.
        **options: See `rayweld.job.JobOptions`.
    """
    kind, given = job_input(photos, options.pop("keypoints", None), options.pop("matches", None))
    fields = SHARED.run(
        lambda session: _core.reconstruct(session, kind, given, out, options),
        device,
        progress=progress,
    )
    result = _from_fields(fields)
    issue_warnings(result)
    return result
