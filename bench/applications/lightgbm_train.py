"""LightGBM: ten trees on 100,000 rows with histograms in OpenCL, against its learner for CPUs."""

from typing import Any

import lightgbm
import numpy as np

from benchmark.harness import Error, mean_error, measure
from benchmark.workload import Array

SETTINGS = {"objective": "l2", "num_leaves": 31, "max_bin": 63, "verbose": -1, "seed": 1}
OPENCL = {"device_type": "gpu", "gpu_platform_id": 0, "gpu_device_id": 0}


def dataset(features: Array, targets: Array, settings: dict[str, Any]) -> Any:
    return lightgbm.Dataset(features, targets, params=settings, free_raw_data=False).construct()


def main() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(100_000, 28)).astype(np.float32)
    settings = SETTINGS | {"num_threads": 1}
    data = dataset(x, x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) + x[:, 3] + rng.normal(0, 0.1, len(x)), settings)

    def train_and_predict(device: dict[str, Any]) -> Array:
        return lightgbm.train(settings | device, data, 10).predict(x[:5000])

    expected = train_and_predict({})
    measure(
        lambda: train_and_predict(OPENCL),
        lambda got: {"predictions": Error(mean_error(got, expected), 1e-3)},
        repeats=2,
    )


if __name__ == "__main__":
    main()
