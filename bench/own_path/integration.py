"""Azimuthal integration of a frame of a million pixels: pyFAI's OpenCL engine against its Cython one."""

import numpy as np

from applications.pyfai_integrate import intensity, new_integrator
from benchmark.harness import Error, compare, largest_error
from benchmark.workload import Array


def main() -> None:
    integrator = new_integrator()
    frame = np.random.default_rng(0).poisson(200, integrator.detector.shape).astype(np.int32)

    def integrate(engine: str) -> Array:
        return intensity(
            integrator.integrate1d(frame, 1000, method=("bbox", "csr", engine), error_model="poisson"), engine
        )

    compare(
        lambda: integrate("opencl"),
        lambda: integrate("cython"),
        lambda got, own: {"intensity": Error(largest_error(got, own), 1e-4)},
    )


if __name__ == "__main__":
    main()
