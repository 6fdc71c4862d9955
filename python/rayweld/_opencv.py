"""Features and matches as OpenCV's types. OpenCV is imported only when these are called."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ._arrays import to_numpy
from ._features import Features, Matches

if TYPE_CHECKING:
    import cv2


def to_cv_keypoints(features: Features) -> list[cv2.KeyPoint]:
    """Keypoints with the `size` and `angle` that OpenCV's SIFT would give them."""
    import cv2

    return [
        cv2.KeyPoint(x, y, 2 * scale, math.degrees(orientation) % 360, response)
        for x, y, scale, orientation, response in to_numpy(features.keypoints).tolist()
    ]


def to_cv_descriptors(features: Features) -> NDArray[np.float32]:
    """(N, 128) float32 on the host, as OpenCV's matchers take them."""
    return to_numpy(features.descriptors).astype(np.float32)


def to_cv_matches(matches: Matches, first: Features, second: Features) -> list[cv2.DMatch]:
    """Matches with `first` as the query, `second` as the train set, and their L2 distances."""
    import cv2

    query, train = to_numpy(matches.indices).T
    differences = to_cv_descriptors(first)[query] - to_cv_descriptors(second)[train]
    distances = np.linalg.norm(differences, axis=1)
    rows = zip(query.tolist(), train.tolist(), distances.tolist(), strict=True)
    return [cv2.DMatch(*row) for row in rows]
