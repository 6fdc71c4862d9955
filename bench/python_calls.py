"""Time small calls from Python, and write Google Benchmark JSON.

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


def measure(device: str, image: Any, wait: Callable[[], object]) -> dict[str, float]:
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
    return {f"python/{device}/call/{name}": median_us(*call) for name, call in calls.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="the JSON file to write")
    args = parser.parse_args()
    y, x = np.mgrid[:480, :640] // 8
    image = ((y * 80 + x) ** 3 % 8191 % 256).astype(np.uint8)[..., None].repeat(3, 2)

    times = measure("cpu", image, lambda: None)
    if rayweld.gpus() and importlib.util.find_spec("torch"):
        import torch

        with torch.cuda.stream(stream := torch.cuda.Stream()):
            times |= measure("gpu", torch.from_numpy(image).cuda(), stream.synchronize)
    for name, us in times.items():
        print(f"{name:36}{us:10.1f} us")
    cases = [{"name": name, "real_time": us, "time_unit": "us"} for name, us in times.items()]
    args.out.write_text(json.dumps({"benchmarks": cases}, indent=1))


if __name__ == "__main__":
    main()
