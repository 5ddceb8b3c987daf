"""pyFAI: four kinds of azimuthal integration of a frame of a million pixels, against its Cython engines."""

import logging
from typing import Any

import numpy as np
import pyFAI
from pyFAI.integrator.azimuthal import AzimuthalIntegrator

from benchmark.harness import Error, Errors, fail, kept_reference, mean_error, measure
from benchmark.workload import Array


def new_integrator() -> Any:
    logging.disable(logging.WARNING)
    detector = pyFAI.detector_factory("Pilatus1M")
    return AzimuthalIntegrator(dist=0.1, poni1=0.08, poni2=0.07, detector=detector, wavelength=1e-10)


def intensity(result: Any, engine: str) -> Array:
    """pyFAI falls back to another engine when one fails."""
    if engine not in str(result.method).lower():
        fail("error", f"pyFAI used {result.method} in place of {engine}")
    return result.intensity.copy()


def main() -> None:
    integrator = new_integrator()
    rings = 200 + 150 * np.sin(integrator.center_array(unit="q_nm^-1"))
    frame = np.random.default_rng(0).poisson(rings).astype(np.int32)

    def integrate(engine: str) -> dict[str, Array]:
        unsplit = "no", "csr", engine
        results = {
            "csr": integrator.integrate1d(frame, 1000, method=("bbox", "csr", engine), error_model="poisson"),
            "histogram": integrator.integrate1d(frame, 1000, method=("no", "histogram", engine)),
            "sigma clipping": integrator.sigma_clip_ng(
                frame, npt=500, method=unsplit, error_model="azimuthal", thres=3, max_iter=3
            ),
            "median": integrator.medfilt1d_ng(frame, 500, method=unsplit),
        }
        return {name: intensity(result, engine) for name, result in results.items()}

    expected = kept_reference(lambda: integrate("cython"))

    def check(got: dict[str, Array]) -> Errors:
        return {name: Error(mean_error(got[name], expected[name]), 1e-3) for name in expected}

    measure(lambda: integrate("opencl"), check, repeats=3)


if __name__ == "__main__":
    main()
