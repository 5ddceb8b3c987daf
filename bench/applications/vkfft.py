"""pyvkfft: complex, real, prime-length and cosine transforms, against SciPy."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl.array
import pyvkfft.fft
import scipy.fft

from benchmark.harness import SCALE, Error, largest_error, measure, new_queue
from benchmark.workload import Array


@dataclass
class Transform:
    """`function` has the same name in both libraries, and works on the signal's last `dimensions`."""

    queue: Any
    function: str
    signal: Array
    dimensions: int
    limit: float
    output: Any = None

    def __post_init__(self) -> None:
        self.input = pyopencl.array.to_device(self.queue, self.signal)

    def enqueue(self) -> None:
        function = getattr(pyvkfft.fft, self.function)
        self.output = function(self.input, self.output, ndim=self.dimensions, cl_queue=self.queue)

    def error(self) -> Error:
        expected = getattr(scipy.fft, self.function)(self.signal, axes=range(-self.dimensions, 0))
        return Error(largest_error(self.output.get(), expected), self.limit)


def main() -> None:
    queue, rng = new_queue(), np.random.default_rng(0)

    def real(*shape: int) -> Array:
        return rng.normal(size=shape)

    def complex_(*shape: int) -> Array:
        return real(*shape) + 1j * real(*shape)

    transforms = {
        "complex 2D": Transform(queue, "fftn", complex_(4 * SCALE, 512, 512).astype(np.complex64), 2, 1e-5),
        "real 3D": Transform(queue, "rfftn", real(SCALE, 96, 120, 100).astype(np.float32), 3, 1e-5),
        "prime length in doubles": Transform(queue, "fftn", complex_(256 * SCALE, 1009), 1, 1e-12),
        "cosine 2D": Transform(queue, "dctn", real(4 * SCALE, 360, 360).astype(np.float32), 2, 1e-5),
    }

    def run_all() -> None:
        for transform in transforms.values():
            transform.enqueue()
        queue.finish()

    measure(run_all, lambda _: {name: transform.error() for name, transform in transforms.items()}, repeats=8)


if __name__ == "__main__":
    main()
