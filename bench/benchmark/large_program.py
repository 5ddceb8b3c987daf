"""Generates a program shaped like a large application's: many headers and kernels, one of them used."""

import random
from string import Template

import numpy as np

from .workload import Array

HEADERS, FUNCTIONS_PER_HEADER, KERNELS, CALLS_PER_KERNEL, LAUNCHED = 16, 16, 40, 12, 17


def series(x: Array, y: Array, p: float, q: float) -> Array:
    return np.sum([np.sin(x * (k * p) + y) / (k + q) for k in range(1, 5)], axis=0) * 0.5


def polynomial(x: Array, y: Array, p: float, q: float) -> Array:
    t = np.clip(x, -1, 1)
    return ((p * t - q) * t + y) * t * 0.25 + np.where(x > y, p, q) * np.abs(x - y) * 0.25


def decay(x: Array, y: Array, p: float, q: float) -> Array:
    return p * np.exp(-q * x * x) + 0.25 * np.log(1 + y * y) + 0.25 * x


def direction(x: Array, y: Array, p: float, q: float) -> Array:
    return (x * q + y * p + 0.25) / np.sqrt(x * x + y * y + p * p + 1)


# The bodies a function may have, each with its numpy twin. All are continuous and none amplifies rounding much.
BODIES = {
    series: """\
    float sum = 0.0f;
    for (int k = 1; k <= 4; k++)
        sum += sin(s.x * (k * $p) + s.y) / (k + $q);
    s.x = ${M}_HALF(sum);""",
    polynomial: """\
    float t = clamp(s.x, -1.0f, 1.0f);
    float base = (($p * t - $q) * t + s.y) * t;
    if (s.x > s.y)
        base += $p * (s.x - s.y);
    else
        base += $q * (s.y - s.x);
    s.x = 0.25f * base;""",
    decay: """\
    float bell = exp(-$q * ${M}_SQUARE(s.x));
    float tail = log(1.0f + ${M}_SQUARE(s.y));
    s.x = $p * bell + 0.25f * (tail + s.x);""",
    direction: """\
    float4 v = (float4)(s.x, s.y, $p, 1.0f);
    float4 axis = (float4)($q, $p, 0.0f, 0.25f);
    s.x = dot(v, axis) * rsqrt(dot(v, v));""",
}

HEADER = Template("""\
#ifndef ${M}_H
#define ${M}_H
$include
#define ${M}_HALF(v) (0.5f * (v))
#define ${M}_SQUARE(v) ((v) * (v))

typedef struct { float x, y; } ${m}_state;
$functions
#endif
""")

FUNCTION = Template("""
float $name(float x, float y)
{
    ${m}_state s = {x, y};
$body
    return s.x;
}
""")

KERNEL = Template("""
kernel void $name(global const float *a, global const float *b, global float *c, int n)
{
    local float tile[16][16];
    int lx = get_local_id(0), ly = get_local_id(1);
    int i = get_global_id(1) * n + get_global_id(0);
    float x = a[i], y = b[i], total = 0.0f;
$calls
    tile[ly][lx] = total;
    barrier(CLK_LOCAL_MEM_FENCE);
    c[i] = total + tile[ly][15 - lx];
}
""")


def generate(a: Array, b: Array) -> tuple[dict[str, str], str, Array]:
    """Return {file name: text}, the kernel to launch, and its result for the matrices a and b."""
    rng = random.Random(1)
    files, functions = {}, {}
    for h in range(HEADERS):
        module, texts = {"m": f"module{h}", "M": f"MODULE{h}"}, []
        for f in range(FUNCTIONS_PER_HEADER):
            name, twin = f"module{h}_step{f}", rng.choice(list(BODIES))
            p, q = (round(rng.uniform(0.2, 0.9), 4) for _ in range(2))
            functions[name] = twin, p, q
            body = Template(BODIES[twin]).substitute(module, p=f"{p}f", q=f"{q}f")
            texts.append(FUNCTION.substitute(module, name=name, body=body))
        include = f'#include "module{h // 2}.h"\n' if h else ""
        files[f"module{h}.h"] = HEADER.substitute(module, include=include, functions="".join(texts))

    chains = [rng.sample(list(functions), CALLS_PER_KERNEL) for _ in range(KERNELS)]
    main = "".join(f'#include "{header}"\n' for header in files)
    for k, chain in enumerate(chains):
        calls = "\n".join(f"    x = {name}(x, y);\n    total += x;" for name in chain)
        main += KERNEL.substitute(name=f"stage{k}", calls=calls)

    x, total = a, np.zeros_like(a)
    for twin, p, q in (functions[name] for name in chains[LAUNCHED]):
        x = twin(x, b, p, q)
        total = total + x
    rows = total.reshape(-1, 16)
    return files | {"main.cl": main}, f"stage{LAUNCHED}", rows + rows[:, ::-1]
