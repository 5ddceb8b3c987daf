"""Physics on grids and on particles."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import Array, In, InOut, Launch, Out, Size, Temp, uniform, workload


def around(grid: Array) -> tuple[Array, Array, Array, Array]:
    """Each cell's neighbours to the north, south, west and east; a border cell is its own."""
    padded = np.pad(grid, 1, mode="edge")
    return padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]


@workload()
def hotspot(size: Size, rng: Generator) -> list[Launch]:
    n, steps, launches = size(768, power=2, step=16), 2, 6
    along, across, cooling, ambient = 0.2, 0.15, 0.01, 0.3
    power, start = uniform(rng, (n, n), 0, 0.02), uniform(rng, (n, n), 0, 1)
    heat = start
    for _ in range(steps * launches):
        north, south, west, east = around(heat)
        spread = along * (west + east - 2 * heat) + across * (north + south - 2 * heat)
        heat = heat + power + spread + cooling * (ambient - heat)
    a, b, source = InOut(start, heat, tol=1e-5), Temp(start), In(power)
    side, values = -(-n // (16 - 2 * steps)) * 16, (n, steps, along, across, cooling, ambient)
    pairs = [(a, b), (b, a)] * (launches // 2)
    return [Launch("hotspot", (side, side), (16, 16), source, *pair, *values) for pair in pairs]


@workload()
def srad(size: Size, rng: Generator) -> list[Launch]:
    n, steps, speckle, rate = size(750, power=2, step=10), 8, 0.05, 0.5
    expect = start = uniform(rng, (n, n), 1, 2)
    for _ in range(steps):
        dn, ds, dw, de = (neighbour - expect for neighbour in around(expect))
        gradient, laplacian = (dn**2 + ds**2 + dw**2 + de**2) / expect**2, (dn + ds + dw + de) / expect
        variation = (gradient / 2 - laplacian**2 / 16) / (1 + laplacian / 4) ** 2
        c = np.clip(1 / (1 + (variation - speckle) / (speckle * (1 + speckle))), 0, 1)
        _, c_south, _, c_east = around(c)
        expect = expect + rate / 4 * (c * (dn + dw) + c_south * ds + c_east * de)
    before, after = (In((np.arange(n) + shift).clip(0, n - 1).astype(np.int32)) for shift in (-1, 1))
    picture, fields = InOut(start, expect, tol=1e-4), [Temp(start) for _ in range(5)]
    items = -(-n * n // 256) * 256
    return [
        Launch("srad_coefficient", items, 256, picture, before, after, *fields, n, speckle),
        Launch("srad_update", items, 256, picture, after, *fields, n, rate),
    ] * steps


@workload()
def lbm(size: Size, rng: Generator) -> list[Launch]:
    n, steps, omega = size(512, power=2, step=64), 10, 1.2
    ex, ey = np.array([[0, 1, 0, -1, 0, 1, -1, -1, 1], [0, 0, 1, 0, -1, 1, 1, -1, -1]])
    cx, cy = ex.reshape(9, 1, 1).astype(np.float32), ey.reshape(9, 1, 1).astype(np.float32)
    weight = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1], np.float32).reshape(9, 1, 1) / 36
    solid = np.kron(rng.random((n // 8, n // 8)) < 0.05, np.ones((8, 8))).astype(np.uint8)
    f = start = weight * uniform(rng, (9, n, n), 0.9, 1.1)
    for _ in range(steps):
        f = np.stack([np.roll(f[q], (ey[q], ex[q]), (0, 1)) for q in range(9)])
        density = f.sum(0)
        ux, uy = (cx * f).sum(0) / density, (cy * f).sum(0) / density
        along = cx * ux + cy * uy
        rest = weight * density * (1 + 3 * along + 4.5 * along**2 - 1.5 * (ux**2 + uy**2))
        f = np.where(solid, f[[0, 3, 4, 1, 2, 7, 8, 5, 6]], f + omega * (rest - f))
    a, b, walls = InOut(start, f, tol=1e-4), Temp(start), In(solid)
    return [Launch("lbm", (n, n), (64, 1), *pair, walls, n, omega) for pair in ((a, b), (b, a))] * (steps // 2)


@workload()
def fdtd(size: Size, rng: Generator) -> list[Launch]:
    n, steps = size(768, power=2, step=32), 30
    start, drive = uniform(rng, (3, n, n)), uniform(rng, steps)
    ex, ey, hz = end = start.copy()
    for t in range(steps):
        ey[0] = drive[t]
        ey[1:] -= 0.5 * np.diff(hz, axis=0)
        ex[:, 1:] -= 0.5 * np.diff(hz, axis=1)
        hz[:-1, :-1] -= 0.7 * (np.diff(ex[:-1], axis=1) + np.diff(ey[:, :-1], axis=0))
    x, y, z = (InOut(first, last, tol=1e-4) for first, last in zip(start, end))
    driven, shape, launches = In(drive), ((n, n), (32, 8)), []
    for t in range(steps):
        launches += [
            Launch("fdtd_ey", *shape, y, z, driven, t, n),
            Launch("fdtd_ex", *shape, x, z, n),
            Launch("fdtd_hz", *shape, x, y, z, n),
        ]
    return launches


@workload()
def mri_q(size: Size, rng: Generator) -> list[Launch]:
    voxels, count = size(16_384), 768
    places, samples = uniform(rng, (3, voxels), -0.5, 0.5), uniform(rng, (count, 4), -8, 8)
    phase = 2 * np.pi * samples[:, :3].astype(np.float64) @ places
    parts = [Out(np.float32, samples[:, 3] @ wave(phase), tol=1e-3) for wave in (np.cos, np.sin)]
    return [Launch("mri_q", voxels, 256, *map(In, places), In(samples), *parts, count)]


@workload()
def md(size: Size, rng: Generator) -> list[Launch]:
    side, ranks, cutoff_squared, repulsion, attraction = size(32, power=3, step=8), 96, 6.0, 1.5, 2.0
    atoms = side**3
    sites = np.indices((side,) * 3).reshape(3, -1).T
    # Multiples of 1/64 make every squared distance exact, so no rounding decides the cut-off.
    position = np.pad(sites + rng.integers(-8, 9, sites.shape) / 64, ((0, 0), (0, 1)))
    reach = np.array([step for step in np.ndindex(5, 5, 5) if step != (2, 2, 2)]) - 2
    picks = reach[rng.permuted(np.tile(np.arange(len(reach)), (atoms, 1)), axis=1)[:, :ranks].T]
    neighbours = ((sites + picks) % side @ [side * side, side, 1]).astype(np.int32)
    force = np.zeros_like(position)
    for others in neighbours:
        apart = position - position[others]
        squared = (apart**2).sum(1, keepdims=True)
        force += apart * (squared < cutoff_squared) * (repulsion / squared**7 - attraction / squared**4)
    buffers = In(position.astype(np.float32)), In(neighbours), Out(np.float32, force, tol=1e-4)
    return [Launch("md", atoms, 128, *buffers, atoms, ranks, cutoff_squared, repulsion, attraction)] * 3
