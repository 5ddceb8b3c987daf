"""Potentials, fluxes, rates and transforms."""

import numpy as np
from numpy.random import Generator

from benchmark.workload import Array, In, InOut, Launch, Out, Size, Temp, uniform, workload


@workload()
def hotspot3d(size: Size, rng: Generator) -> list[Launch]:
    n, layers, launches, side, vertical, centre = size(512, power=2, step=64), 8, 6, 0.1, 0.15, 0.3
    power, start = uniform(rng, (layers, n, n), 0, 0.02), uniform(rng, (layers, n, n), 0, 1)
    heat = start
    for _ in range(launches):
        p = np.pad(heat, 1, mode="edge")
        level = p[1:-1, 1:-1, :-2] + p[1:-1, 1:-1, 2:] + p[1:-1, :-2, 1:-1] + p[1:-1, 2:, 1:-1]
        heat = centre * heat + side * level + vertical * (p[:-2, 1:-1, 1:-1] + p[2:, 1:-1, 1:-1]) + power
    a, b, source = InOut(start, heat, tol=1e-5), Temp(start), In(power)
    values = n, n, layers, side, vertical, centre
    return [Launch("hotspot3d", (n, n), (64, 4), source, *pair, *values) for pair in [(a, b), (b, a)] * (launches // 2)]


@workload()
def lava(size: Size, rng: Generator) -> list[Launch]:
    count, strength = size(48, step=4), 0.5
    places, charges = uniform(rng, (count, 100, 4), 0.1, 1), uniform(rng, (count, 100), 0.1, 1)
    boxes = np.column_stack([rng.integers(8, 28, count), rng.integers(0, count, (count, 27))]).astype(np.int32)
    forces = np.zeros(places.shape)
    for home, force, box in zip(places.astype(np.float64), forces, boxes, strict=True):
        others = box[1 : 1 + box[0]]
        away, charge = places[others].reshape(-1, 4), charges[others].ravel()
        weights = charge * np.exp(-strength * (home[:, :1] + away[:, 0] - home[:, 1:] @ away[:, 1:].T))
        force[:, 0] = weights.sum(1)
        force[:, 1:] = 2 * (force[:, :1] * home[:, 1:] - weights @ away[:, 1:])
    result = InOut(np.zeros_like(places), forces, tol=1e-4)
    return [Launch("lava", count * 128, 128, strength, In(boxes), In(places), In(charges), result)]


@workload()
def euler(size: Size, rng: Generator) -> list[Launch]:
    n = size(192 * 1024, step=192)
    cells = np.vstack([uniform(rng, n, 1, 2), uniform(rng, (3, n)), uniform(rng, n, 3, 4)])
    near = (np.arange(n) + rng.integers(-500, 500, (4, n))) % n
    neighbours = np.where(rng.random((4, n)) < 0.03, -1, near).astype(np.int32)
    normals = uniform(rng, (3, 4, n))
    density, momentum, energy = cells[0], cells[1:4], cells[4]
    squared = (momentum**2).sum(0) / density**2
    pressure = 0.4 * (energy - 0.5 * density * squared)
    signal, enthalpy = np.sqrt(squared) + np.sqrt(1.4 * pressure / density), (energy + pressure) / density
    fluxes = np.zeros((5, n))
    for other, normal in zip(neighbours, normals.swapaxes(0, 1), strict=True):
        flux = -0.1 * np.linalg.norm(normal, axis=0) * (signal + signal[other]) * (cells - cells[:, other])
        leaving, entering = (normal * momentum).sum(0), (normal * momentum[:, other]).sum(0)
        flux[0] += 0.5 * (leaving + entering)
        flux[4] += 0.5 * (leaving * enthalpy + entering * enthalpy[other])
        fluxes += flux * (other >= 0)
        fluxes[1:4] += normal * np.where(other >= 0, 0.5 * (pressure + pressure[other]), pressure)
    return [Launch("euler", n, 192, In(neighbours), In(normals), In(cells), Out(np.float32, fluxes, tol=1e-4), n)] * 2


@workload()
def cutcp(size: Size, rng: Generator) -> list[Launch]:
    side, count, spacing, cutoff_squared = size(32, power=3, step=8), 768, 0.5, 64.0
    atoms = np.column_stack([uniform(rng, (count, 3), 0, side * spacing), uniform(rng, count, 0.1, 1)])
    lattice = np.indices((side,) * 3)[::-1].reshape(3, -1) * spacing
    energy = np.zeros(side**3)
    for atom in atoms:
        squared = ((atom[:3, None] - lattice) ** 2).sum(0)
        energy += atom[3] / np.sqrt(squared) * np.maximum(1 - squared / cutoff_squared, 0) ** 2
    result = Out(np.float32, energy, tol=1e-4)
    return [Launch("cutcp", (side,) * 3, (8, 8, 2), In(atoms), count, result, spacing, cutoff_squared)]


@workload()
def chemistry(size: Size, rng: Generator) -> list[Launch]:
    n = size(100_000, step=128)
    temperatures = rng.uniform(800, 2000, n)
    rates: list[Array] = []
    for i in range(0, 24, 4):
        laws = (1.5, 0.3, 900), (2.5, -0.2, 400), (0.5, 0.7, 1500)
        rates += [np.exp(a + b * np.log(temperatures) - (e + i) / temperatures) for a, b, e in laws]
        ratio = rates[-1] / rates[-2]
        rates.append(ratio / (1 + ratio) * (0.6 + 0.01 * (i + 3)) ** (1 / (1 + np.log10(ratio) ** 2)))
    return [Launch("chemistry", n, 128, In(temperatures), Out(np.float64, rates, tol=1e-12), n)]


@workload()
def fft512(size: Size, rng: Generator) -> list[Launch]:
    count = size(4096)
    signal = uniform(rng, (count, 1024))
    spectrum = np.fft.fft(signal.view(np.complex64).astype(np.complex128)).view(np.float64)
    return [Launch("fft512", count * 64, 64, InOut(signal, spectrum, tol=1e-4))]
