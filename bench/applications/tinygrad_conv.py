"""tinygrad: the forward and backward pass of a small convolutional net, against numpy and a finite difference."""

import os
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from benchmark.harness import SCALE, Error, Errors, fail, kept_reference, largest_error, measure
from benchmark.workload import Array

BATCH, CLASSES, NUDGE = 64 * SCALE, 10, 1e-6
# Each layer's shape, and the spread of its weights.
LAYERS = [((32, 3, 3, 3), 0.2), ((64, 32, 3, 3), 0.06), ((64 * 36, CLASSES), 0.02)]


def numpy_loss(images: Array, labels: Array, weights: list[Array]) -> float:
    maps = images.astype(np.float64)
    for filters in weights[:-1]:
        windows = sliding_window_view(maps, (3, 3), (2, 3))
        maps = np.maximum(np.einsum("nchwij,ocij->nohw", windows, filters, optimize=True), 0)
        half = maps.shape[2] // 2
        maps = maps[:, :, : 2 * half, : 2 * half].reshape(BATCH, -1, half, 2, half, 2).max(axis=(3, 5))
    logits = maps.reshape(BATCH, -1) @ weights[-1]
    return -((logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))) * labels).sum() / BATCH


def main() -> None:
    os.environ["DEV"] = "CL"  # Read when tinygrad is imported.
    from tinygrad import Device, Tensor, TinyJit

    if Device.DEFAULT != "CL":
        fail("error", f"tinygrad chose {Device.DEFAULT}")
    rng = np.random.default_rng(0)
    images = rng.normal(size=(BATCH, 3, 32, 32)).astype(np.float32)
    labels = np.eye(CLASSES, dtype=np.float32)[rng.integers(0, CLASSES, BATCH)]
    weights = [(rng.normal(size=shape) * spread).astype(np.float32) for shape, spread in LAYERS]
    directions = [rng.normal(size=layer.shape) for layer in weights]
    nudged = [layer + NUDGE * direction for layer, direction in zip(weights, directions, strict=True)]
    loss, nudged_loss = kept_reference(lambda: [numpy_loss(images, labels, each) for each in (weights, nudged)])
    slope = (nudged_loss - loss) / NUDGE
    *parameters, inputs, targets = (Tensor(array).realize() for array in (*weights, images, labels))

    @TinyJit
    def step(maps: Any) -> list[Any]:
        for filters in parameters[:-1]:
            maps = maps.conv2d(filters).relu().max_pool2d(2)
        cost = -((maps.flatten(1) @ parameters[-1]).log_softmax() * targets).sum() / BATCH
        outputs = [cost, *cost.gradient(*parameters)]
        Tensor.realize(*outputs)
        return outputs

    def check(outputs: list[Array]) -> Errors:
        cost, *gradients = outputs
        along = sum((gradient * direction).sum() for gradient, direction in zip(gradients, directions, strict=True))
        return {"loss": Error(largest_error(cost, loss), 1e-4), "gradient": Error(largest_error(along, slope), 1e-2)}

    measure(lambda: [output.numpy() for output in step(inputs)], check, repeats=6)


if __name__ == "__main__":
    main()
