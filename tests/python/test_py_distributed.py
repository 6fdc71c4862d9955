import importlib
import os
import signal
import tempfile
from pathlib import Path

import pytest

import rayweld


@pytest.fixture(scope="module")
def ray(package_path):
    """A cluster with room for two workers, which talks to nothing but itself."""
    # Ray's sockets need a short path.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as home:
        # Without this file Ray asks the clouds' metadata servers where it runs, even if it is not
        # going to report it.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        patch.setenv("HOME", home)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("PYTHONPATH", package_path)
        ray = pytest.importorskip("ray")
        assert not ray._private.ray_constants.ENABLE_RAY_CLUSTER  # See conftest.py.
        assert ray.util.get_node_ip_address() == "127.0.0.1"
        importlib.import_module("rayweld.distributed")
        ray.init(
            "local",
            num_cpus=2,
            num_gpus=0,
            include_dashboard=False,
            object_store_memory=100_000_000,
            _temp_dir=home,
        )
        yield ray
        ray.shutdown()


def model_files(out):
    return {path.name: path.read_bytes() for path in (out / "sparse/0").iterdir()}


@pytest.mark.parametrize("loses_workers", [False, True])
def test_the_model_is_that_of_one_process(ray, village, solved, tmp_path, loses_workers):
    victims = {}

    def end_a_worker(stage, done, total):
        if done == 0:
            name = sorted(ray.util.list_named_actors())[-1]
            victims[stage] = ray.get(ray.get_actor(name).__ray_call__.remote(lambda _: os.getpid()))
        if done == 1:
            os.kill(victims[stage], signal.SIGKILL)

    result = rayweld.distributed.reconstruct(
        village / "images",
        tmp_path,
        workers=2,
        progress=end_a_worker if loses_workers else None,
        max_features=800,
    )
    assert len(set(victims.values())) == (2 if loses_workers else 0)
    assert (result.reused_photos, result.reused_pairs) == (6, 15)
    assert model_files(tmp_path) == model_files(village / "out")
    assert (result.model.points == solved.model.points).all()
    assert result.model.points.flags.writeable


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 3}, "workers is 3; pass 1 to 2"),
        ({"device": "cuda"}, "no node has a GPU"),
        ({"max_features": 0}, "max_features is 0"),
        ({"out": None}, "neither out nor store"),
    ],
)
def test_a_mistake_is_found_before_workers_start(ray, village, tmp_path, options, message):
    with pytest.raises(rayweld.ArgumentError, match=message):
        rayweld.distributed.reconstruct(village / "images", **{"out": tmp_path, **options})
