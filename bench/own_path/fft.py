"""Eight complex transforms of 512 square: VkFFT against SciPy."""

from typing import Any

import numpy as np
import pyopencl.array
import pyvkfft.fft
import scipy.fft

from benchmark.harness import THREADS, Error, compare, largest_error, new_queue


def main() -> None:
    queue = new_queue()
    # With a mean of 0 no coefficient dwarfs the others, which would blunt the check.
    signal = np.random.default_rng(0).standard_normal((8, 512, 1024), np.float32).view(np.complex64)
    on_device, spectrum = (pyopencl.array.to_device(queue, data) for data in (signal, np.zeros_like(signal)))

    def transform() -> Any:
        pyvkfft.fft.fftn(on_device, spectrum, ndim=2, cl_queue=queue)
        queue.finish()
        return spectrum

    compare(
        transform,
        lambda: scipy.fft.fft2(signal, workers=THREADS),
        lambda got, own: {"spectrum": Error(largest_error(got.get(), own), 1e-5)},
    )


if __name__ == "__main__":
    main()
