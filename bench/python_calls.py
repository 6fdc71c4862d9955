"""Print how much longer a call takes from Python than from C++.

It repeats the cases of call.cc: on the CPU with NumPy arrays, and on a GPU with PyTorch tensors.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import rayweld

SAMPLES = 301


def median_us(call: Callable[[], object], wait: Callable[[], object]) -> float:
    times = []
    for _ in range(SAMPLES // 3 + SAMPLES):
        start = time.perf_counter()
        call()
        wait()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[-SAMPLES:])


def compare(device: str, image: Any, wait: Callable[[], object], cases: dict[str, float]) -> None:
    extractor = rayweld.SiftExtractor(preset="fast", max_features=1024)
    features = extractor.extract(image)
    xy = features.xy
    calls: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "gaussian_blur": (lambda: rayweld.gaussian_blur(image, 1), wait),
        "convert": (lambda: rayweld.convert(image, "grey8"), wait),
        # These wait by themselves, to learn the size of their results.
        "extract": (lambda: extractor.extract(image), lambda: None),
        "match": (lambda: rayweld.match(features, features), lambda: None),
        "find_homography": (lambda: rayweld.find_homography(xy, xy), lambda: None),
    }
    for name, (call, finish) in calls.items():
        if (native := cases.get(case := f"{device}/call/{name}")) is not None:
            python = median_us(call, finish)
            print(f"{case:26}{native:10.1f}{python:10.1f}{python - native:10.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the JSON that rayweld-bench wrote")
    runs = json.loads(parser.parse_args().cases.read_text())["benchmarks"]
    cases = {
        run["name"].partition("/iterations")[0]: run["real_time"]
        for run in runs
        if not run.get("error_occurred")
    }
    y, x = np.mgrid[:480, :640] // 8
    image = ((y * 80 + x) ** 3 % 8191 % 256).astype(np.uint8)[..., None].repeat(3, 2)

    print(f"{'microseconds':26}{'C++':>10}{'Python':>10}{'more':>10}")
    compare("cpu", image, lambda: None, cases)
    if rayweld.gpus() and importlib.util.find_spec("torch"):
        import torch

        with torch.cuda.stream(stream := torch.cuda.Stream()):
            compare("gpu", torch.from_numpy(image).cuda(), stream.synchronize, cases)


if __name__ == "__main__":
    main()
