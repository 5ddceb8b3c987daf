"""The founding reports: cached BLAS programs, odd SPIR, a many-header program, a struct copy."""

import operator
import random
from pathlib import Path

import numpy as np

from harness import (
    MASK,
    Device,
    Host,
    Refused,
    assert_equal,
    assert_that,
    cache_files,
    case,
    check_still_works,
    random_uints,
)

DATA = Path(__file__).parent / "data"

# ---- BLAS-like programs under every state of the cache

GEMV = """
#if COMPLEX
typedef float2 T;
T mul(T a, T b) { return (T)(mad(a.x, b.x, -a.y * b.y), mad(a.x, b.y, a.y * b.x)); }
#else
typedef float T;
T mul(T a, T b) { return a * b; }
#endif
#if ADJOINT
#define ELEMENT(r, c) (a[(c) * rows + (r)] * (T)(1.0f, -1.0f))
#else
#define ELEMENT(r, c) a[(r) * cols + (c)]
#endif
__kernel void gemv(uint rows, uint cols, T alpha, __global const T *a, __global const T *x,
                   T beta, __global T *y) {
    __local T partial[64];
    uint row = get_group_id(0), lane = get_local_id(0), lanes = get_local_size(0);
    T sum = (T)(0.0f);
    for (uint c = lane; c < cols; c += lanes) sum += mul(ELEMENT(row, c), x[c]);
    partial[lane] = sum;
    for (uint span = lanes / 2; span > 0; span /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < span) partial[lane] += partial[lane + span];
    }
    if (lane == 0) y[row] = mul(alpha, partial[0]) + mul(beta, y[row]);
}
"""


def run_gemvs(options="", group_sizes=(64,)):
    """Real, complex and adjoint gemv on small whole numbers, so that every sum is exact."""
    device, rng, rows, cols = Device(), np.random.RandomState(7), 9, 150
    for is_complex, adjoint in [(0, 0), (1, 0), (1, 1)]:
        def draw(*shape, is_complex=is_complex):
            real, imaginary = rng.randint(-8, 9, (2, *shape))
            return (real + 1j * imaginary).astype(np.complex64) if is_complex else real.astype(np.float32)

        program = device.build(GEMV, f"-DCOMPLEX={is_complex} -DADJOINT={adjoint} {options}")
        for group in group_sizes:
            a, x, y, (alpha, beta) = draw(rows, cols), draw(cols), draw(rows), draw(2)
            want = alpha * (a @ x) + beta * y
            stored = a.conj().T.copy() if adjoint else a
            program.launch("gemv", rows * group, group, np.uint32(rows), np.uint32(cols), alpha, stored, x, beta, y)
            assert_equal(y, want)


@case
def seed_gemv_cache_empty():
    """Abort when several similar programs pass through an empty cache in one process."""
    run_gemvs()


@case
def seed_gemv_cache_warm():
    """Abort when a program read from the cache is launched with a group size it has not seen."""
    Host(run_gemvs).join()
    run_gemvs("", (64, 16))


