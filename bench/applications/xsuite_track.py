"""Xsuite: 2,000 protons, five times around a ring of thick magnets, sextupoles and a cavity, against its CPU context."""

import os
from pathlib import Path
from typing import Any

os.environ["XSUITE_ALLOW_KERNEL_COMPILATION"] = "1"

import numpy as np
import xobjects
import xtrack

from benchmark.harness import Error, Errors, kept_reference, largest_error, measure, timed
from benchmark.workload import Array

PARTICLES, CHECKED_PARTICLES, CELLS = 2000, 100, 16
PROTON = {"p0c": 2e10, "mass0": xtrack.PROTON_MASS_EV}
SPREADS = {"x": 2e-3, "px": 1e-4, "y": 2e-3, "py": 1e-4, "zeta": 0.1, "delta": 1e-4}

Beam = dict[str, Array]


def make_ring() -> Any:
    elements = []
    for sign in (1, -1) * CELLS:
        elements += [
            xtrack.Quadrupole(length=0.5, k1=0.35 * sign),
            xtrack.Drift(length=0.5),
            xtrack.Multipole(knl=[0, 0, 0.05 * sign]),
            xtrack.Bend(length=3, angle=np.pi / CELLS, k0_from_h=True),
            xtrack.Drift(length=1),
        ]
    elements += [xtrack.Cavity(voltage=1e5, frequency=2e7, lag=180), xtrack.LimitEllipse(a=0.05, b=0.05)]
    ring = xtrack.Line(elements=elements)
    ring.particle_ref = xtrack.Particles(**PROTON)
    return ring


def track(ring: Any, context: Any, beam: Beam) -> Beam:
    particles = xtrack.Particles(_context=context, **PROTON, **beam)
    ring.track(particles, num_turns=5)
    return {name: context.nparray_from_context_array(getattr(particles, name)) for name in beam}


def track_on_cpu(beam: Beam) -> Beam:
    # Xsuite asks for -O3, which takes minutes, and the last option counts.
    compiler = Path("unoptimized-cc").absolute()
    compiler.write_text('#!/bin/sh\nexec gcc "$@" -O0\n')
    compiler.chmod(0o755)
    os.environ["CC"] = str(compiler)
    context, ring = xobjects.ContextCpu(), make_ring()
    ring.build_tracker(_context=context)
    return track(ring, context, {name: values[:CHECKED_PARTICLES] for name, values in beam.items()})


def main() -> None:
    rng = np.random.default_rng(0)
    beam = {name: rng.normal(0, spread, PARTICLES) for name, spread in SPREADS.items()}
    expected = kept_reference(lambda: track_on_cpu(beam))
    context, ring = xobjects.ContextPyopencl("0.0"), make_ring()
    setup_s, _ = timed(lambda: ring.build_tracker(_context=context))

    def check(got: Beam) -> Errors:
        return {name: Error(largest_error(got[name][:CHECKED_PARTICLES], expected[name]), 1e-8) for name in beam}

    measure(lambda: track(ring, context, beam), check, repeats=3, setup_s=setup_s)


if __name__ == "__main__":
    main()
