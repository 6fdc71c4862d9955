"""Programs rely on every name, argument and field that has been released. Add to these only."""

import inspect
import re

import numpy as np
import pytest

import rayweld

IMAGE = "mask=None, format=None, layout=None"
SIGNATURES = {
    "SiftExtractor": "*, device=None, **options",
    "SiftExtractor.extract": f"self, image, *, {IMAGE}",
    "bundle_adjust": "problem, *, device='auto', progress=None, **options",
    "convert": "image, to, *, format=None, yuv='bt601_limited', layout=None, out=None, device=None",
    "extract_sift": f"image, *, {IMAGE}, device=None, **options",
    "find_essential": "first, second, first_camera, second_camera=None, *, device=None, **options",
    "find_fundamental": "first, second, *, device=None, **options",
    "find_homography": "first, second, *, device=None, **options",
    "gaussian_blur": "image, sigma_px=None, *, taps=None, border='replicate', layout=None, "
    "out=None, device=None",
    "gpus": "",
    "match": "first, second, *, max_ratio=0.8, mutual=True, device=None",
    "read_bal": "path",
    "read_colmap": "folder",
    "reconstruct": "photos, out=None, *, device='auto', progress=None, **options",
    "release_memory": "",
    "set_limits": "*, threads=None, memory_limit_bytes=None",
    "solve_cg": "matrix, b, x0=None, *, tolerance=1e-08, max_iterations=10000, "
    "preconditioner='jacobi', block_sizes=(), device='auto', progress=None",
    "to_cv_descriptors": "features",
    "to_cv_keypoints": "features",
    "to_cv_matches": "matches, first, second",
    "write_bal": "path, problem",
    "write_colmap": "folder, model, *, format='binary'",
    "BalProblem": "cameras, points, camera_indices, point_indices, pixels",
    "BundleResult": "problem, initial_cost, final_cost, termination, costs, seconds, "
    "non_finite_observation",
    "Camera": "lens, width, height, parameters, id=1",
    "CgResult": "x, termination, iterations, relative_residual",
    "Features": "keypoints, descriptors",
    "Georeference": "failure, latitude_deg, longitude_deg, altitude_m, fixes, outliers, "
    "residual_m, uncertainty_deg",
    "Matches": "indices",
    "Matches.points": "self, first, second",
    "Model": "cameras, views, points, colours, errors_px, point_ids, track_offsets, observations",
    "Model.track": "self, point",
    "Reconstruction": "models, georeferences, seconds, failure, images, pairs, skipped, "
    "unregistered, reused_photos, reused_pairs, device",
    "TwoViewFit": "matrix, inliers, inlier_count, rotation=None, translation=None",
    "View": "id, name, camera, quaternion, translation, pixels",
}
MEMBERS = {
    "Features": {"xy", "scale", "orientation", "response", "__len__"},
    "Matches": {"__len__"},
    "Reconstruction": {"model"},
    "TwoViewFit": {"__bool__"},
    "View": {"rotation", "centre"},
}
ERRORS = {
    "Error": (Exception,),
    "ArgumentError": (rayweld.Error, ValueError),
    "ReadError": (rayweld.Error, OSError),
    "WriteError": (rayweld.Error, OSError),
    "DeviceError": (rayweld.Error, RuntimeError),
    "OutOfMemoryError": (rayweld.DeviceError, MemoryError),
}
# Each option, with values that it must take.
OPTIONS = {
    "BundleOptions": {
        "loss": ["squared", "huber", "cauchy"],
        "loss_scale_px": [1.5],
        "refine_focal_length": [False],
        "refine_principal_point": [False],
        "refine_distortion": [False],
        "share_intrinsics": [True],
        "fixed_views": [[0]],
        "fixed_points": [[0]],
        "fixed_intrinsics": [[(0, 1)]],
        "priors": [[(0, 0, 100, 1)]],
        "max_iterations": [50],
        "cost_tolerance": [1e-3],
        "max_seconds": [None, 1e9],
        "linear_solver": ["auto", "cholesky", "cg"],
        "precision": ["mixed", "double"],
    },
    "PhotoOptions": {
        "lens": [
            None,
            "SIMPLE_PINHOLE",
            "PINHOLE",
            "SIMPLE_RADIAL",
            "RADIAL",
            "OPENCV",
            "OPENCV_FISHEYE",
        ],
        "single_camera": [True],
        "camera_parameters": [[100, 50, 50, 0]],
        "masks": [None],
        "max_features": [100],
        "pairs": ["auto", "exhaustive", "sequential", __file__],
        "georeference": [True],
        "store": [None, "store"],
        "seed": [1],
    },
    "RansacOptions": {
        "max_error_px": [1.5],
        "confidence": [0.9],
        "max_trials": [10],
        "min_inliers": [4],
        "seed": [1],
    },
    "SiftOptions": {
        "preset": ["accurate", "fast"],
        "max_features": [10],
        "threshold": [0.5],
        "first_threshold": [None, 0.5],
        "octaves": [None, 2],
        "edge_limit": [7.5],
        "min_scale_px": [0.5],
        "enlarge": [True],
        "initial_blur_px": [None, 0.5],
        "norm": ["root_sift", "l2"],
        "cell_width": [None, 2.5],
        "float_white": [255],
    },
}


