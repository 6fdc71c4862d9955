"""Rigs and priors, from Python."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pytest

import rayweld

pytest.importorskip("pycolmap")
sys.path.append(str(Path(__file__).parents[1] / "cli"))
stereo = pytest.importorskip("stereo")


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stereo")
    truth = stereo.shoot(folder / "photos")
    rig = stereo.write_camchain(folder / "camchain.yaml")
    result = rayweld.reconstruct(folder / "photos", rig=rig, fix_intrinsics=True, max_features=800)
    return result.model, truth


def test_a_rig_survives_pickling_and_pycolmap(mapped):
    model, truth = pickle.loads(pickle.dumps(mapped[0])), mapped[1]
    assert model.is_in_metres
    assert [view.frame for view in model.views] == [*range(6), *range(6)]
    theirs = model.to_pycolmap()
    assert theirs.num_reg_frames() == 6
    assert stereo.scale_of(theirs, truth) == pytest.approx(1, abs=0.01)
    (rig,) = rayweld.Model.from_pycolmap(theirs).rigs
    np.testing.assert_allclose(rig.translations[1], stereo.RIGHT_FROM_LEFT.translation)


def test_position_priors_stretch_a_rig_that_may_change(mapped):
    model = mapped[0]
    priors = [(i, 1.05 * model.views[i].centre, [1e-3] * 3) for i in range(6)]
    result = rayweld.bundle_adjust(model, position_priors=priors, refined_rig_cameras=[1]).problem
    baselines = [np.linalg.norm(each.rigs[0].translations[1]) for each in (result, model)]
    assert baselines[0] / baselines[1] == pytest.approx(1.05, abs=0.01)
