import bz2
import dataclasses

import numpy as np
import pytest

import rayweld


def bal_pixels(problem):
    camera, point = problem.cameras[problem.camera_indices], problem.points[problem.point_indices]
    angle = np.linalg.norm(camera[:, :3], axis=1, keepdims=True)
    axis = camera[:, :3] / angle
    along = axis * (axis * point).sum(1, keepdims=True)
    seen = along + (point - along) * np.cos(angle) + np.cross(axis, point) * np.sin(angle)
    seen += camera[:, 3:6]
    plane = -seen[:, :2] / seen[:, 2:]
    r2 = (plane**2).sum(1, keepdims=True)
    return camera[:, 6:7] * (1 + camera[:, 7:8] * r2 + camera[:, 8:9] * r2**2) * plane


def bal_cost(problem):
    return ((bal_pixels(problem) - problem.pixels) ** 2).sum() / 2


@pytest.fixture
def bal():
    """Exact pixels, and points that are off."""
    random = np.random.default_rng(4)
    cameras = random.normal((0, 0, 0, 0, 0, -8, 500, 0, 0), (0.2,) * 3 + (1,) * 4 + (0, 0), (4, 9))
    indices = np.mgrid[:4, :40].reshape(2, -1)
    problem = rayweld.BalProblem(cameras, random.normal(size=(40, 3)), *indices, None)
    problem.pixels = bal_pixels(problem)
    problem.points += random.normal(0, 0.05, (40, 3))
    return problem


def test_a_bal_problem_is_solved_in_a_copy(bal):
    before = bal_cost(bal)
    result = rayweld.bundle_adjust(bal, fixed_views=np.array([0]), fixed_intrinsics=[(1, 0)])
    assert result.initial_cost == pytest.approx(before, rel=1e-6)
    assert bal_cost(result.problem) < 1e-6 * before
    assert bal_cost(bal) == before
    assert result.costs[-1] == result.final_cost
    np.testing.assert_array_equal(result.problem.cameras[0, :6], bal.cameras[0, :6])
    assert result.problem.cameras[1, 6] == bal.cameras[1, 6]
    assert rayweld.bundle_adjust(bal, max_iterations=1).termination == "iteration_limit"


def test_a_bal_file_holds_the_numbers_in_the_published_order(bal, tmp_path):
    rayweld.write_bal(tmp_path / "a.txt.bz2", bal)
    numbers = np.array(bz2.decompress((tmp_path / "a.txt.bz2").read_bytes()).split(), float)
    seen = np.c_[bal.camera_indices, bal.point_indices, bal.pixels]
    expected = np.r_[4, 40, 160, seen.ravel(), bal.cameras.ravel(), bal.points.ravel()]
    np.testing.assert_array_equal(numbers, expected)
    np.testing.assert_equal(vars(rayweld.read_bal(tmp_path / "a.txt.bz2")), vars(bal))


@pytest.mark.parametrize(
    ("field", "value", "message"),
    [
        ("cameras", np.zeros((4, 8)), r"cameras has the shape \(4, 8\)"),
        ("point_indices", np.full(160, 40), r"point_indices\[0\] is 40"),
        ("point_indices", np.full(160, 2**32), "point_indices does not fit int32"),
        ("camera_indices", [0], "camera_indices has 1 rows"),
    ],
)
def test_a_broken_bal_problem_is_refused(bal, field, value, message):
    with pytest.raises(rayweld.ArgumentError, match=message):
        rayweld.bundle_adjust(dataclasses.replace(bal, **{field: value}))


def test_a_model_is_adjusted_back(solved):
    model = solved.model
    moved = model.points + np.random.default_rng(5).normal(0, 0.03, model.points.shape)
    result = rayweld.bundle_adjust(dataclasses.replace(model, points=moved), fixed_views=[0, 1])
    assert result.final_cost < result.initial_cost / 10
    assert result.problem.errors_px.mean() == pytest.approx(model.errors_px.mean(), rel=0.1)


@pytest.fixture
def system():
    sparse = pytest.importorskip("scipy.sparse")
    matrix = sparse.diags_array([-1, 2.5, -1], offsets=[-1, 0, 1], shape=(60, 60))
    b = np.random.default_rng(6).normal(size=60)
    return matrix, b, np.linalg.solve(matrix.toarray(), b)


def test_cg_takes_every_sparse_format(place, system):
    matrix, b, x = system
    blocks = [matrix.tobsr((3, 3)), matrix.tobsr((2, 3))]
    for given in [*map(matrix.asformat, ("csr", "csc", "coo", "dia", "lil")), *blocks]:
        result = rayweld.solve_cg(given, place.put(b), preconditioner="block_jacobi")
        assert result.termination == "converged"
        np.testing.assert_allclose(place.get(result.x), x, atol=1e-6)  # The condition is 9.


def test_cg_says_how_it_ended(system):
    matrix, b, x = system
    assert rayweld.solve_cg(matrix, b, x).iterations == 0
    assert rayweld.solve_cg(-matrix, b).termination == "breakdown"
    early = rayweld.solve_cg(matrix, b, max_iterations=2)
    assert early.termination == "iteration_limit"
    residual = np.linalg.norm(b - matrix @ early.x) / np.linalg.norm(b)
    assert early.relative_residual == pytest.approx(residual)


def test_cg_refuses_what_does_not_fit(system):
    matrix, b, _ = system
    with pytest.raises(rayweld.ArgumentError, match=r"x0 has the shape \(59,\)"):
        rayweld.solve_cg(matrix, b, b[1:])
    broken = matrix.tocsr()
    broken.indices[5] = 60
    with pytest.raises(rayweld.ArgumentError, match=r"columns\[5\] is 60"):
        rayweld.solve_cg(broken, b)