@case
def seed_gemv_cache_half_written():
    """Abort or refusal when every cache file lost its second half, as after a power cut."""
    Host(run_gemvs).join()
    for path in cache_files():
        path.write_bytes(path.read_bytes()[:path.stat().st_size // 2])
    run_gemvs()


@case
def seed_gemv_debug_info():
    """Abort when programs built with -g are written to the cache and read back."""
    Host(run_gemvs, "-g -cl-std=CL3.0").join()
    run_gemvs("-g -cl-std=CL3.0", (64, 16))


@case
def seed_gemv_many_processes():
    """Races between processes that fill the same cache entries at the same time."""
    for host in [Host(run_gemvs) for _ in range(4)]:
        host.join()
    run_gemvs()


# ---- SPIR whose types the machine has no registers for

def bits(width):
    return (1 << width) - 1


def signed(value, width):
    value &= bits(width)
    return value - (1 << width) if value >> (width - 1) else value


def run_spir(name, model, may_refuse=False):
    """Each module in data/ has a kernel k that sets out[i] = model(a[i], b[i]) on 64-bit values."""
    device = Device(needs="cl_khr_spir")
    try:
        program = device.from_binary((DATA / f"{name}.bc").read_bytes()).build("-x spir -spir-std=1.2")
    except Refused as refusal:
        if not may_refuse:
            raise
        assert_that(refusal.function != "clBuildProgram" or refusal.log.strip(), "refused with an empty log")
        check_still_works(device)
        return "refused cleanly"
    edges = [0, 1, 255, 1 << 31, 1 << 32, bits(63), 1 << 63, bits(64)]
    rng = random.Random(3)
    pairs = [(a, b) for a in edges for b in edges] + [(rng.getrandbits(64), rng.getrandbits(n + 1)) for n in range(64)]
    a, b = (np.array(column, np.uint64) for column in zip(*pairs))
    out = np.zeros_like(a)
    program.launch("k", len(pairs), 16, a, b, out)
    assert_equal(out, np.array([model(*pair) & bits(64) for pair in pairs], np.uint64))


@case
def seed_spir_odd_vectors():
    """Back-end crash on SPIR with three-lane, very wide and one-bit vectors."""
    def model(a, b):
        quotients = [(a >> 8 * n & 255) // (b >> 8 * n & 255 | 1) for n in range(3)]
        below = sum(((a * (n + 1)) & bits(64) < b) << n for n in range(16))
        return quotients[0] + quotients[1] * quotients[2] + (below << 32)
    run_spir("odd_vectors", model)


@case
def seed_spir_overflow_idioms():
    """Back-end crash on SPIR whose overflow checks and aggregates turn into multi-result operations."""
    def model(a, b):
        product, total = a * (b | 1), a + b
        value, flag = (product, product >> 64 != 0) if a & 1 else (total, total >> 64 != 0)
        return value ^ (bits(64) if flag else 0)
    run_spir("overflow_idioms", model)


@case
def seed_spir_odd_width_integers():
    """Back-end crash on i33, i128, i256 and <5 x i24>; SPIR does not list them, so a clean refusal also passes."""
    def model(a, b):
        wide = a << 64 | b
        cube = wide * wide * wide & bits(256)
        lane = (a & bits(24)) * (b & bits(24)) & bits(24)
        return (signed(a + b, 33) >> 3) ^ (wide // (b | 1)) ^ (cube >> 170) ^ lane
    run_spir("odd_width_integers", model, may_refuse=True)


@case
def seed_spir_overflow_intrinsics():
    """Back-end crash on odd-width overflow intrinsics; SPIR does not list them, so a clean refusal also passes."""
    def model(a, b):
        wide = (a << 64 | b) * b
        narrow = signed(a, 37) * signed(b, 37)
        return (wide >> 40 & bits(88)) + (wide >> 128 != 0) + signed(narrow, 37) + 2 * (narrow != signed(narrow, 37))
    run_spir("overflow_intrinsics", model, may_refuse=True)


# ---- One .cl file and sixteen headers

HEADERS = 16
OPERATORS = {"+": operator.add, "^": operator.xor, "-": operator.sub, "*": operator.mul}


def run_many_headers(functions_per_header):
    """Every function has chains of || with early returns, and every one affects the result."""
    rng, steps = random.Random(functions_per_header), []
    for header in range(HEADERS):
        lines = ["#pragma once", f'#include "part{header - 1}.h"' if header else ""]
        for index in range(functions_per_header):
            limits = [rng.randrange(200, 256) for _ in range(4)]
            symbol, constant = rng.choice(list(OPERATORS)), rng.getrandbits(32) | 1
            steps.append((limits, OPERATORS[symbol], constant))
            lines.append(f"""uint step{header}_{index}(uint v) {{
    uint a = v & 255, b = v >> 8 & 255, c = v >> 16 & 255, d = v >> 24;
    if (a > {limits[0]} || b > {limits[1]}) return v * 5u + c;
    if (c > {limits[2]} || d > {limits[3]}) return ~v + a;
    return rotate(v {symbol} {constant}u, 7u);
}}""")
        calls = "".join(f"    v = step{header}_{index}(v);\n" for index in range(functions_per_header))
        lines.append(f"uint part{header}(uint v) {{\n{calls}    return v;\n}}\n")
        Path(f"part{header}.h").write_text("\n".join(lines))
    source = "".join(f'#include "part{header}.h"\n' for header in range(HEADERS))
    source += "__kernel void k(__global uint *p) {\n    uint v = p[get_global_id(0)];\n"
    source += "".join(f"    v = part{header}(v);\n" for header in range(HEADERS))
    source += "    p[get_global_id(0)] = v;\n}\n"

    def model(v):
        for limits, combine, constant in steps:
            a, b, c, d = v.to_bytes(4, "little")
            if a > limits[0] or b > limits[1]:
                v = v * 5 + c
            elif c > limits[2] or d > limits[3]:
                v = ~v + a
            else:
                v = combine(v, constant) & MASK
                v = v << 7 | v >> 25
            v &= MASK
        return v

    values = random_uints(64)
    want = [model(v) for v in values.tolist()]
    Device().build(source, f"-I {Path.cwd()}").launch("k", 64, 16, values)
    assert_equal(values, want)


@case
def seed_headers_1x():
    """Abort in the compiler once a program of many headers passes some size (about 950 lines)."""
    run_many_headers(8)


@case
def seed_headers_10x():
    """Abort or runaway build time on the same program at ten times the size (about 9,000 lines)."""
    run_many_headers(80)


# ---- A struct copied out of global memory

@case
def seed_struct_copy():
    """Optimiser crash on copying a struct from __global to private memory, with uint declared again."""
    source = """
    typedef unsigned int uint;
    typedef unsigned int uint;
    struct run { unsigned short first, last; uint base; };
    __kernel void paint(__global struct run *runs, __global uint *canvas, uint colour) {
        struct run mine = runs[get_global_id(0)];
        for (uint at = mine.first; at <= mine.last; ++at) canvas[mine.base + at] = colour + at;
    }"""
    runs = np.array([(n % 5, n % 11, 16 * n) for n in range(32)], "u2,u2,u4")
    canvas, want = np.zeros((2, 512), np.uint32)
    for first, last, base in runs.tolist():
        for at in range(first, last + 1):
            want[base + at] = 900 + at
    Device().build(source).launch("paint", 32, 8, runs, canvas, np.uint32(900))
    assert_equal(canvas, want)
