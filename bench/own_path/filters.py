"""The OpenCV operation that the argument names, on a frame of 1920 x 1080: in a UMat against in a Mat."""

import os
import sys
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np

from benchmark.harness import THREADS, Error, Errors, compare, fail
from benchmark.workload import Array

# The paths work out coordinates in floats and in doubles. In 1024ths they are exact in both.
ROTATION = np.round(cv2.getRotationMatrix2D((960, 540), -30, 1) * 1024) / 1024
WARP_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
# Canny's paths assume different gradients outside the image, and edges carry that a few pixels inwards.
CANNY_INTERIOR = (slice(8, -8),) * 2
OPERATIONS: dict[str, Callable[[Any], Any]] = {
    "gaussian_blur": lambda image: cv2.GaussianBlur(image, (7, 7), 0),
    "resize": lambda image: cv2.resize(image, (2500, 1400)),
    "warp_affine": lambda image: cv2.warpAffine(image, ROTATION, (1920, 1080), flags=WARP_FLAGS),
    "canny": lambda image: cv2.Canny(image, 10, 30),
}


def main(name: str) -> None:
    # Without the second, OpenCV takes its own path when an OpenCL call fails.
    os.environ.update(OPENCV_OPENCL_DEVICE=":CPU:0", OPENCV_OPENCL_RAISE_ERROR="1")
    cv2.setNumThreads(THREADS)
    if not cv2.ocl.useOpenCL():
        fail("error", "OpenCV does not use OpenCL")
    image = np.random.default_rng(0).integers(0, 256, (1080, 1920, 3), np.uint8)
    if name == "canny":
        image = cv2.GaussianBlur(image[..., 0].copy(), (9, 9), 0)
    operation, on_device = OPERATIONS[name], cv2.UMat(image)

    def in_opencl() -> Any:
        result = operation(on_device)
        cv2.ocl.finish()
        return result

    def check(got: Any, own: Array) -> Errors:
        differences = np.abs(got.get().astype(np.int32) - own)
        # The paths round differently, by one level of 255.
        return {"a pixel": Error(differences[CANNY_INTERIOR if name == "canny" else ...].max(), 1)}

    compare(in_opencl, lambda: operation(image), check)


if __name__ == "__main__":
    main(sys.argv[1])
