"""OpenMM: molecular dynamics of a 3 nm box of water with PME, against its Reference platform.

The argument is the precision. With --scale, a cube of such boxes takes ten times the steps, against the CPU platform.
"""

import itertools
import sys
from pathlib import Path
from typing import Any

import numpy as np
import openmm
from openmm import app, unit

from benchmark.harness import SCALE, THREADS, Error, Errors, kept_reference, largest_error, measure, timed

STEPS = 20 if SCALE == 1 else 200
OPENCL = {"Precision": "single", "OpenCLPlatformIndex": "0", "DeviceIndex": "0"}


def stack_boxes() -> tuple[Any, Any]:
    structure, side = app.PDBFile(str(Path(app.__file__).parent / "data/tip3p.pdb")), round(SCALE ** (1 / 3))
    size, one = plain(structure.topology.getUnitCellDimensions()), plain(structure.getPositions(asNumpy=True))
    stack, corners = app.Modeller(app.Topology(), []), list(itertools.product(range(side), repeat=3))
    for _ in corners:
        stack.add(structure.topology, structure.positions)
    stack.topology.setUnitCellDimensions(size * side)
    system = app.ForceField("tip3p.xml").createSystem(
        stack.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.9, constraints=app.HBonds
    )
    return system, np.concatenate([one + np.multiply(corner, size) for corner in corners])


class WaterBox:
    def __init__(self) -> None:
        self.system, self.positions = kept_reference(stack_boxes)

    def context(self, platform: str, **properties: str) -> Any:
        integrator = openmm.VerletIntegrator(0.001)
        context = openmm.Context(self.system, integrator, openmm.Platform.getPlatformByName(platform), properties)
        context.setPositions(self.positions)
        return context


def plain(quantity: Any) -> Any:
    return quantity.value_in_unit_system(unit.md_unit_system)


def total_energy(state: Any) -> float:
    return plain(state.getPotentialEnergy() + state.getKineticEnergy())


def full_state(context: Any) -> Any:
    return context.getState(getPositions=True, getForces=True, getEnergy=True)


def check_state(state: Any, reference: Any, energy: float) -> Errors:
    """Forces and potential must be the reference's at the same positions, and the total must stay at `energy`."""
    reference.setPositions(state.getPositions())
    expected = full_state(reference)
    forces = [plain(each.getForces(asNumpy=True)) for each in (state, expected)]
    potentials = [plain(each.getPotentialEnergy()) for each in (state, expected)]
    return {
        "forces": Error(largest_error(*forces), 5e-3),
        "potential energy": Error(largest_error(*potentials), 1e-4),
        "total energy": Error(largest_error(total_energy(state), energy), 2e-3),
    }


def main() -> None:
    box = WaterBox()
    reference = box.context("Reference") if SCALE == 1 else box.context("CPU", Threads=str(THREADS))
    properties = OPENCL | ({"Precision": sys.argv[1]} if sys.argv[1:] else {})

    def set_up() -> tuple[Any, float]:
        context = box.context("OpenCL", **properties)
        context.applyConstraints(1e-6)
        context.setVelocitiesToTemperature(300, 1)
        return context, total_energy(context.getState(getEnergy=True))

    setup_s, (context, first_energy) = timed(set_up)

    def advance() -> Any:
        context.getIntegrator().step(STEPS)
        return full_state(context)

    measure(advance, lambda state: check_state(state, reference, first_energy), repeats=4, setup_s=setup_s)


if __name__ == "__main__":
    main()
