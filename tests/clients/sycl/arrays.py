"""Operations of dpnp on 4 Mi elements, compared with NumPy's.

Without arguments it lists their names. With one it prints that operation's best time in milliseconds.
"""

import sys
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy

SIDE = 2048
# Each gets the library and the arrays, and returns the array that it wrote.
OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "add": lambda lib, a: lib.add(a.single, a.single, out=a.out),
    "add_scalar": lambda lib, a: lib.add(a.single, 2.5, out=a.out),
    "add_row": lambda lib, a: lib.add(a.single, a.single[0], out=a.out),
    "add_transposed": lambda lib, a: lib.add(a.single.T, a.single, out=a.out),
    "add_slices": lambda lib, a: lib.add(a.single[1:, 1:], a.single[:-1, :-1], out=a.out[1:, 1:]),
    "mixed_types": lambda lib, a: lib.multiply(a.single, a.double),
    "divide_integers": lambda lib, a: lib.floor_divide(a.integer, 7),
    "clip": lambda lib, a: lib.clip(a.single, 0.25, 0.75, out=a.out),
    "copy_transposed": lambda lib, a: lib.ascontiguousarray(a.single.T),
    "exp_of_every_other": lambda lib, a: lib.exp(a.single[:, ::2], out=a.out[:, ::2]),
    "sum_of_rows": lambda lib, a: lib.sum(a.double, axis=1),
    "running_sum": lambda lib, a: lib.cumsum(a.integer, axis=1),
}


def arrays(library: Any) -> SimpleNamespace:
    double = numpy.random.default_rng(1).random((SIDE, SIDE))
    single = double.astype("f4")
    every = {"double": double, "single": single, "integer": (999 * double).astype("i4"), "out": 0 * single}
    return SimpleNamespace(**{name: library.asarray(values) for name, values in every.items()})


def measure(operation: Callable[[Any, Any], Any]) -> float:
    import dpnp  # Listing the names needs no device.

    operands, times = arrays(dpnp), []
    for _ in range(40):
        start = time.perf_counter()
        result = operation(dpnp, operands)
        result.sycl_queue.wait()
        times.append(time.perf_counter() - start)
    numpy.testing.assert_allclose(dpnp.asnumpy(result), operation(numpy, arrays(numpy)), rtol=1e-5)
    return 1e3 * min(times)


if __name__ == "__main__":
    print(measure(OPERATIONS[sys.argv[1]]) if sys.argv[1:] else "\n".join(OPERATIONS))
