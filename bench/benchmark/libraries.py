"""A child process that times one use of CLBlast or clFFT, checks its result, and prints the milliseconds."""

import ctypes
import itertools
import sys
import time
from collections.abc import Callable
from ctypes import byref, c_float, c_size_t, c_void_p
from typing import TYPE_CHECKING

from .cl import Device

if TYPE_CHECKING:
    from .workload import Array

ROW_MAJOR, PLAIN, TRANSPOSED = 101, 111, 112
FORWARD, BACKWARD = -1, 1
# Long enough for a driver that tunes hot kernels to have done so.
SECONDS = 1.5


def call(library: ctypes.CDLL, name: str, *arguments: object) -> None:
    if status := getattr(library, name)(*arguments):
        sys.exit(f"{name} returned {status}")


def best_time(cl: Device, enqueue: Callable[[], None], result: c_void_p, expect: "Array") -> float:
    import numpy as np

    enqueue()
    got = np.empty_like(expect)
    cl.read(result, got)
    if not np.linalg.norm(got - expect) < 1e-5 * np.linalg.norm(expect):
        sys.exit("the result is wrong")
    times: list[float] = []
    while len(times) < 2 or sum(times) < SECONDS:
        start = time.perf_counter()
        enqueue()
        cl.Finish(cl.queue)
        times.append(time.perf_counter() - start)
    return min(times) * 1e3


def noise(*shape: int) -> "Array":
    import numpy as np

    return np.random.default_rng(shape).random(shape, np.float32) - np.float32(0.5)


def sgemm(cl: Device) -> float:
    clblast, n = ctypes.CDLL("libclblast.so.1"), c_size_t(1024)
    left, right = noise(2, n.value, n.value)
    a, b, c = ((cl.buffer(data, False), c_size_t(), n) for data in (left, right, left))
    arguments = ROW_MAJOR, PLAIN, PLAIN, n, n, n, c_float(1), *a, *b, c_float(), *c, byref(cl.queue), None
    return best_time(cl, lambda: call(clblast, "CLBlastSgemm", *arguments), c[0], left @ right)


def sgemv(cl: Device) -> float:
    clblast, n = ctypes.CDLL("libclblast.so.1"), c_size_t(2048)
    matrix, vector = noise(n.value, n.value), noise(n.value)
    a = cl.buffer(matrix, False), c_size_t(), n
    x, y = ((cl.buffer(vector, False), c_size_t(), c_size_t(1)) for _ in range(2))

    def product(form: int, expect: "Array") -> float:
        arguments = ROW_MAJOR, form, n, n, c_float(1), *a, *x, c_float(), *y, byref(cl.queue), None
        return best_time(cl, lambda: call(clblast, "CLBlastSgemv", *arguments), y[0], expect)

    return product(PLAIN, matrix @ vector) + product(TRANSPOSED, vector @ matrix)


def fft(cl: Device) -> float:
    import numpy as np

    # At 256 and 1024 points PoCL 7.1 gets wrong results, and at 1024 Intel's runtime refuses clFFT's source.
    clfft, n, squares = ctypes.CDLL("libclFFT.so.2"), 64, 256
    signal = noise(squares, n, 2 * n).view(np.complex64)
    call(clfft, "clfftSetup", None)

    def transform(dimensions: int, expect: "Array") -> float:
        plan, data, directions = c_size_t(), cl.buffer(signal, False), itertools.cycle([FORWARD, BACKWARD])
        call(clfft, "clfftCreateDefaultPlan", byref(plan), cl.context, dimensions, (c_size_t * 2)(n, n))
        call(clfft, "clfftSetPlanBatchSize", plan, c_size_t(squares * n if dimensions == 1 else squares))
        rest = 1, byref(cl.queue), 0, None, None, byref(data), None, None
        return best_time(
            cl, lambda: call(clfft, "clfftEnqueueTransform", plan, next(directions), *rest), data, expect.astype("c8")
        )

    total = transform(1, np.fft.fft(signal)) + transform(2, np.fft.fft2(signal))
    call(clfft, "clfftTeardown")
    return total


if __name__ == "__main__":
    # The driver loads before numpy, whose libstdc++ may be older than the one the driver ships.
    print({"sgemm": sgemm, "sgemv": sgemv, "fft": fft}[sys.argv[1]](Device(sys.argv[2])))
