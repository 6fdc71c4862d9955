"""A stereo rig in the room of room.py, with the files that describe it."""

import json

import numpy as np
import pycolmap
import room

RIGHT_FROM_LEFT = pycolmap.Rigid3d(pycolmap.Rotation3d([0.01, -0.03, 0.02]), [-0.3, 0.01, 0])
LENSES = {"left/": "OPENCV", "right/": "PINHOLE"}
FIRST_NS = 1403715273262142976


def shoot(folder, frames=6):
    """Returns the true poses by name. Names are times, as robots log them, half a second apart."""
    truth = {}
    for (prefix, lens), mount in zip(
        LENSES.items(), (pycolmap.Rigid3d(), RIGHT_FROM_LEFT), strict=True
    ):
        poses = [mount * pose for pose in room.walk(frames)]
        shot = room.shoot(folder / prefix, room.camera_of(lens), poses)
        for i, (name, pose) in enumerate(shot.items()):
            timed = f"{prefix}{FIRST_NS + i * 500_000_000}.jpg"
            (folder / prefix / name).rename(folder / timed)
            truth[timed] = pose
    return truth


def write_colmap_rig(path, without=()):
    left, right = (
        {"image_prefix": prefix, "camera_model_name": lens, "camera_params": room.LENSES[lens]}
        for prefix, lens in LENSES.items()
    )
    left["ref_sensor"] = True
    right["cam_from_rig_rotation"] = np.roll(RIGHT_FROM_LEFT.rotation.quat, 1).tolist()
    right["cam_from_rig_translation"] = RIGHT_FROM_LEFT.translation.tolist()
    cameras = [{k: v for k, v in each.items() if k not in without} for each in (left, right)]
    path.write_text(json.dumps([{"cameras": cameras}], indent=1))
    return path


def write_camchain(path):
    lines = []
    for i, (prefix, lens) in enumerate(LENSES.items()):
        fx, fy, cx, cy, *distortion = room.LENSES[lens]
        lines += [
            f"cam{i}:",
            "  camera_model: pinhole",
            "  distortion_model: radtan",
            f"  distortion_coeffs: {distortion or [0, 0, 0, 0]}",
            f"  intrinsics: {[fx, fy, cx - 0.5, cy - 0.5]}",
            "  resolution: [480, 360]",
            f"  rostopic: /stereo/{prefix}image_raw",
        ]
    rows = [*RIGHT_FROM_LEFT.matrix().tolist(), [0, 0, 0, 1]]
    path.write_text("\n".join([*lines, "  T_cn_cnm1:", *(f"  - {row}" for row in rows)]))
    return path


def scale_of(model, truth):
    """The model's lengths over the true ones."""
    images = model.images.values()
    found = np.array([image.projection_center() for image in images])
    true = np.array([truth[image.name].inverse().translation for image in images])
    return np.linalg.norm(found - found.mean(0)) / np.linalg.norm(true - true.mean(0))


def right_from_left(model):
    (rig,) = model.rigs.values()
    (sensor,) = rig.non_ref_sensors
    return rig.sensor_from_rig(sensor)
