"""Compares COLMAP models without any of rayweld's code."""

import itertools

import numpy as np


def worst_pose_error_deg(model, truth, true_name):
    """Over all pairs, of the relative rotation and the direction of the baseline."""
    true_poses = {image.name: image.cam_from_world() for image in truth.images.values()}
    worst = 0
    for a, b in itertools.combinations(model.images.values(), 2):
        found = b.cam_from_world() * a.cam_from_world().inverse()
        true = true_poses[true_name(b.name)] * true_poses[true_name(a.name)].inverse()
        cosine = found.translation @ true.translation
        cosine /= np.linalg.norm(found.translation) * np.linalg.norm(true.translation)
        worst = max(worst, found.rotation.angle_to(true.rotation), np.arccos(min(cosine, 1)))
    return np.degrees(worst)


def mean_error_px(model):
    """Recomputed from the cameras, the points and the features."""
    model.update_point_3d_errors()
    return model.compute_mean_reprojection_error()
