"""Counts bytes with histogram.cl, or with the SPIR-V file that is named, and checks the counts with NumPy."""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array

BINS = 256


def main() -> int:
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).with_suffix(".cl")
    platforms = [platform for platform in cl.get_platforms() if platform.name == "Bulkhead"]
    if not platforms:
        sys.exit("Bulkhead is not among the OpenCL platforms")
    context = cl.Context(platforms[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    program = cl.Program(context, path.read_bytes() if path.suffix == ".spv" else path.read_text()).build()

    data = np.random.default_rng(0).integers(BINS, size=1_000_000, dtype=np.uint8)
    on_device = cl.array.to_device(queue, data)
    counts = cl.array.zeros(queue, BINS, np.uint32)
    program.histogram(queue, (64 * BINS,), (BINS,), on_device.data, np.uint32(data.size), counts.data)

    right = np.count_nonzero(counts.get() == np.bincount(data, minlength=BINS))
    print(f"{platforms[0].name}: {right} of {BINS} counts are right")
    return int(right != BINS)


if __name__ == "__main__":
    sys.exit(main())