def parameters_of(function):
    """Its signature without the types."""
    bare = [p.replace(annotation=p.empty) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(bare))[1:-1]


def each_option(name):
    return [{key: value} for key, values in OPTIONS[name].items() for value in values]


def test_these_lists_have_every_name():
    listed = {name.partition(".")[0] for name in (*SIGNATURES, *ERRORS, *OPTIONS)}
    assert listed == set(rayweld.__all__)
    assert re.match(r"\d+\.\d+\.\d+", rayweld.__version__)
    for name, options in OPTIONS.items():
        assert getattr(rayweld, name).__optional_keys__ == options.keys()


def test_calls_and_classes_keep_their_arguments():
    for name, released in SIGNATURES.items():
        owner, _, method = name.partition(".")
        found = getattr(rayweld, owner)
        assert parameters_of(getattr(found, method) if method else found) == released, name


def test_the_distributed_call_keeps_its_arguments():
    pytest.importorskip("ray")
    from rayweld import distributed

    assert distributed.__all__ == ["reconstruct"]
    released = "photos, out=None, *, workers=None, device='auto', progress=None, **options"
    assert parameters_of(distributed.reconstruct) == released


def test_classes_keep_their_members_and_bases():
    for name, members in MEMBERS.items():
        assert members <= set(dir(getattr(rayweld, name)))
    for name, bases in ERRORS.items():
        assert set(bases) <= set(getattr(rayweld, name).__mro__)


@pytest.mark.parametrize("option", each_option("SiftOptions"), ids=str)
def test_extraction_takes_each_option(texture, option):
    assert len(rayweld.extract_sift(texture, **option)) >= 10


@pytest.mark.parametrize("option", each_option("RansacOptions"), ids=str)
def test_a_fit_takes_each_option(option):
    points = np.random.default_rng(1).uniform(0, 100, (20, 2))
    assert rayweld.find_homography(points, points + 5, **option).inlier_count == 20


@pytest.mark.parametrize("option", each_option("BundleOptions"), ids=str)
def test_adjustment_takes_each_option(option):
    cameras = [[0, 0, 0, x, 0, 0, 100, 0, 0] for x in (0, 1)]
    problem = rayweld.BalProblem(cameras, [[0, 0, -11]], [0, 1], [0, 0], [[0, 0], [10, 0]])
    result = rayweld.bundle_adjust(problem, device="cpu", **option)
    assert result.final_cost < 1e-3 * result.initial_cost


@pytest.mark.parametrize(
    "option", each_option("PhotoOptions"), ids=lambda option: next(iter(option))
)
def test_reconstruction_takes_each_option(tmp_path, option):
    """Options are checked before the folder is."""
    with pytest.raises(rayweld.ReadError, match="holds no photos"):
        rayweld.reconstruct(tmp_path, device="cpu", **option)
