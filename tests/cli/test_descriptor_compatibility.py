"""Descriptors of the accurate preset can be matched against COLMAP's and OpenCV's."""

import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree


@pytest.fixture(scope="module", params=["rendered", "graf"])
def photo(request, cpu, tmp_path_factory):
    folder = tmp_path_factory.mktemp("photo")
    if request.param == "rendered":
        cpu.run("demo", folder, "--photos", 2, "--width", 480, "--height", 360, "--render-only")
        source = min((folder / "images").iterdir())
    else:
        source = request.getfixturevalue("shared") / "data/oxford/graf/img1.png"
        if not source.is_file():
            pytest.skip(f"there is no {source}")
    Image.open(source).convert("L").save(folder / "photo.png")
    return folder / "photo.png"


def colmap_features(pixels):
    pycolmap = pytest.importorskip("pycolmap")
    extractor = pycolmap.FeatureExtractor.create(device=pycolmap.Device.cpu)
    keypoints, descriptors = extractor.extract_from_uint8_array(pixels)
    return np.array([(k.x, k.y, k.compute_scale()) for k in keypoints]), descriptors.data


def opencv_features(pixels):
    cv2 = pytest.importorskip("cv2")
    keypoints, descriptors = cv2.SIFT_create().detectAndCompute(pixels, None)
    # OpenCV's enlargement adds a quarter of a pixel, where COLMAP's convention adds a half.
    return np.array([(k.pt[0] + 0.25, k.pt[1] + 0.25, k.size / 2) for k in keypoints]), descriptors


@pytest.mark.parametrize(("peer", "norm"), [(colmap_features, "root"), (opencv_features, "l2")])
def test_shared_points_match_the_peers_descriptors(rayweld, photo, tmp_path, peer, norm):
    points, descriptors = peer(np.array(Image.open(photo)))
    rayweld.run("extract", photo, "-o", tmp_path, "--norm", norm)
    ours = np.loadtxt(tmp_path / "photo.png.txt", skiprows=1)

    # Points are shared if they agree to within a pixel and a quarter of an octave.
    def place(features):
        return np.c_[features[:, :2], 4 * np.log2(features[:, 2])]

    shared = ours[KDTree(place(points)).query(place(ours))[0] < 1]
    assert len(shared) > 0.6 * len(points) > 100

    theirs = np.asarray(descriptors, float)
    nearest = np.argmin((theirs**2).sum(1) - 2 * shared[:, 4:] @ theirs.T, axis=1)
    matching = np.linalg.norm(points[nearest, :2] - shared[:, :2], axis=1) < 1
    print(f"{len(shared)} shared of the peer's {len(points)}, {matching.mean():.1%} matching")
    assert matching.mean() > 0.9
