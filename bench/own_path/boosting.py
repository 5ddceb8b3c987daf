"""Five trees on 100,000 rows: LightGBM's OpenCL learner against its learner for CPUs."""

from typing import Any

import lightgbm
import numpy as np

from applications.lightgbm_train import OPENCL, SETTINGS, dataset
from benchmark.harness import THREADS, Error, Errors, compare, mean_error


def main() -> None:
    x = np.random.default_rng(0).normal(size=(100_000, 28)).astype(np.float32)
    settings = SETTINGS | {"num_threads": THREADS}
    data = dataset(x, x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]), settings)

    def check(model: Any, own: Any) -> Errors:
        return {"predictions": Error(mean_error(model.predict(x[:5000]), own.predict(x[:5000])), 1e-3)}

    compare(lambda: lightgbm.train(settings | OPENCL, data, 5), lambda: lightgbm.train(settings, data, 5), check)


if __name__ == "__main__":
    main()
