"""gputools: convolution, median, affine resampling and non-local means on a microscopy stack, against SciPy."""

import gputools
import numpy as np
from gputools.convolve import median_filter
from scipy import ndimage

from benchmark.harness import Error, Errors, kept_reference, largest_error, measure
from benchmark.workload import Array

TRANSFORM = np.array([[0.9, 0.05, 0, 1], [-0.05, 0.9, 0.02, 5], [0, 0.03, 0.85, 4], [0, 0, 0, 1]])
# The two libraries treat borders differently.
INTERIOR = (slice(8, -8),) * 3
LIMITS = {"convolution": 1e-5, "median": 0, "affine": 1e-3}


def main() -> None:
    rng = np.random.default_rng(0)
    volume = ndimage.gaussian_filter(rng.random((64, 128, 128)), 1).astype(np.float32)
    weights = rng.random((5, 5, 5)).astype(np.float32)
    plane = volume[9]
    noisy = (plane + rng.normal(0, 0.05, plane.shape)).astype(np.float32)
    expected = kept_reference(
        lambda: {
            "convolution": ndimage.convolve(volume, weights),
            "median": ndimage.median_filter(volume[:24], 3),
            "affine": ndimage.affine_transform(volume, TRANSFORM, order=1),
        }
    )

    def process() -> dict[str, Array]:
        return {
            "convolution": gputools.convolve(volume, weights),
            "median": median_filter(volume[:24], 3),
            "affine": gputools.affine(volume, TRANSFORM, interpolation="linear"),
            "denoised": gputools.denoise.nlm2(noisy, 0.06, 2, 6),
        }

    def check(got: dict[str, Array]) -> Errors:
        errors = {
            name: Error(largest_error(got[name][INTERIOR], expected[name][INTERIOR]), limit)
            for name, limit in LIMITS.items()
        }
        return errors | {"denoised": Error((got["denoised"] - plane).std(), 0.04)}

    measure(process, check, repeats=4)


if __name__ == "__main__":
    main()
