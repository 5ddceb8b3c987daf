"""A product of matrices of 1024 square: CLBlast, untuned, against numpy's OpenBLAS."""

import ctypes
from ctypes import byref, c_float, c_size_t, c_void_p
from typing import Any

import numpy as np
import pyopencl.array

from benchmark.harness import Error, compare, largest_error, new_queue
from benchmark.libraries import PLAIN, ROW_MAJOR, call


def main() -> None:
    clblast, queue, n = ctypes.CDLL("libclblast.so.1"), new_queue(), c_size_t(1024)
    matrix = np.random.default_rng(0).random((n.value, n.value), np.float32)
    factor, product = (pyopencl.array.to_device(queue, data) for data in (matrix, np.zeros_like(matrix)))
    a, c = ((c_void_p(array.data.int_ptr), c_size_t(), n) for array in (factor, product))
    arguments = (
        ROW_MAJOR,
        PLAIN,
        PLAIN,
        n,
        n,
        n,
        c_float(1),
        *a,
        *a,
        c_float(),
        *c,
        byref(c_void_p(queue.int_ptr)),
        None,
    )

    def multiply() -> Any:
        call(clblast, "CLBlastSgemm", *arguments)
        queue.finish()
        return product

    compare(multiply, lambda: matrix @ matrix, lambda got, own: {"product": Error(largest_error(got.get(), own), 1e-5)})


if __name__ == "__main__":
    main()
