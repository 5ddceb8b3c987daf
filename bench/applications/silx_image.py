"""silx: median filter, convolution, statistics, projection, filtered back-projection and SIFT key points."""

from typing import Any

import numpy as np
from scipy import ndimage
from silx.opencl import backprojection, convolution, medfilt, projection, sift, statistics

from benchmark.harness import Error, Errors, context, largest_error, measure, timed
from benchmark.workload import Array

SIDE, ANGLES = 256, 360
CENTRE = (slice(64, -64),) * 2
# silx has SIFT only in OpenCL, so the reference is the known count for this image.
KEY_POINTS = 2594


def make_image() -> Array:
    image = ndimage.gaussian_filter(np.random.default_rng(0).random((512, 512)), 3).astype(np.float32)
    return (image - image.min()) / np.ptp(image) * 255


def make_phantom() -> Array:
    y, x = np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2
    blobs = np.exp(-((x - 20) ** 2 + y**2) / 800) + np.exp(-((x + 30) ** 2 + (y - 40) ** 2) / 200)
    return blobs.astype(np.float32)


class Pipeline:
    def __init__(self, image: Array, phantom: Array, ctx: Any) -> None:
        self.image, self.phantom = image, phantom
        self.taps = np.exp(-(np.linspace(-3, 3, 15) ** 2)).astype(np.float32)
        self.median = medfilt.MedianFilter2D(image.shape, (5, 5), ctx=ctx)
        self.blur = convolution.Convolution(image.shape, self.taps, ctx=ctx)
        self.statistics = statistics.Statistics(template=image, ctx=ctx)
        self.projector = projection.Projection(phantom.shape, ANGLES, ctx=ctx)
        self.back_projector = backprojection.Backprojection((ANGLES, SIDE), ctx=ctx)
        self.sift = sift.SiftPlan(template=image, ctx=ctx)

    def run(self) -> dict[str, Any]:
        sinogram = self.projector.projection(self.phantom)
        return {
            "sinogram": sinogram,
            "median": self.median.medfilt2d(self.image),
            "blurred": self.blur(self.image),
            "statistics": self.statistics(self.image),
            "slice": self.back_projector.filtered_backprojection(sinogram),
            "key points": self.sift.keypoints(self.image),
        }

    def check(self, got: dict[str, Any]) -> Errors:
        median = ndimage.median_filter(self.image, 5, mode="nearest")
        blurred = ndimage.convolve1d(ndimage.convolve1d(self.image, self.taps, 0), self.taps, 1)
        return {
            "median": Error(largest_error(got["median"], median), 0),
            "convolution": Error(largest_error(got["blurred"], blurred), 1e-5),
            "deviation": Error(largest_error(got["statistics"].std, self.image.std(dtype=np.float64)), 1e-4),
            "projection": Error(largest_error(got["sinogram"].sum(axis=1), self.phantom.sum()), 1e-2),
            "back-projection": Error(largest_error(got["slice"][CENTRE], self.phantom[CENTRE]), 5e-2),
            "key points": Error(largest_error(len(got["key points"]), KEY_POINTS), 0.02),
        }


def main() -> None:
    arguments = make_image(), make_phantom(), context()
    setup_s, pipeline = timed(lambda: Pipeline(*arguments))
    measure(pipeline.run, pipeline.check, repeats=3, setup_s=setup_s)


if __name__ == "__main__":
    main()
