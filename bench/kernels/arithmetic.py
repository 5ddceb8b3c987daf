"""Workloads bound by arithmetic and built-in functions."""

import hashlib
import math

import numpy as np
from numpy.random import Generator

from benchmark.workload import In, Launch, Local, Out, Size, Temp, uniform, workload


def primes(count: int) -> list[int]:
    return [p for p in range(2, 400) if all(p % d for d in range(2, p))][:count]


@workload()
def nbody(size: Size, rng: Generator) -> list[Launch]:
    n, softening = size(5120, power=2, step=128), 0.01
    bodies = uniform(rng, (n, 4), 0, 1)
    at, mass = bodies[:, :3].astype(np.float64), bodies[:, 3]
    squares, expect = (at * at).sum(1), np.zeros((n, 4))
    for i in range(0, n, 16):
        here = at[i : i + 16]
        distance2 = (squares[i : i + 16, None] + softening) + squares - (2 * here) @ at.T
        pull = mass / (distance2 * np.sqrt(distance2))
        expect[i : i + 16, :3] = pull @ at - pull.sum(1, keepdims=True) * here
    return [Launch("nbody", n, 128, In(bodies), Out(np.float32, expect, tol=1e-4), Local(128 * 16), n, softening)]


@workload()
def black_scholes(size: Size, rng: Generator) -> list[Launch]:
    n, rate, volatility = size(1 << 20), 0.02, 0.3
    inputs = uniform(rng, n, 20, 60), uniform(rng, n, 20, 60), uniform(rng, n, 0.25, 5)
    s, k, t = (values.astype(np.float64) for values in inputs)
    spread, discounted = volatility * np.sqrt(t), k * np.exp(-rate * t)
    d1 = (np.log(s / k) + (rate + volatility**2 / 2) * t) / spread
    n1, n2 = (0.5 + 0.5 * np.fromiter(map(math.erf, (d / math.sqrt(2)).tolist()), float) for d in (d1, d1 - spread))
    call = s * n1 - discounted * n2
    outputs = Out(np.float32, call, tol=2e-5), Out(np.float32, call - s + discounted, tol=2e-5)
    return [Launch("black_scholes", n, 256, *map(In, inputs), *outputs, rate, volatility)] * 3


@workload()
def double_math(size: Size, rng: Generator) -> list[Launch]:
    n, source, exponent = size(768_000), np.float64(0.7), np.float64(1.37)
    latitude, longitude = rng.uniform(-1.5, 1.5, n), rng.uniform(-2.8, 2.8, n)
    h = np.sin((latitude - source) / 2) ** 2 + np.cos(source) * np.cos(latitude) * np.sin(longitude / 2) ** 2
    angle = 2 * np.arctan2(np.sqrt(h), np.sqrt(1 - h))
    signal = Out(np.float64, np.exp(-angle) * (1 + angle) ** exponent + np.log(2 + angle), tol=1e-13)
    return [Launch("double_math", n, 256, In(latitude), In(longitude), signal, source, exponent)]


@workload()
def mandelbrot(size: Size, rng: Generator) -> list[Launch]:
    n, limit = size(1024, power=2, step=16), 256
    left, top, step = np.array([-2.0, -1.25, 2.5 / n], np.float32)
    offsets = np.arange(n, dtype=np.float32) * step
    counts = np.full((n, n), limit)
    for row in range(0, n, 16):
        c = ((left + offsets) + 1j * (top + offsets[row : row + 16, None])).ravel()
        z, alive, band = np.zeros_like(c), np.arange(c.size), counts[row : row + 16].reshape(-1)
        for count in range(1, limit):
            z = z * z + c
            escaped = z.real**2 + z.imag**2 > 4
            if escaped.any():
                band[alive[escaped]] = count
                z, c, alive = z[~escaped], c[~escaped], alive[~escaped]
    out = Out(np.int32, counts, outliers=0.003)  # orbits at the set's edge are chaotic
    return [Launch("mandelbrot", (n, n), (16, 16), out, left, top, step, limit)]


@workload()
def fft_radix2(size: Size, rng: Generator) -> list[Launch]:
    n = size.pow2(1 << 19)
    signal = uniform(rng, 2 * n).view(np.complex64)
    stages = n.bit_length() - 1
    result, spare = Out(np.complex64, np.fft.fft(signal.astype(np.complex128)), tol=2e-5), Temp(np.zeros_like(signal))
    chain = [In(signal)] + [spare if left % 2 else result for left in reversed(range(stages))]
    return [Launch("fft_stage", n // 2, 128, chain[s], chain[s + 1], 1 << s) for s in range(stages)]


@workload()
def sha256(size: Size, rng: Generator) -> list[Launch]:
    n, prefix = size(1 << 18), rng.bytes(48)
    initial = np.array([int(math.sqrt(p) % 1 * 2**32) for p in primes(8)], np.uint32)
    constants = np.array([int(math.cbrt(p) % 1 * 2**32) for p in primes(64)], np.uint32)
    digests = b"".join(hashlib.sha256(prefix + nonce.to_bytes(4, "big")).digest() for nonce in range(n))
    words, out = np.frombuffer(prefix, ">u4").astype(np.uint32), Out(np.uint32, np.frombuffer(digests, ">u4"))
    return [Launch("sha256", n, 64, In(words), In(initial), In(constants), out)]


@workload("explicit_vectors.cl")
def fir_float8(size: Size, rng: Generator) -> list[Launch]:
    n, taps = size(1 << 20, step=512), uniform(rng, 128)
    signal = uniform(rng, n + taps.size - 1)
    out = Out(np.float32, np.correlate(signal.astype(np.float64), taps), tol=1e-4)
    return [Launch("fir_float8", n // 8, 64, In(signal), In(taps), out, taps.size)] * 3


@workload("explicit_vectors.cl")
def series_float16(size: Size, rng: Generator) -> list[Launch]:
    n = size(1 << 19, step=1024)
    points, terms = uniform(rng, n), uniform(rng, 64) / np.arange(1, 65, dtype=np.float32)
    y = np.polynomial.chebyshev.chebval(points.astype(np.float64), terms)
    out = Out(np.float32, np.where(y < 0, 0.1 * y, y), tol=2e-4)
    return [Launch("series_float16", n // 16, 64, In(points), In(terms), out, terms.size)] * 8
